"""The bundled kind of predictor: an LSTM with a short-term memory."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel, specialise
from surprise_live.model import kernels
from surprise_live.model.features import (
    CONTEXT,
    PROFILE,
    RATIOS,
    TOKENS,
    VOCABULARY,
    describe,
    gap_class,
    gap_seconds,
    interval_class,
)
from surprise_live.model.kernels import Floats, Stack, StackState
from surprise_live.model.layout import (
    FIRST_NOTE_LOGITS,
    FLOOR,
    GAP_LOGITS,
    GATE_COUNT,
    GATES,
    READOUT,
)
from surprise_live.model.memory import EVIDENCE
from surprise_live.model.store import BUNDLED, ModelFile
from surprise_live.plugins import Predictor


class Weights(NamedTuple):
    stack: Stack
    tokens: Floats  # (VOCABULARY, embedding)
    profile: Floats  # (PROFILE, embedding)
    evidence: Floats  # (GATE_COUNT, EVIDENCE)
    evidence_bias: Floats


# Everything else that a step reads or writes, in one record so that it is one copy to fork.
STATE = np.dtype(
    [
        ("context", CONTEXT),
        ("gap_probabilities", np.float64, RATIOS),
        ("tokens", np.int64, TOKENS),
        ("profile", np.float32, PROFILE),
        ("evidence", np.float32, (EVIDENCE, PITCHES)),
        ("recalled", np.float32, PITCHES),
        ("logits", np.float32, PITCHES),
    ],
    align=True,
)


class LstmPredictor(Predictor):
    """`precision` is "int8" or "float32"; by default, the one that the model file asks for."""

    def __init__(self, model: ModelFile | None = None, *, precision: str | None = None) -> None:
        model = model or ModelFile.load(BUNDLED)
        self.digest = model.digest()
        int8 = (precision or model.details.get("precision")) == "int8"
        self._weights = _arrange(model.arrays, int8=int8)
        opening = model.arrays["opening"].astype(np.float64)
        self._opening = (1 - FLOOR) * opening / opening.sum() + FLOOR / PITCHES
        self.reset()

        arrays = self._weights, self._cells, self._state, self._inputs
        self._observe = specialise(_observe, *arrays, 60, 0.0, self._opening)
        self._prepare = specialise(kernels.prepare, self._weights.stack, self._cells)
        self._gap_probability = specialise(_gap_probability, self._state, 0.0)

    def reset(self) -> None:
        self.probabilities = self._opening.copy()
        self._cells = kernels.fresh_state(self._weights.stack)
        self._state = np.zeros(1, STATE)
        self._inputs = np.zeros(self._weights.tokens.shape[1], np.float32)
        self._prepared = True

    def timing_probability(self, time: float) -> float | None:
        return self._gap_probability(self._state, time) or None

    def gap_distribution(self) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
        state = self._state[0]
        probabilities = state["gap_probabilities"].copy()
        return (gap_seconds(state["context"]), probabilities) if probabilities[0] else None

    def observe(self, pitch: int, time: float, velocity: int) -> None:
        if not self._prepared:
            self.prepare()
        self.probabilities = np.empty(PITCHES)
        self._observe(
            self._weights, self._cells, self._state, self._inputs, pitch, time, self.probabilities
        )
        self._prepared = False

    def prepare(self) -> None:
        if not self._prepared:
            self._prepare(self._weights.stack, self._cells)
            self._prepared = True

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin._cells, twin._inputs = self._cells.copy(), self._inputs.copy()
        # Copied as bytes: NumPy would go field by field.
        twin._state = np.frombuffer(bytearray(self._state.view(np.uint8)), STATE)
        return twin


def _arrange(arrays: dict[str, NDArray[Any]], *, int8: bool) -> Weights:
    """Kernels do not check bounds, so every shape is checked here."""
    embedding = arrays["lstm.weight_ih_l0"].shape[-1]
    shapes = {
        "opening": (PITCHES,),
        "readout.bias": (READOUT,),
        "tokens.weight": (VOCABULARY, embedding),
        "profile.weight": (embedding, PROFILE),
        "evidence.weight": (GATE_COUNT, EVIDENCE),
        "evidence.bias": (GATE_COUNT,),
    }
    for name, shape in shapes.items():
        if arrays[name].shape != shape:
            raise ValueError(f"{name} has shape {arrays[name].shape}, not {shape}")
    return Weights(
        stack=kernels.build_stack(arrays, int8=int8),
        tokens=arrays["tokens.weight"].astype(np.float32),
        profile=arrays["profile.weight"].T.astype(np.float32, order="C"),
        evidence=arrays["evidence.weight"].astype(np.float32),
        evidence_bias=arrays["evidence.bias"].astype(np.float32),
    )


@kernel
def _observe(
    weights: Weights,
    cells: StackState,
    states: NDArray[np.void],
    inputs: Floats,
    pitch: int,
    time: float,
    probabilities: NDArray[np.float64],
) -> None:
    state = states[0]
    describe(state.context, pitch, time, state.tokens, state.profile, state.evidence)
    _embed(weights, state, inputs)
    kernels.step(weights.stack, cells, inputs)

    readout, first_pitch = cells.readout, state.context.first_pitch
    for candidate in range(PITCHES):
        by_class = readout[FIRST_NOTE_LOGITS + (candidate - first_pitch) % 12]
        state.logits[candidate] = readout[interval_class(candidate - pitch)] + by_class
    _add_memory(weights, state, readout[GATES:])
    kernels.softmax(state.logits, FLOOR, probabilities)
    kernels.softmax(readout[GAP_LOGITS:GATES], FLOOR, state.gap_probabilities)


@kernel
def _embed(weights: Weights, state: Any, inputs: Floats) -> None:
    kernels.copy(weights.tokens[state.tokens[0]], inputs)
    for token in range(1, TOKENS):
        _add_scaled(weights.tokens[state.tokens[token]], np.float32(1), inputs)
    for feature in range(PROFILE):
        _add_scaled(weights.profile[feature], state.profile[feature], inputs)


@kernel
def _add_memory(weights: Weights, state: Any, gates: Floats) -> None:
    # logits += gates @ relu(weights @ evidence + bias)
    for gate in range(GATE_COUNT):
        for pitch in range(PITCHES):
            total = weights.evidence_bias[gate]
            for row in range(EVIDENCE):
                total += weights.evidence[gate, row] * state.evidence[row, pitch]
            state.recalled[pitch] = max(total, np.float32(0))
        _add_scaled(state.recalled, gates[gate], state.logits)


@kernel
def _add_scaled(values: Floats, scale: np.float32, totals: Floats) -> None:
    for index in range(len(totals)):
        totals[index] += scale * values[index]


@kernel
def _gap_probability(states: NDArray[np.void], time: float) -> float:
    """Zero before the first note, when nothing has been predicted."""
    return float(states[0].gap_probabilities[gap_class(states[0].context, time)])
