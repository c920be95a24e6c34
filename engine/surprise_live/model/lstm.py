"""The bundled kind of predictor: an LSTM with a short-term memory."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel, specialise
from surprise_live.model import kernels
from surprise_live.model.information import entropy
from surprise_live.model.kernels import Floats, Stack, StackState
from surprise_live.model.network import FeatureWeights, NetworkPredictor, embed, is_int8, predict
from surprise_live.model.records import read_only
from surprise_live.model.store import BUNDLED, ModelFile


class LstmPredictor(NetworkPredictor):
    """`precision` is "int8" or "float32"; by default, the one that the model file asks for."""

    def __init__(self, model: ModelFile | None = None, *, precision: str | None = None) -> None:
        model = model or ModelFile.load(BUNDLED)
        self._stack = kernels.build_stack(model.arrays, int8=is_int8(model, precision))
        super().__init__(model, embedding=model.arrays["lstm.weight_ih_l0"].shape[-1])

    def _specialise(self) -> None:
        super()._specialise()
        state = self._cells, self._state
        arrays = self._weights, self._stack, *state, self._inputs
        self._observe = specialise(_observe, *arrays, 60, 0.0, np.empty(PITCHES))
        self._prepare = specialise(kernels.prepare, self._stack, self._cells)
        self._copy_state = specialise(_copy_state, *state, *state)

    def reset(self) -> None:
        super().reset()
        self._entropy = super().entropy()
        self._cells = kernels.fresh_state(self._stack)
        self._prepared = True
        self._blank: NDArray[np.float64] | None = None  # For the next probabilities.

    def entropy(self) -> float:
        return self._entropy

    def observe(self, pitch: int, time: float, velocity: int) -> None:
        if not self._prepared:
            self.prepare()
        blank = read_only(np.empty(PITCHES)) if self._blank is None else self._blank
        self._entropy = self._observe(
            self._weights, self._stack, self._cells, self._state, self._inputs, pitch, time, blank
        )
        self.probabilities, self._blank, self._prepared = blank, None, False

    def prepare(self) -> None:
        if not self._prepared:
            self._prepare(self._stack, self._cells)
            self._prepared, self._blank = True, read_only(np.empty(PITCHES))

    def fork(self) -> Self:
        twin = super().fork()
        twin._cells, twin._blank = self._cells.copy(), None
        return twin

    def fork_into(self, retired: Self) -> Self:
        self._copy_state(self._cells, self._state, retired._cells, retired._state)
        retired.probabilities, retired._entropy = self.probabilities, self._entropy
        retired._prepared = self._prepared
        return retired


@kernel
def _observe(
    weights: FeatureWeights,
    stack: Stack,
    cells: StackState,
    states: NDArray[np.void],
    inputs: Floats,
    pitch: int,
    time: float,
    probabilities: NDArray[np.float64],
) -> float:
    embed(weights, states[0], pitch, time, inputs)
    kernels.step(stack, cells, inputs)
    predict(weights, states[0], pitch, cells.readout, probabilities)
    return entropy(probabilities)


@kernel
def _copy_state(
    cells: StackState, states: NDArray[np.void], to_cells: StackState, to_states: NDArray[np.void]
) -> None:
    to_states[0] = states[0]
    for layer in range(len(cells.gates)):
        kernels.copy(cells.hidden[layer], to_cells.hidden[layer])
        kernels.copy(cells.cell[layer], to_cells.cell[layer])
        kernels.copy(cells.gates[layer], to_cells.gates[layer])
