"""One small LSTM, run once for each possible tonic, says how well the notes fit that tonic.

Sharing its weights between the tonics means that a transposed tune gets exactly the transposed key.
"""

import copy
import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.toolkit.models import (
    Floats,
    ModelFile,
    Stack,
    StackState,
    kernel,
    kernels,
    specialise,
)
from surprise_plugins.listeners.key.features import INPUTS, TONICS, describe, fresh_memory

WEIGHTS = Path(__file__).with_name("weights.safetensors")
KEYS = 2 * TONICS


class KeyFinder:
    """Follows the key through a melody, or through every note of both hands.

    Keys are numbered 0 to 11 for C major to B major, then 12 to 23 for the minor keys. Before any
    note all are equally likely, and the answer is C major. With `smoothing`, the network's answers
    are averaged over recent notes, each losing half its weight in that many seconds.
    """

    key: int
    probabilities: NDArray[np.float64]  # By key. Each note replaces the array.
    _onset: float
    _weight: float

    def __init__(self, weights: Path = WEIGHTS, *, smoothing: float = 0) -> None:
        self._smoothing = smoothing
        self._stack, self._opening, self._advance = _load(weights)
        self.reset()

    @property
    def tonic(self) -> int:
        """A pitch class: C is 0."""
        return self.key % TONICS

    @property
    def is_major(self) -> bool:
        return self.key < TONICS

    def observe(self, pitch: int, time: float) -> None:
        """Take in a key going down. One that is older than the last counts as struck with it."""
        time = max(time, self._onset)
        kept = math.pow(0.5, (time - self._onset) / self._smoothing) if self._smoothing else 0
        self._onset, self._weight = time, self._weight * kept + 1
        before, self.probabilities = self.probabilities, np.empty(KEYS)
        self._advance(
            self._stack, self._state, self._memory, pitch, time, *_room(), self.probabilities
        )
        self.key = _blend(before, 1 / self._weight, self.probabilities)

    def reset(self) -> None:
        self._state, self._memory = self._opening.copy(), fresh_memory()
        self.key, self.probabilities = 0, np.full(KEYS, 1 / KEYS)
        self._onset, self._weight = -math.inf, 0.0

    def fork(self) -> Self:
        """An independent copy of the present state."""
        twin = copy.copy(self)
        twin._state, twin._memory = self._state.copy(), self._memory.copy()
        return twin


def _room() -> tuple[Floats, Floats]:
    return np.empty((TONICS, INPUTS), np.float32), np.empty(KEYS, np.float32)


@cache
def _load(weights: Path) -> tuple[Stack, StackState, Callable[..., None]]:
    stack = kernels.build_stack(ModelFile.load(weights).arrays, int8=False)
    opening = StackState(*[np.stack([array] * TONICS) for array in kernels.fresh_state(stack)])
    examples = (stack, opening, fresh_memory(), 60, 0.0, *_room(), np.empty(KEYS))
    _blend(np.zeros(KEYS), 1.0, np.zeros(KEYS))  # Compiles it before any note.
    return stack, opening, specialise(_advance, *examples)


@kernel
def _advance(
    stack: Stack,
    states: StackState,  # Each array has a leading axis of tonics.
    memory: NDArray[np.float64],
    pitch: int,
    time: float,
    inputs: Floats,
    logits: Floats,
    probabilities: NDArray[np.float64],
) -> None:
    describe(memory, pitch, time, inputs)
    for tonic in range(TONICS):
        state = StackState(
            states.hidden[tonic],
            states.cell[tonic],
            states.gates[tonic],
            states.readout[tonic],
            states.scratch[tonic],
        )
        kernels.prepare(stack, state)
        kernels.step(stack, state, inputs[tonic])
        logits[tonic], logits[TONICS + tonic] = state.readout[0], state.readout[1]
    kernels.softmax(logits, 0.0, probabilities)


@kernel
def _blend(before: NDArray[np.float64], share: float, latest: NDArray[np.float64]) -> int:
    """Mix `before` into `latest`, which keeps `share`, and return the likeliest key."""
    likeliest = 0
    for key in range(KEYS):
        latest[key] = share * latest[key] + (1 - share) * before[key]
        if latest[key] > latest[likeliest]:
            likeliest = key
    return likeliest
