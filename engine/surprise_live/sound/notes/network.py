"""The network that says, of each pitch, whether a note of it has just begun, and when.

All pitches share their weights, and each has its own memory. Two LSTMs run at every pitch: the
lower hears that pitch's partials, and the upper also hears its neighbours and its octaves. Between
them, a third hears the sound as a whole, and so tells a new syllable or a new stroke.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from surprise_live.jit import kernel, specialise
from surprise_live.model.kernels import Floats, Stack, StackState, build_stack, copy, prepare, step
from surprise_live.model.matrix import Matrix, multiply_add, pack
from surprise_live.model.store import ModelFile
from surprise_live.sound.notes.spectrum import FRAME, LOWEST, OUTLINE, PARTIALS, ROWS, Bytes, spread

FITTED = Path(__file__).with_name("fitted.safetensors")
FRONT, WIDTH, WHOLE = 48, 32, 96  # Units: before each pitch's LSTMs, in them, and in the third.
NEIGHBOURS = (-12, -1, 0, 1, 12)  # Semitones.
AGES = 24  # Frames for which a note is young.
YOUNG, SOUNDING, SHARPNESS, FIRST_AGE = range(4)  # What is read out at each pitch.


class Beliefs(NamedTuple):
    began: Floats  # (ROWS, AGES): the chance that a note began so many frames ago.
    sounding: Floats  # (ROWS,): the chance that one sounds.
    pitches: Floats  # (ROWS,): the young note's pitch, as a fractional MIDI number.


class _Layer(NamedTuple):
    """Rectified units, and then an LSTM with its readout."""

    entry: Matrix
    bias: Floats  # (lanes, units)
    stack: Stack


class _State(NamedTuple):
    """A layer's memory and working space, with a lane for each pitch or one for the whole."""

    front: Floats
    hidden: Floats  # (lanes, 1, width)
    cell: Floats
    gates: Floats
    readouts: Floats  # (lanes, outputs)
    scratch: NDArray[np.int16]


class _Inputs(NamedTuple):
    lower: Floats  # (ROWS, PARTIALS)
    whole: Floats  # The most that any pitch says, and then the outline.
    upper: Floats  # What one pitch's neighbours say.


class Network:
    """One instrument's network, from torch's names. `hear` rewrites `beliefs` in place."""

    def __init__(self, model: ModelFile, instrument: str) -> None:
        layers = tuple(
            _build_layer(model, f"{instrument}.{name}.") for name in ("lower", "whole", "upper")
        )
        inputs = _Inputs(
            _zeros(ROWS, PARTIALS), _zeros(WIDTH + OUTLINE), _zeros(len(NEIGHBOURS) * WIDTH)
        )
        self.beliefs = Beliefs(_zeros(ROWS, AGES), _zeros(ROWS), _zeros(ROWS))
        self._parts = layers, tuple(map(_fresh_state, layers)), inputs, self.beliefs
        self._step = specialise(_step, np.zeros(FRAME, np.uint8), *self._parts)

    def hear(self, frame: Bytes) -> None:
        self._step(frame, *self._parts)


def _build_layer(model: ModelFile, prefix: str) -> _Layer:
    arrays = {
        name.removeprefix(prefix): array.astype(np.float32)
        for name, array in model.arrays.items()
        if name.startswith(prefix)
    }
    entry = pack(arrays["entry.weight"][None], int8=True)
    return _Layer(entry, arrays["bias"], build_stack(arrays, int8=True))


def _fresh_state(layer: _Layer) -> _State:
    (lanes, units), gates = layer.bias.shape, layer.stack.gate_bias.size
    return _State(
        front=_zeros(units),
        hidden=_zeros(lanes, 1, gates // 4),
        cell=_zeros(lanes, 1, gates // 4),
        gates=_zeros(1, gates),
        readouts=_zeros(lanes, len(layer.stack.readout_bias)),
        scratch=np.zeros(len(NEIGHBOURS) * WIDTH, np.int16),
    )


def _zeros(*shape: int) -> Floats:
    return np.zeros(shape, np.float32)


@kernel
def _step(
    frame: Bytes,
    layers: tuple[_Layer, ...],
    states: tuple[_State, ...],
    inputs: _Inputs,
    beliefs: Beliefs,
) -> None:
    said, context, answers = states[0].readouts, states[1].readouts[0], states[2].readouts
    spread(frame, inputs.lower, inputs.whole[WIDTH:])
    for unit in range(WIDTH):
        inputs.whole[unit] = 0
    for row in range(ROWS):
        _advance(layers[0], states[0], row, inputs.lower[row], context[:0])
        for unit in range(WIDTH):
            said[row, unit] = max(said[row, unit], np.float32(0))
            inputs.whole[unit] = max(inputs.whole[unit], said[row, unit])

    for lane in range(1):  # Given a plain 0, numba would compile `_advance` a second time.
        _advance(layers[1], states[1], lane, inputs.whole, context[:0])

    for row in range(ROWS):
        for place, semitones in enumerate(NEIGHBOURS):
            heard, other = inputs.upper[place * WIDTH :], row + semitones
            for unit in range(WIDTH):
                heard[unit] = said[other, unit] if 0 <= other < ROWS else np.float32(0)
        _advance(layers[2], states[2], row, inputs.upper, context[:WIDTH])
        beliefs.sounding[row] = _chance(answers[row, SOUNDING])
        beliefs.pitches[row] = LOWEST + row + answers[row, SHARPNESS]
        young = _chance(answers[row, YOUNG])
        _share_out(young, answers[row, FIRST_AGE:], context[WIDTH:], beliefs.began[row])


@kernel
def _advance(layer: _Layer, state: _State, lane: int, inputs: Floats, context: Floats) -> None:
    """One lane's step, into `state.readouts[lane]`. `context` adds to the bias."""
    front = state.front
    copy(layer.bias[lane], front)
    for unit in range(len(context)):
        front[unit] += context[unit]
    multiply_add(layer.entry, 0, inputs, state.scratch, front)
    for unit in range(len(front)):
        front[unit] = max(front[unit], np.float32(0))
    lstm = StackState(
        state.hidden[lane], state.cell[lane], state.gates, state.readouts[lane], state.scratch
    )
    prepare(layer.stack, lstm)
    step(layer.stack, lstm, front)


@kernel
def _share_out(young: float, own: Floats, common: Floats, began: Floats) -> None:
    """Divide a note's chance among its ages, by the softmax of two opinions' sum."""
    total = 1e-30
    for age in range(AGES):
        began[age] = math.exp(min(own[age] + common[age], 60)) if young > 0.01 else 0
        total += began[age]
    for age in range(AGES):
        began[age] *= young / total


@kernel
def _chance(logit: float) -> float:
    return 1 / (1 + math.exp(min(-logit, 60)))
