"""A stack of LSTM layers and a linear readout, one note at a time.

The same code plays int8 and float32 weights: numba compiles it for the types that it is given.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surprise_live.jit import kernel
from surprise_live.model.matrix import Matrix, multiply_add, pack, scratch_for

Floats = NDArray[np.float32]

# Predictors spread this share of belief evenly over all outcomes, so that none is impossible.
FLOOR = 1e-5

_TANH_ABOVE = np.array([1, 2145, 675675, 64324260, 1964187225, 13749310575], np.float32)
_TANH_BELOW = np.array([66, 45045, 7567560, 413513100, 6547290750, 13749310575], np.float32)


class Stack(NamedTuple):
    """Weights, shared by every fork. Gates are in torch's order: input, forget, cell, output."""

    entry: Matrix  # Input to the first layer's gates.
    upward: Matrix  # Each layer's output to the next one's gates.
    recurrent: Matrix  # Each layer's output to its own next gates.
    readout: Matrix
    gate_bias: Floats  # (layers, 4 * width)
    readout_bias: Floats


class StackState(NamedTuple):
    hidden: Floats  # (layers, width)
    cell: Floats
    gates: Floats  # (layers, 4 * width): after `prepare`, the bias and the recurrent product.
    readout: Floats
    scratch: NDArray[Any]

    def copy(self) -> "StackState":
        return StackState(*[array.copy() for array in self])


def build_stack(arrays: Mapping[str, NDArray[Any]], *, int8: bool) -> Stack:
    """From torch's names, `lstm.*` and `readout.*`. Raises ValueError if the shapes disagree."""
    layers = range(sum(name.startswith("lstm.weight_hh") for name in arrays))
    wide = {name: array.astype(np.float32) for name, array in arrays.items()}
    entry, *upward = (wide[f"lstm.weight_ih_l{layer}"] for layer in layers)
    recurrent = [wide[f"lstm.weight_hh_l{layer}"] for layer in layers]
    biases = [wide[f"lstm.bias_ih_l{layer}"] + wide[f"lstm.bias_hh_l{layer}"] for layer in layers]
    readout, readout_bias = wide["readout.weight"], wide["readout.bias"]
    width = recurrent[0].shape[-1]
    if (
        {matrix.shape for matrix in upward + recurrent} != {(4 * width, width)}
        or {array.shape for array in biases} != {entry.shape[:1], (4 * width,)}
        or readout.shape != (*readout_bias.shape, width)
    ):
        raise ValueError("its layers do not fit together")
    square = np.array(upward, np.float32).reshape(-1, 4 * width, width)
    return Stack(
        entry=pack(entry[None], int8=int8),
        upward=pack(square, int8=int8),
        recurrent=pack(np.stack(recurrent), int8=int8),
        readout=pack(readout[None], int8=int8),
        gate_bias=np.stack(biases),
        readout_bias=readout_bias,
    )


def fresh_state(stack: Stack) -> StackState:
    """The state before any note, already prepared."""
    layers, gates = stack.gate_bias.shape
    return StackState(
        hidden=np.zeros((layers, gates // 4), np.float32),
        cell=np.zeros((layers, gates // 4), np.float32),
        gates=stack.gate_bias.copy(),
        readout=np.zeros_like(stack.readout_bias),
        scratch=scratch_for(stack.entry, stack.recurrent),
    )


@kernel
def prepare(stack: Stack, state: StackState) -> None:
    """The half of a step that does not depend on the next note. Call it once between steps."""
    for layer in range(len(state.gates)):
        gates = state.gates[layer]
        copy(stack.gate_bias[layer], gates)
        multiply_add(stack.recurrent, layer, state.hidden[layer], state.scratch, gates)


@kernel
def step(stack: Stack, state: StackState, inputs: Floats) -> None:
    """The rest of a step: take `inputs` up through the layers into `state.readout`."""
    for layer in range(len(state.gates)):
        gates = state.gates[layer]
        if layer == 0:
            multiply_add(stack.entry, 0, inputs, state.scratch, gates)
        else:
            multiply_add(stack.upward, layer - 1, state.hidden[layer - 1], state.scratch, gates)
        _update_cells(gates, state.cell[layer], state.hidden[layer])
    copy(stack.readout_bias, state.readout)
    multiply_add(stack.readout, 0, state.hidden[-1], state.scratch, state.readout)


@kernel
def softmax(logits: Floats, floor: float, probabilities: NDArray[np.float64]) -> None:
    """`floor` is the share of belief that is spread evenly, so that nothing is impossible."""
    peak = logits[0]
    for index in range(len(logits)):
        peak = max(peak, logits[index])
    total = 0.0
    for index in range(len(logits)):
        probabilities[index] = exp(np.float64(logits[index] - peak))
    for index in range(len(logits)):
        total += probabilities[index]
    for index in range(len(logits)):
        probabilities[index] = probabilities[index] * ((1 - floor) / total) + floor / len(logits)


@kernel
def copy(source: Floats, target: Floats) -> None:
    """Slice assignment would allocate, in case the two overlap."""
    for index in range(len(target)):
        target[index] = source[index]


@kernel
def _update_cells(gates: Floats, cell: Floats, hidden: Floats) -> None:
    # cell = forget * cell + input * candidate; hidden = output * tanh(cell)
    width = len(cell)
    admit, keep = gates[:width], gates[width : 2 * width]
    candidate, emit = gates[2 * width : 3 * width], gates[3 * width :]
    for unit in range(width):
        admitted = _sigmoid(admit[unit]) * _tanh(candidate[unit])
        cell[unit] = _sigmoid(keep[unit]) * cell[unit] + admitted
        hidden[unit] = _sigmoid(emit[unit]) * _tanh(cell[unit])


@kernel
def _sigmoid(x: np.float32) -> np.float32:
    half = np.float32(0.5)
    return half + half * _tanh(half * x)


@kernel
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, cut off at 21: within 3e-6, and unlike libm it vectorises."""
    x = min(max(x, np.float32(-7)), np.float32(7))
    above = below = np.float32(0)
    for power in range(len(_TANH_ABOVE)):
        above = above * (x * x) + _TANH_ABOVE[power]
        below = below * (x * x) + _TANH_BELOW[power]
    return min(max(x * above / below, np.float32(-1)), np.float32(1))


@kernel
def exp(x: float) -> float:
    """For x <= 0: a short series on x / 1024, squared ten times. Within 1e-7, and it vectorises."""
    x = max(x, -60.0) / 1024
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x / 120))))
    for _ in range(10):
        power *= power
    return power
