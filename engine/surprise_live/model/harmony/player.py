"""The bundled kind of harmony model: an LSTM over every key, with a memory of the piece."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel, specialise
from surprise_live.model import kernels
from surprise_live.model.harmony import features, heads
from surprise_live.model.harmony.heads import ChordWeights, KeyWeights, Probabilities
from surprise_live.model.harmony.layout import HARMONIES
from surprise_live.model.harmony.loading import BUNDLED
from surprise_live.model.harmony.sets import SETS
from surprise_live.model.information import entropy
from surprise_live.model.kernels import FLOOR, Floats, Stack, StackState
from surprise_live.model.matrix import scratch_for
from surprise_live.model.records import Records, copy_records
from surprise_live.model.store import ModelFile
from surprise_live.plugins.harmony import HarmonyModel

_STATE = np.dtype([("hearing", features.HEARING), ("work", heads.WORKSPACE)], align=True)


class HarmonyLstm(HarmonyModel):
    """Its weights are int8 unless told otherwise. A pickle holds the model, not what it heard."""

    def __init__(self, model: ModelFile | None = None, int8: bool = True) -> None:
        self._arguments = model, int8
        model = model or ModelFile.load(BUNDLED)
        self.digest = model.digest()
        self._stack = kernels.build_stack(model.arrays, int8=int8)
        self._key_weights, self._chord_weights = heads.arrange(model.arrays, int8=int8)
        self._opening_keys = np.stack([_with_floor(model.arrays["opening_keys"])] * 2)
        self._opening_sets = _with_floor(model.arrays["opening_sets"])
        self.reset()

        state, cells, sets = self._state, self._cells, self._opening_sets
        key = self._key_weights, self._stack, cells, state, self._inputs, 60, 0.0, 80, False
        self._key_down = specialise(_key_down, *key, self.probabilities)
        self._key_up = specialise(_key_up, state, 60)
        self._pedal = specialise(_pedal, state, True)
        self._prepare = specialise(kernels.prepare, self._stack, cells)
        chord = self._chord_weights, state, cells.hidden, cells.scratch, sets, sets
        self._predict_chord = specialise(_predict_chord, *chord)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def reset(self) -> None:
        self.probabilities = self._opening_keys.copy()
        self._entropies = (entropy(self.probabilities[0]),) * 2
        self._next_chord: tuple[Probabilities, Probabilities | None] | None
        self._next_chord = self._opening_sets, None
        self._state = np.zeros(1, _STATE)
        self._inputs = np.zeros_like(self._key_weights.tokens[0])
        stack = self._stack
        scratch = scratch_for(stack.entry, stack.recurrent, self._key_weights.profile)
        self._cells = kernels.fresh_state(stack)._replace(scratch=scratch)
        self._prepared = True

    def fork(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._state, twin._cells = copy_records(self._state), self._cells.copy()
        twin._inputs = self._inputs.copy()
        return twin

    def key_down(self, pitch: int, time: float, velocity: int, joins: bool) -> None:
        self.prepare()
        probabilities = np.empty((2, PITCHES))
        network = self._key_weights, self._stack, self._cells, self._state, self._inputs
        self._entropies = self._key_down(*network, pitch, time, velocity, joins, probabilities)
        self.probabilities, self._next_chord, self._prepared = probabilities, None, False

    def key_up(self, pitch: int, time: float) -> None:
        self._key_up(self._state, pitch)

    def pedal(self, down: bool, time: float) -> None:
        self._pedal(self._state, down)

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
            self._next_chord = sets, harmonies = np.empty(SETS), np.empty(HARMONIES)
            weights, cells = self._chord_weights, self._cells
            self._predict_chord(weights, self._state, cells.hidden, cells.scratch, sets, harmonies)
        return self._next_chord


def _with_floor(counts: NDArray[Any]) -> Probabilities:
    chances = counts.astype(np.float64)
    return np.asarray((1 - FLOOR) * chances / chances.sum() + FLOOR / len(chances))


@kernel
def _key_down(
    weights: KeyWeights,
    stack: Stack,
    cells: StackState,
    states: Records,
    inputs: Floats,
    pitch: int,
    time: float,
    velocity: int,
    joins: bool,
    probabilities: Probabilities,
) -> tuple[float, float]:
    hearing = states[0].hearing
    features.hear(hearing, pitch, time, velocity, joins)
    heads.embed(weights, hearing, cells.scratch, inputs)
    kernels.step(stack, cells, inputs)
    heads.predict_key(weights, hearing, cells.readout, states[0].work, probabilities)
    return entropy(probabilities[0]), entropy(probabilities[1])


@kernel
def _key_up(states: Records, pitch: int) -> None:
    features.release(states[0].hearing, pitch)


@kernel
def _pedal(states: Records, down: bool) -> None:
    features.pedal(states[0].hearing, down)


@kernel
def _predict_chord(
    weights: ChordWeights,
    states: Records,
    hidden: Floats,
    scratch: NDArray[Any],
    sets: Probabilities,
    harmonies: Probabilities,
) -> None:
    state = states[0]
    heads.predict_chord(weights, state.hearing, hidden[-1], scratch, state.work, sets, harmonies)
