"""A layer of each architecture, and a network of either. It can read, or carry on from a state."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.studies.genre.corpus import WINDOW

LAYERS = 2
HEADS = 4


class Lstm(nn.Module):
    """With the same shortcuts and normalising as the Transformer, or it learns far more slowly."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.cells = nn.LSTM(width, width, batch_first=True)
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        hidden, state = self.cells(self.norm(inputs), state)
        return inputs + hidden, state


class Transformer(nn.Module):
    """Causal, with as many weights as the LSTM. Its state is the last window's keys and values."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, inputs: Tensor, past: Tensor | None) -> tuple[Tensor, Tensor]:
        # (query, key or value; piece; head; time; channel)
        projected = self.project(inputs).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        pairs = projected[1:] if past is None else torch.cat([past, projected[1:]], dim=3)
        # Spelt out, because torch's fused attention trains half as fast in bfloat16 on a CPU.
        queries, (keys, values) = projected[0], pairs
        scores = queries @ keys.mT / keys.shape[-1] ** 0.5
        attended = (scores + _distance_bias(*scores.shape[-2:]).to(scores.dtype)).softmax(
            -1
        ) @ values
        inputs = inputs + self.merge(attended.transpose(1, 2).flatten(2))
        return inputs + self.feed(inputs), pairs[:, :, :, 1 - WINDOW :]


def _distance_bias(queries: int, keys: int) -> Tensor:
    """Each head discounts the past at its own rate, in place of a position embedding."""
    distance = torch.arange(keys - queries, keys)[:, None] - torch.arange(keys)
    slopes = 4.0 ** -torch.arange(HEADS)[:, None, None]
    return (-slopes * distance).masked_fill(distance < 0, -torch.inf)


ARCHITECTURES = {"LSTM": Lstm, "Transformer": Transformer}


class Network(nn.Module):
    """Logits after every token: of the next token, or of the genre."""

    def __init__(self, architecture: str, traits: np.ndarray, width: int, outputs: int) -> None:
        super().__init__()
        self.traits = torch.from_numpy(traits)
        # A rare chord borrows from the chords that share its notes.
        self.shared = nn.Linear(traits.shape[1], width)
        self.own = nn.Parameter(0.1 * torch.randn(len(traits), width))
        self.dropout = nn.Dropout(0.1)
        self.layers = nn.ModuleList(ARCHITECTURES[architecture](width) for _ in range(LAYERS))
        self.norm = nn.LayerNorm(width)
        self.readout = nn.Linear(width, outputs)

    def forward(self, tokens: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        embedded = nn.functional.embedding(tokens, self.own + self.shared(self.traits))
        hidden, kept = self.dropout(embedded), []
        for layer, past in zip(self.layers, state or [None] * LAYERS, strict=True):
            hidden, past = layer(hidden, past)
            kept.append(past)
        return self.readout(self.norm(hidden)).float(), kept
