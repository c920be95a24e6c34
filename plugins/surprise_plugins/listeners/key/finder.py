"""One small LSTM, run once for each possible tonic, says how well the notes fit that tonic.

Sharing its weights between the tonics means that a transposed tune gets exactly the transposed key.
"""

import copy
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.jit import kernel, specialise
from surprise_live.model import kernels
from surprise_live.model.kernels import Floats, Stack, StackState
from surprise_live.model.store import ModelFile
from surprise_plugins.listeners.key.features import INPUTS, TONICS, describe, fresh_memory

WEIGHTS = Path(__file__).with_name("weights.safetensors")
KEYS = 2 * TONICS


class KeyFinder:
    """Follows the key through a melody, or through every note of both hands.

    Keys are numbered 0 to 11 for C major to B major, then 12 to 23 for the minor keys. Before any
    note all are equally likely, and the answer is C major.
    """

    key: int
    probabilities: NDArray[np.float64]  # By key. Each note replaces the array.

    def __init__(self, weights: Path = WEIGHTS) -> None:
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
        """Take in a key going down. Times must not decrease."""
        self.probabilities = np.empty(KEYS)
        self.key = self._advance(
            self._stack, self._state, self._memory, pitch, time, *_room(), self.probabilities
        )

    def reset(self) -> None:
        self._state, self._memory = self._opening.copy(), fresh_memory()
        self.key, self.probabilities = 0, np.full(KEYS, 1 / KEYS)

    def fork(self) -> Self:
        """An independent copy of the present state."""
        twin = copy.copy(self)
        twin._state, twin._memory = self._state.copy(), self._memory.copy()
        return twin


def _room() -> tuple[Floats, Floats]:
    return np.empty((TONICS, INPUTS), np.float32), np.empty(KEYS, np.float32)


@cache
def _load(weights: Path) -> tuple[Stack, StackState, Callable[..., int]]:
    stack = kernels.build_stack(ModelFile.load(weights).arrays, int8=False)
    opening = StackState(*[np.stack([array] * TONICS) for array in kernels.fresh_state(stack)])
    examples = (stack, opening, fresh_memory(), 60, 0.0, *_room(), np.empty(KEYS))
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
) -> int:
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
    likeliest = 0
    for key in range(KEYS):
        if logits[key] > logits[likeliest]:
            likeliest = key
    return likeliest
