"""The network in torch. Its predictor plays the same equations one note at a time."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from surprise_live.events import PITCHES
from surprise_live.model import layout
from surprise_live.model.features import PROFILE, VOCABULARY, WIDEST_INTERVAL
from surprise_live.model.memory import EVIDENCE
from surprise_live.training.attention import Transformer

Recurrent = tuple[Tensor, Tensor]


class Features(NamedTuple):
    """`describe`'s output for a batch. Each shape begins (notes, lanes)."""

    tokens: Tensor
    profile: Tensor
    evidence: Tensor
    pitch: Tensor
    first_pitch: Tensor


class Network(nn.Module):
    """An LSTM or a Transformer, whose readout gives pitch and timing logits and gates on memory."""

    opening: Tensor

    def __init__(
        self, width: int, layers: int, embedding: int = 128, dropout: float = 0, kind: str = "lstm"
    ) -> None:
        super().__init__()
        self.kind, self.width, self.layers = kind, width, layers
        self.tokens = nn.EmbeddingBag(VOCABULARY, embedding, mode="sum")
        self.profile = nn.Linear(PROFILE, embedding, bias=False)
        if kind == "lstm":
            self.lstm = nn.LSTM(embedding, width, layers, dropout=dropout if layers > 1 else 0)
        else:
            self.transformer = Transformer(embedding, width, layers, dropout)
        self.readout = nn.Linear(width, layout.READOUT)
        self.evidence = nn.Linear(EVIDENCE, layout.GATE_COUNT)
        self.dropout = nn.Dropout(dropout)
        # The first note's distribution: counted from the corpus, not learned.
        self.register_buffer("opening", torch.full((PITCHES,), 1 / PITCHES))
        nn.init.normal_(self.tokens.weight, std=0.2)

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
        by_class = (candidates - features.first_pitch[..., None]) % 12 + layout.FIRST_NOTE_LOGITS
        recalled = self.evidence(features.evidence.transpose(-1, -2)).relu()
        gated = (recalled @ readout[..., layout.GATES :, None]).squeeze(-1)

        pitch_logits = readout.gather(-1, by_interval) + readout.gather(-1, by_class) + gated
        return pitch_logits, readout[..., layout.GAP_LOGITS : layout.GATES], carried
