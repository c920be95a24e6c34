"""The Transformer's layers, one note at a time. Its preset has them in torch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surprise_live.toolkit.models import (
    READOUT,
    Floats,
    Matrix,
    add_scaled,
    check_shapes,
    kernel,
    kernels,
    multiply_add,
    pack,
    scratch_for,
)
from surprise_plugins.predictors.transformer.sizes import EXPANSION, HEAD, NORM_EPSILON, REACH


class Layers(NamedTuple):
    """Weights, shared by every fork."""

    entry: Matrix
    query: Matrix
    key_value: Matrix
    gather: Matrix
    expand: Matrix
    contract: Matrix
    readout: Matrix
    lag_bias: Floats  # (layers, heads, REACH)
    readout_bias: Floats


class Scratch(NamedTuple):
    """Nothing in it outlasts a step."""

    hidden: Floats
    normal: Floats
    query: Floats
    attended: Floats
    expanded: Floats
    scores: Floats
    attention: NDArray[np.float64]
    readout: Floats
    rounded: NDArray[Any]


def build_layers(arrays: Mapping[str, NDArray[Any]], *, int8: bool) -> Layers:
    """From torch's names. Raises ValueError if the shapes disagree."""
    width, _ = arrays["transformer.entry.weight"].shape
    blocks = [f"transformer.blocks.{n}" for n in range(sum("lag_bias" in name for name in arrays))]
    if width % HEAD or not width:
        raise ValueError(f"its width is not a multiple of {HEAD}")

    def stacked(names: list[str], *shape: int) -> Floats:
        check_shapes(arrays, dict.fromkeys(names, shape))
        return np.stack([arrays[name] for name in names], dtype=np.float32)

    def matrices(name: str, *shape: int) -> Matrix:
        return pack(stacked([f"{block}.{name}.weight" for block in blocks], *shape), int8=int8)

    return Layers(
        entry=pack(arrays["transformer.entry.weight"][None].astype(np.float32), int8=int8),
        query=matrices("query", width, width),
        key_value=matrices("key_value", 2 * width, width),
        gather=matrices("gather", width, width),
        expand=matrices("expand", EXPANSION * width, width),
        contract=matrices("contract", width, EXPANSION * width),
        readout=pack(stacked(["readout.weight"], READOUT, width), int8=int8),
        lag_bias=stacked([f"{block}.lag_bias" for block in blocks], width // HEAD, REACH),
        readout_bias=arrays["readout.bias"].astype(np.float32),
    )


def make_scratch(layers: Layers) -> Scratch:
    width = layers.lag_bias.shape[1] * HEAD
    hidden, normal, query, attended = np.empty((4, width), np.float32)
    return Scratch(
        *(hidden, normal, query, attended),
        expanded=np.empty(EXPANSION * width, np.float32),
        scores=np.empty(REACH, np.float32),
        attention=np.empty(REACH),
        readout=np.empty(READOUT, np.float32),
        rounded=scratch_for(layers.entry, layers.contract),
    )


@kernel
def step(layers: Layers, scratch: Scratch, recent: Floats, inputs: Floats) -> None:
    """Take `inputs` up into `scratch.readout`, and write this note's row, the last, of `recent`."""
    hidden, normal, expanded, rounded = (
        scratch.hidden,
        scratch.normal,
        scratch.expanded,
        scratch.rounded,
    )
    _multiply(layers.entry, 0, inputs, rounded, hidden)
    for layer in range(len(layers.lag_bias)):
        _normalise(hidden, normal)
        _multiply(layers.query, layer, normal, rounded, scratch.query)
        _multiply(layers.key_value, layer, normal, rounded, recent[-1, layer])
        _attend(layers.lag_bias[layer], recent, layer, scratch)
        multiply_add(layers.gather, layer, scratch.attended, rounded, hidden)

        _normalise(hidden, normal)
        _multiply(layers.expand, layer, normal, rounded, expanded)
        for unit in range(len(expanded)):
            expanded[unit] = max(expanded[unit], np.float32(0))
        multiply_add(layers.contract, layer, expanded, rounded, hidden)

    _normalise(hidden, normal)
    kernels.copy(layers.readout_bias, scratch.readout)
    multiply_add(layers.readout, 0, normal, rounded, scratch.readout)


@kernel
def _attend(lag_bias: Floats, recent: Floats, layer: int, scratch: Scratch) -> None:
    # For each head: attended = softmax(keys @ query / sqrt(HEAD) + lag_bias) @ values
    notes, width = len(recent), len(scratch.query)
    scratch.attended[:] = 0
    for head in range(len(lag_bias)):
        start = head * HEAD
        query, attended = scratch.query[start:], scratch.attended[start : start + HEAD]
        for lag in range(notes):
            key, score = recent[notes - 1 - lag, layer, start:], np.float32(0)
            for unit in range(HEAD):
                score += query[unit] * key[unit]
            scratch.scores[lag] = score * np.float32(HEAD**-0.5) + lag_bias[head, lag]
        kernels.softmax(scratch.scores[:notes], 0.0, scratch.attention)
        for lag in range(notes):
            value = recent[notes - 1 - lag, layer, width + start :]
            add_scaled(value, np.float32(scratch.attention[lag]), attended)


@kernel
def _multiply(
    matrix: Matrix, which: int, vector: Floats, rounded: NDArray[Any], product: Floats
) -> None:
    product[:] = 0
    multiply_add(matrix, which, vector, rounded, product)


@kernel
def _normalise(hidden: Floats, normal: Floats) -> None:
    """To a root mean square of one."""
    squares = np.float32(0)
    for unit in range(len(hidden)):
        squares += hidden[unit] * hidden[unit]
    normal[:] = 0
    add_scaled(hidden, np.float32(1 / np.sqrt(squares / len(hidden) + NORM_EPSILON)), normal)
