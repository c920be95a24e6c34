"""The bundled kind of harmony model: an LSTM over every key, with a memory of the piece."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import specialise
from surprise_live.model import kernels
from surprise_live.model.harmony import features, heads
from surprise_live.model.harmony.heads import Probabilities
from surprise_live.model.harmony.layout import HARMONIES
from surprise_live.model.harmony.loading import BUNDLED
from surprise_live.model.harmony.sets import SETS
from surprise_live.model.information import entropy
from surprise_live.model.kernels import FLOOR
from surprise_live.model.matrix import scratch_for
from surprise_live.model.records import UsesKernels, copy_records, read_only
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
        # Called one by one: a kernel that called them all would take seconds more to compile.
        hearing, work, cells = self._hearing, self._work, self._cells
        weights, keys, sets = self._key_weights, np.empty((2, PITCHES)), np.empty(SETS)
        self._hear = specialise(features.hear, hearing, 60, 0.0, 80, False)
        self._release = specialise(features.release, hearing, 60)
        self._pedal = specialise(features.pedal, hearing, True)
        self._embed = specialise(heads.embed, weights, hearing, cells.scratch, self._inputs)
        self._step = specialise(kernels.step, self._stack, cells, self._inputs)
        self._prepare = specialise(kernels.prepare, self._stack, cells)
        self._predict_key = specialise(
            heads.predict_key, weights, hearing, cells.readout, work, keys
        )
        self._describe_next_chord = specialise(features.describe_next_chord, hearing)
        self._predict_chord = specialise(
            heads.predict_chord, self._chord_weights, hearing, cells, work, sets, sets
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

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin._hearing, twin._work = copy_records(self._hearing), np.empty_like(self._work)
        twin._cells, twin._inputs = self._cells.copy(), self._inputs.copy()
        return twin

    def key_down(self, pitch: int, time: float, velocity: int, joins: bool) -> None:
        self.prepare()
        weights, hearing, cells = self._key_weights, self._hearing, self._cells
        keys = np.empty((2, PITCHES))
        self._hear(hearing, pitch, time, velocity, joins)
        self._embed(weights, hearing, cells.scratch, self._inputs)
        self._step(self._stack, cells, self._inputs)
        self._entropies = self._predict_key(weights, hearing, cells.readout, self._work, keys)
        self.probabilities, self._next_chord, self._prepared = read_only(keys), None, False

    def key_up(self, pitch: int, time: float) -> None:
        self._release(self._hearing, pitch)

    def pedal(self, down: bool, time: float) -> None:
        self._pedal(self._hearing, down)

    def prepare(self) -> None:
        if not self._prepared:
            self._prepare(self._stack, self._cells)
            self._prepared = True

    def entropy(self, joins: bool) -> float:
        return self._entropies[joins]

    def next_sets(self) -> Probabilities:
        return self._expect_chord()[0].copy()

    def next_harmonies(self) -> Probabilities | None:
        return self._expect_chord()[1]

    def _expect_chord(self) -> tuple[Probabilities, Probabilities | None]:
        if self._next_chord is None:
            sets, harmonies = np.empty(SETS), np.empty(HARMONIES)
            weights, hearing, cells = self._chord_weights, self._hearing, self._cells
            self._describe_next_chord(hearing)
            self._predict_chord(weights, hearing, cells, self._work, sets, harmonies)
            self._next_chord = sets, read_only(harmonies)
        return self._next_chord


def _with_floor(counts: NDArray[Any]) -> Probabilities:
    chances = counts.astype(np.float64)
    return np.asarray((1 - FLOOR) * chances / chances.sum() + FLOOR / len(chances))
