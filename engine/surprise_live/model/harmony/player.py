"""The bundled kind of harmony model: an LSTM over every key, with a memory of the piece."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel, specialise
from surprise_live.model import kernels
from surprise_live.model.harmony import features, heads
from surprise_live.model.harmony.heads import Probabilities
from surprise_live.model.harmony.layout import HARMONIES
from surprise_live.model.harmony.loading import BUNDLED
from surprise_live.model.harmony.sets import SETS
from surprise_live.model.information import entropy
from surprise_live.model.kernels import FLOOR, Floats, Stack, StackState
from surprise_live.model.matrix import scratch_for
from surprise_live.model.records import Records, UsesKernels, copy_records, read_only
from surprise_live.model.store import ModelFile
from surprise_live.plugins.harmony import HarmonyModel


class HarmonyLstm(UsesKernels, HarmonyModel):
    """With `int8` off it plays float32 weights, which is slower and closer to torch."""

    def __init__(self, model: ModelFile | None = None, *, int8: bool = True) -> None:
        model = model or ModelFile.load(BUNDLED)
        self.digest = model.digest()
        self._stack = kernels.build_stack(model.arrays, int8=int8)
        self._key_weights, self._chord_weights = heads.arrange(model.arrays, int8=int8)
        self._opening_keys = read_only(np.stack([_with_floor(model.arrays["opening_keys"])] * 2))
        self._opening_sets = read_only(_with_floor(model.arrays["opening_sets"]))
        self.reset()
        self._specialise()

    def _specialise(self) -> None:
        hearing, keys, sets = self._hearing, np.empty((2, PITCHES)), np.empty(SETS)
        state = self._cells, hearing, self._work
        weights = self._key_weights, self._stack
        self._key_down = specialise(
            _key_down, *weights, *state, self._inputs, 60, 0.0, 80, False, keys
        )
        self._release = specialise(features.release, hearing, 60)
        self._pedal = specialise(features.pedal, hearing, True)
        self._prepare = specialise(kernels.prepare, self._stack, self._cells)
        self._predict_chord = specialise(
            heads.predict_chord, self._chord_weights, *state, sets, sets
        )

    def reset(self) -> None:
        self.probabilities = self._opening_keys
        self._entropies = (entropy(self.probabilities[0].copy()),) * 2
        self._next_chord: tuple[Probabilities, Probabilities | None] | None
        self._next_chord = self._opening_sets, None
        self._hearing, self._work = np.zeros(1, features.HEARING), np.zeros(1, heads.WORKSPACE)
        self._inputs = np.zeros_like(self._key_weights.tokens[0])
        scratch = scratch_for(self._stack.entry, self._stack.recurrent, self._key_weights.profile)
        self._cells = kernels.fresh_state(self._stack)._replace(scratch=scratch)
        self._prepared = True
        self._blank: Probabilities | None = None  # For the next probabilities.

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin._hearing, twin._work = copy_records(self._hearing), np.empty_like(self._work)
        twin._cells, twin._inputs, twin._blank = self._cells.copy(), self._inputs.copy(), None
        return twin

    def key_down(self, pitch: int, time: float, velocity: int, joins: bool) -> None:
        if not self._prepared:
            self.prepare()
        keys = read_only(np.empty((2, PITCHES))) if self._blank is None else self._blank
        arrays = (
            self._key_weights,
            self._stack,
            self._cells,
            self._hearing,
            self._work,
            self._inputs,
        )
        self._entropies = self._key_down(*arrays, pitch, time, velocity, joins, keys)
        self.probabilities, self._blank, self._next_chord, self._prepared = keys, None, None, False

    def key_up(self, pitch: int, time: float) -> None:
        self._release(self._hearing, pitch)

    def pedal(self, down: bool, time: float) -> None:
        self._pedal(self._hearing, down)

    def prepare(self) -> None:
        if not self._prepared:
            self._prepare(self._stack, self._cells)
            self._prepared, self._blank = True, read_only(np.empty((2, PITCHES)))

    def entropy(self, joins: bool) -> float:
        return self._entropies[joins]

    def next_sets(self) -> Probabilities:
        return self._expect_chord()[0].copy()

    def next_harmonies(self) -> Probabilities | None:
        return self._expect_chord()[1]

    def _expect_chord(self) -> tuple[Probabilities, Probabilities | None]:
        if self._next_chord is None:
            sets, harmonies = np.empty(SETS), np.empty(HARMONIES)
            state = self._cells, self._hearing, self._work
            self._predict_chord(self._chord_weights, *state, sets, harmonies)
            self._next_chord = sets, read_only(harmonies)
        return self._next_chord


@kernel
def _key_down(
    weights: heads.KeyWeights,
    stack: Stack,
    cells: StackState,
    hearings: Records,
    works: Records,
    inputs: Floats,
    pitch: int,
    time: float,
    velocity: int,
    joins: bool,
    keys: Probabilities,
) -> tuple[float, float]:
    features.hear(hearings, pitch, time, velocity, joins)
    heads.embed(weights, hearings, cells.scratch, inputs)
    kernels.step(stack, cells, inputs)
    return heads.predict_key(weights, hearings, cells.readout, works, keys)


def _with_floor(counts: NDArray[Any]) -> Probabilities:
    chances = counts.astype(np.float64)
    return np.asarray((1 - FLOOR) * chances / chances.sum() + FLOOR / len(chances))
