"""Around a melody network's layers: a note to an embedding, a readout to probabilities."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel, specialise
from surprise_live.model import kernels
from surprise_live.model.features import (
    CONTEXT,
    INTERVALS,
    PROFILE,
    RATIOS,
    TOKENS,
    VOCABULARY,
    Hearing,
    describe,
    gap_blur,
    gap_place,
    gap_seconds,
    gap_share,
    interval_class,
    newness,
)
from surprise_live.model.information import entropy
from surprise_live.model.kernels import FLOOR, Floats
from surprise_live.model.memory import EVIDENCE
from surprise_live.model.records import UsesKernels, copy_records, read_only
from surprise_live.model.store import ModelFile
from surprise_live.plugins import Predictor

# The readout holds, in this order: a logit for each interval from the present note, one for each
# pitch class counted from the first note, one for each class of the next gap, and then the gates
# that weigh the short-term memory's evidence.
FIRST_NOTE_LOGITS = INTERVALS
GAP_LOGITS = FIRST_NOTE_LOGITS + 12
GATES = GAP_LOGITS + RATIOS
GATE_COUNT = 18
READOUT = GATES + GATE_COUNT


class FeatureWeights(NamedTuple):
    """What embeds a note's features, and what weighs the short-term memory's evidence."""

    tokens: Floats  # (VOCABULARY, embedding)
    profile: Floats  # (PROFILE, embedding)
    evidence: Floats  # (GATE_COUNT, EVIDENCE)
    evidence_bias: Floats
    temperatures: Floats  # Of the pitch logits: at a piece's first note, and once it is known.


# Everything else that `embed` and `predict` use, in one record so that a fork is one copy.
STATE = np.dtype(
    [
        ("context", CONTEXT),
        ("gap_probabilities", np.float64, RATIOS),
        ("shares", np.float64, 2 * RATIOS - 1),
        ("tokens", np.int64, TOKENS),
        ("profile", np.float32, PROFILE),
        ("evidence", np.float32, (EVIDENCE, PITCHES)),
        ("recalled", np.float32, PITCHES),
        ("logits", np.float32, PITCHES),
    ],
    align=True,
)
State = Any  # One record of STATE.


class NetworkPredictor(UsesKernels, Predictor):
    """A subclass's `observe` runs `embed`, its own layers, and then `predict`."""

    def __init__(self, model: ModelFile, embedding: int) -> None:
        self.digest = model.digest()
        self._weights = _arrange(model.arrays, embedding)
        self._fresh = np.zeros(1, STATE)
        self._fresh["context"] = hearing_of(model).fresh_contexts(1)
        opening = model.arrays["opening"].astype(np.float64)
        self._opening = read_only((1 - FLOOR) * opening / opening.sum() + FLOOR / PITCHES)
        self.reset()
        self._specialise()

    def _specialise(self) -> None:
        self._gap_probability = specialise(_gap_probability, self._state, 0.0)
        self._spread_gaps = specialise(_spread_gaps, self._state, *np.empty((2, RATIOS)))

    def reset(self) -> None:
        self.probabilities = self._opening
        self._state = copy_records(self._fresh)
        self._inputs = np.zeros(self._weights.tokens.shape[1], np.float32)

    def entropy(self) -> float:
        return entropy(self.probabilities)

    def timing_probability(self, time: float) -> float | None:
        return self._gap_probability(self._state, time) or None

    def gap_distribution(self) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
        seconds, probabilities = np.empty(RATIOS), np.empty(RATIOS)
        is_known = self._spread_gaps(self._state, seconds, probabilities)
        return (seconds, probabilities) if is_known else None

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin._state, twin._inputs = copy_records(self._state), self._inputs.copy()
        return twin


def hearing_of(model: ModelFile) -> Hearing:
    try:
        return msgspec.convert(model.details.get("hearing", {}), Hearing)
    except msgspec.ValidationError as error:
        raise ValueError(f"this version cannot give its hearing: {error}") from error


def is_int8(model: ModelFile, precision: str | None) -> bool:
    """Whether to play in int8: as `precision` says, or else as the file does."""
    precision = precision or model.details.get("precision", "float32")
    if precision not in ("int8", "float32"):
        raise ValueError(f"its precision is {precision!r}, not int8 or float32")
    return precision == "int8"


def check_shapes(arrays: Mapping[str, NDArray[Any]], shapes: Mapping[str, tuple[int, ...]]) -> None:
    """Kernels do not check bounds, so every shape is checked at load."""
    for name, shape in shapes.items():
        if arrays[name].shape != shape:
            raise ValueError(f"{name} has shape {arrays[name].shape}, not {shape}")


