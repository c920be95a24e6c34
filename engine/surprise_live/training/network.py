"""The network in torch. Its predictor plays the same equations one note at a time."""

from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from surprise_live.events import PITCHES
from surprise_live.model.features import PROFILE, VOCABULARY, WIDEST_INTERVAL
from surprise_live.model.memory import EVIDENCE
from surprise_live.model.network import FIRST_NOTE_LOGITS, GAP_LOGITS, GATE_COUNT, GATES, READOUT
from surprise_live.model.store import ModelFile

Recurrent = tuple[Tensor, Tensor]


class Features(NamedTuple):
    """`describe`'s output for a batch. Each shape begins (notes, lanes)."""

    tokens: Tensor
    profile: Tensor
    evidence: Tensor
    pitch: Tensor
    first_pitch: Tensor


class Network(nn.Module):
    """An LSTM, whose readout gives pitch and timing logits and gates on the short-term memory.

    A subclass can put other layers in the LSTM's place.
    """

    kind = "lstm"  # The predictor that plays it.
    array_in_each_layer = "weight_hh"  # By which a model file's layers are counted.
    opening: Tensor

    def __init__(self, width: int, layers: int, embedding: int = 128, dropout: float = 0) -> None:
        super().__init__()
        self.width, self.layers = width, layers
        self.tokens = nn.EmbeddingBag(VOCABULARY, embedding, mode="sum")
        self.profile = nn.Linear(PROFILE, embedding, bias=False)
        self.add_module(self.kind, self.make_layers(embedding, dropout))
        self.readout = nn.Linear(width, READOUT)
        self.evidence = nn.Linear(EVIDENCE, GATE_COUNT)
        self.dropout = nn.Dropout(dropout)
        # The first note's distribution: counted from the corpus, not learned.
        self.register_buffer("opening", torch.full((PITCHES,), 1 / PITCHES))
        nn.init.normal_(self.tokens.weight, std=0.2)

    def make_layers(self, embedding: int, dropout: float) -> nn.Module:
        """A module that is called as nn.LSTM is, and whose state is reset by zeroing it."""
        return nn.LSTM(embedding, self.width, self.layers, dropout=dropout * (self.layers > 1))

    @classmethod
    def from_model_file(cls, model: ModelFile, dropout: float = 0) -> Self:
        width = model.arrays["readout.weight"].shape[1]
        embedding = model.arrays["tokens.weight"].shape[1]
        layers = sum(cls.array_in_each_layer in name for name in model.arrays)
        network = cls(width, layers, embedding, dropout)
        network.load_state_dict({name: torch.tensor(array) for name, array in model.arrays.items()})
        return network

    def to_model_file(self, details: dict[str, Any]) -> ModelFile:
        """Weights are stored at half width, and narrowed to int8 when they are loaded to play."""
        arrays = {name: array.cpu().half().numpy() for name, array in self.state_dict().items()}
        arrays["opening"] = self.opening.cpu().numpy()
        return ModelFile(self.kind, arrays, {"precision": "int8", **details})

    def forward(
        self, features: Features, state: Recurrent | None = None
    ) -> tuple[Tensor, Tensor, Recurrent]:
        """Logits for the pitch and the gap that follow each note, and the state to carry on."""
        notes = features.pitch.shape
        inputs = self.tokens(features.tokens.flatten(0, 1)).unflatten(0, notes)
        core = self.get_submodule(self.kind)
        hidden, carried = core(self.dropout(inputs + self.profile(features.profile)), state)
        readout = self.readout(self.dropout(hidden)).float()

        candidates = torch.arange(PITCHES, device=readout.device)
        interval = candidates - features.pitch[..., None]
        by_interval = interval.clamp(-WIDEST_INTERVAL, WIDEST_INTERVAL) + WIDEST_INTERVAL
        by_class = (candidates - features.first_pitch[..., None]) % 12 + FIRST_NOTE_LOGITS
        recalled = self.evidence(features.evidence.transpose(-1, -2)).relu()
        gated = (recalled @ readout[..., GATES:, None]).squeeze(-1)

        pitch_logits = readout.gather(-1, by_interval) + readout.gather(-1, by_class) + gated
        return pitch_logits, readout[..., GAP_LOGITS:GATES], carried
