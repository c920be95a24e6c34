"""The network in torch. Its predictor plays the same equations one note at a time."""

from typing import Any, NamedTuple, Self

import numpy as np
import torch
from msgspec.structs import asdict
from torch import Tensor, nn

from surprise_live.events import PITCHES
from surprise_live.model.features import HEARING, PROFILE, VOCABULARY, WIDEST_INTERVAL
from surprise_live.model.memory import EVIDENCE
from surprise_live.model.network import (
    FIRST_NOTE_LOGITS,
    GAP_LOGITS,
    GATE_COUNT,
    GATES,
    READOUT,
    hearing_of,
)
from surprise_live.model.store import ModelFile

Recurrent = tuple[Tensor, Tensor]


class Features(NamedTuple):
    """`describe`'s output for a batch. Each shape begins (notes, lanes)."""

    tokens: Tensor
    leanings: Tensor
    profile: Tensor
    evidence: Tensor
    newness: Tensor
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
        self.width, self.layers, self.hearing = width, layers, HEARING
        self.temperatures = 1.0, 1.0  # See `calibration`.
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
        network.hearing = hearing_of(model)
        arrays = {name: torch.tensor(array) for name, array in model.arrays.items()}
        at_first, at_last = arrays.pop("temperatures", torch.ones(2)).tolist()
        network.temperatures = at_first, at_last
        network.load_state_dict(arrays)
        return network

    def to_model_file(self, details: dict[str, Any]) -> ModelFile:
        """Weights are stored at half width, and narrowed to int8 when they are loaded to play."""
        arrays = {name: array.cpu().half().numpy() for name, array in self.state_dict().items()}
        arrays["opening"] = self.opening.cpu().numpy()
        arrays["temperatures"] = np.array(self.temperatures, np.float32)
        return ModelFile(
            self.kind, arrays, {"precision": "int8", "hearing": asdict(self.hearing), **details}
        )

    def forward(
        self, features: Features, state: Recurrent | None = None
    ) -> tuple[Tensor, Tensor, Recurrent]:
        """Logits for the pitch and the gap that follow each note, and the state to carry on."""
        tokens, leanings = features.tokens.flatten(0, 1), features.leanings.flatten(0, 1)
        rows = torch.cat([tokens, tokens + leanings.sign().long()], -1)
        shares = torch.cat([1 - leanings.abs(), leanings.abs()], -1)
        inputs = self.tokens(rows, per_sample_weights=shares).unflatten(0, features.pitch.shape)
        core = self.get_submodule(self.kind)
        hidden, carried = core(self.dropout(inputs + self.profile(features.profile)), state)
        readout = self.readout(self.dropout(hidden)).float()

        candidates = torch.arange(PITCHES, device=readout.device)
        interval = candidates - features.pitch[..., None]
        by_interval = interval.clamp(-WIDEST_INTERVAL, WIDEST_INTERVAL) + WIDEST_INTERVAL
        by_class = (candidates - features.first_pitch[..., None]) % 12 + FIRST_NOTE_LOGITS
        evidence = features.evidence.flatten(0, 1)
        weights = self.evidence.weight.expand(len(evidence), -1, -1)
        recalled = torch.baddbmm(self.evidence.bias[:, None], weights, evidence).relu_()
        gated = (readout[..., None, GATES:].flatten(0, 1) @ recalled).view_as(interval)

        pitch_logits = readout.gather(-1, by_interval) + readout.gather(-1, by_class) + gated
        pitch_logits = tempered(pitch_logits, features.newness, *self.temperatures)
        return pitch_logits, readout[..., GAP_LOGITS:GATES], carried


def tempered(
    logits: Tensor, newness: Tensor, at_first: Tensor | float, at_last: Tensor | float
) -> Tensor:
    return logits / (at_last + (at_first - at_last) * newness[..., None])
