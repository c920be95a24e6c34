"""The bundled kind of predictor: an LSTM with a short-term memory."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel, specialise
from surprise_live.model import kernels
from surprise_live.model.ends import Ends, NetworkPredictor, embed, predict
from surprise_live.model.kernels import Floats, Stack, StackState
from surprise_live.model.store import BUNDLED, ModelFile


class LstmPredictor(NetworkPredictor):
    """`precision` is "int8" or "float32"; by default, the one that the model file asks for."""

    def __init__(self, model: ModelFile | None = None, *, precision: str | None = None) -> None:
        model = model or ModelFile.load(BUNDLED)
        int8 = (precision or model.details.get("precision")) == "int8"
        self._stack = kernels.build_stack(model.arrays, int8=int8)
        super().__init__(model, embedding=model.arrays["lstm.weight_ih_l0"].shape[-1])

        arrays = self._ends, self._stack, self._cells, self._state, self._inputs
        self._observe = specialise(_observe, *arrays, 60, 0.0, self._opening)
        self._prepare = specialise(kernels.prepare, self._stack, self._cells)

    def reset(self) -> None:
        super().reset()
        self._cells = kernels.fresh_state(self._stack)
        self._prepared = True

    def observe(self, pitch: int, time: float, velocity: int) -> None:
        if not self._prepared:
            self.prepare()
        self.probabilities = np.empty(PITCHES)
        arrays = self._ends, self._stack, self._cells, self._state, self._inputs
        self._observe(*arrays, pitch, time, self.probabilities)
        self._prepared = False

    def prepare(self) -> None:
        if not self._prepared:
            self._prepare(self._stack, self._cells)
            self._prepared = True

    def fork(self) -> Self:
        twin = super().fork()
        twin._cells = self._cells.copy()
        return twin


@kernel
def _observe(
    ends: Ends,
    stack: Stack,
    cells: StackState,
    states: NDArray[np.void],
    inputs: Floats,
    pitch: int,
    time: float,
    probabilities: NDArray[np.float64],
) -> None:
    embed(ends, states[0], pitch, time, inputs)
    kernels.step(stack, cells, inputs)
    predict(ends, states[0], pitch, cells.readout, probabilities)