def _arrange(arrays: Mapping[str, NDArray[Any]], embedding: int) -> FeatureWeights:
    arrays = {"temperatures": np.ones(2), **arrays}
    shapes = {
        "temperatures": (2,),
        "opening": (PITCHES,),
        "readout.bias": (READOUT,),
        "tokens.weight": (VOCABULARY, embedding),
        "profile.weight": (embedding, PROFILE),
        "evidence.weight": (GATE_COUNT, EVIDENCE),
        "evidence.bias": (GATE_COUNT,),
    }
    check_shapes(arrays, shapes)
    if arrays["temperatures"].min() <= 0:
        raise ValueError("its temperatures are not above zero")
    return FeatureWeights(
        tokens=arrays["tokens.weight"].astype(np.float32),
        profile=arrays["profile.weight"].T.astype(np.float32, order="C"),
        evidence=arrays["evidence.weight"].astype(np.float32),
        evidence_bias=arrays["evidence.bias"].astype(np.float32),
        temperatures=arrays["temperatures"].astype(np.float32),
    )


@kernel
def embed(weights: FeatureWeights, state: State, pitch: int, time: float, inputs: Floats) -> None:
    """Take a note into `state`, and write the network's input."""
    describe(state.context, pitch, time, state.tokens, state.profile, state.evidence)
    inputs[:] = 0
    for token in range(TOKENS):
        row, leaning = state.tokens[token], state.context.leanings[token]
        add_scaled(weights.tokens[row], np.float32(1) - abs(leaning), inputs)
        if leaning:
            add_scaled(weights.tokens[row + 1 if leaning > 0 else row - 1], abs(leaning), inputs)
    for feature in range(PROFILE):
        add_scaled(weights.profile[feature], state.profile[feature], inputs)


@kernel
def predict(
    weights: FeatureWeights,
    state: State,
    pitch: int,
    readout: Floats,
    probabilities: NDArray[np.float64],
) -> None:
    """From the network's readout after `pitch` to the next pitch's and gap's probabilities."""
    first_pitch = state.context.first_pitch
    for candidate in range(PITCHES):
        by_class = readout[FIRST_NOTE_LOGITS + (candidate - first_pitch) % 12]
        state.logits[candidate] = readout[interval_class(candidate - pitch)] + by_class
    _add_memory(weights, state, readout[GATES:])
    at_first, at_last = weights.temperatures
    temperature = np.float32(at_last + (at_first - at_last) * newness(state.context))
    for candidate in range(PITCHES):
        state.logits[candidate] /= temperature
    kernels.softmax(state.logits, FLOOR, probabilities)
    kernels.softmax(readout[GAP_LOGITS:GATES], FLOOR, state.gap_probabilities)


@kernel
def add_scaled(values: Floats, scale: np.float32, totals: Floats) -> None:
    for index in range(len(totals)):
        totals[index] += scale * values[index]


@kernel
def _add_memory(weights: FeatureWeights, state: State, gates: Floats) -> None:
    # logits += gates @ relu(weights @ evidence + bias)
    for gate in range(GATE_COUNT):
        for pitch in range(PITCHES):
            total = weights.evidence_bias[gate]
            for row in range(EVIDENCE):
                total += weights.evidence[gate, row] * state.evidence[row, pitch]
            state.recalled[pitch] = max(total, np.float32(0))
        add_scaled(state.recalled, gates[gate], state.logits)


@kernel
def _gap_probability(states: NDArray[np.void], time: float) -> float:
    """Zero before the first note, when nothing has been predicted."""
    state: State = states[0]
    blur, place, total = gap_blur(state.context), gap_place(state.context, time), 0.0
    for gap_class in range(RATIOS):
        total += state.gap_probabilities[gap_class] * gap_share(blur, place, gap_class)
    return total


@kernel
def _spread_gaps(
    states: NDArray[np.void], seconds: NDArray[np.float64], probabilities: NDArray[np.float64]
) -> bool:
    """Each class's middle, with `_gap_probability` there. False before the first note."""
    state: State = states[0]
    blur, shares, total = gap_blur(state.context), state.shares, 0.0
    for place in range(len(shares)):  # A share depends only on the distance.
        shares[place] = gap_share(blur, float(place), RATIOS - 1)
    for middle in range(RATIOS):
        nearby, probability = shares[RATIOS - 1 - middle :], 0.0
        for gap_class in range(RATIOS):
            probability += nearby[gap_class] * state.gap_probabilities[gap_class]
        probabilities[middle] = probability
        total += probability
    gap_seconds(state.context, seconds)
    for middle in range(RATIOS):  # A little is blurred past the outermost classes.
        probabilities[middle] /= max(total, FLOOR)
    return bool(state.context.memory.heard)
