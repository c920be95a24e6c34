"""A small LSTM that names a melody's style, from the same features as the predictor's."""

import copy
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.toolkit.models import (
    CONTEXT,
    EVIDENCE,
    PROFILE,
    TOKENS,
    Floats,
    ModelFile,
    Stack,
    StackState,
    describe,
    kernel,
    kernels,
    specialise,
)

STYLES = ("folk", "classical", "jazz", "pop", "hymn")
WEIGHTS = Path(__file__).with_name("weights.safetensors")
_FLOOR = 1e-6


class _Weights(NamedTuple):
    stack: Stack
    tokens: Floats  # (VOCABULARY, embedding)


class _Room(NamedTuple):
    """Written and read within one step, so forks share it."""

    tokens: NDArray[np.int64]
    evidence: Floats
    inputs: Floats  # The profile, then the sum of the tokens' embeddings.


class StyleFinder:
    """Never changes: hearing a note gives a new finder, so asking "what if" needs no undoing.

    A finder and those that come from it are for one thread at a time.
    """

    probabilities: NDArray[np.float64]  # In the order of STYLES; all equal before any note.
    pulses: dict[str, float]  # The usual gap between notes in each style, in seconds.

    def __init__(self, weights: Path = WEIGHTS) -> None:
        self._weights, self.pulses = _load(weights)
        self._room = _Room(
            np.empty(TOKENS, np.int64),
            np.empty((EVIDENCE, PITCHES), np.float32),
            np.empty(PROFILE + self._weights.tokens.shape[1], np.float32),
        )
        self._cells = kernels.fresh_state(self._weights.stack)
        self._context = np.zeros(1, CONTEXT)
        self.probabilities = np.full(len(STYLES), 1 / len(STYLES))
        arrays = self._weights, self._room, self._cells, self._context
        self._advance = specialise(_advance, *arrays, 60, 0.0, self.probabilities)

    def after(self, pitch: int, time: float) -> Self:
        """Having heard one more melody note."""
        if not 0 <= pitch < PITCHES:
            raise ValueError(f"pitch must be from 0 to 127, not {pitch}")
        twin = copy.copy(self)
        twin._cells, twin.probabilities = self._cells.copy(), np.empty(len(STYLES))
        twin._context = np.frombuffer(bytearray(self._context.view(np.uint8)), CONTEXT)
        self._advance(
            self._weights, self._room, twin._cells, twin._context, pitch, time, twin.probabilities
        )
        return twin


@cache
def _load(path: Path) -> tuple[_Weights, dict[str, float]]:
    file = ModelFile.load(path)
    stack = kernels.build_stack(file.arrays, int8=False)
    return _Weights(stack, file.arrays["tokens.weight"].astype(np.float32)), file.details["pulses"]


@kernel
def _advance(
    weights: _Weights,
    room: _Room,
    cells: StackState,
    contexts: NDArray[np.void],
    pitch: int,
    time: float,
    probabilities: NDArray[np.float64],
) -> None:
    describe(contexts[0], pitch, time, room.tokens, room.inputs[:PROFILE], room.evidence)
    embedded = room.inputs[PROFILE:]
    embedded[:] = 0
    for token in room.tokens:
        for unit in range(len(embedded)):
            embedded[unit] += weights.tokens[token, unit]
    kernels.prepare(weights.stack, cells)
    kernels.step(weights.stack, cells, room.inputs)
    kernels.softmax(cells.readout, _FLOOR, probabilities)
