"""Matrix-vector products, where nearly all of a step's time goes.

A product is bound by how fast the weights can be read, so they are int8, with a scale for each row,
and are stored in the order that they are used. The vector is rounded to int16. The inner loop is
generic LLVM vector code, which becomes whatever multiply-add the processor has.
"""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from surprise_live.jit import kernel

BLOCK = 64  # Rows summed side by side: half of the registers of AVX2 or of NEON.
_LARGEST_SUM = 2**31 - 1


class Matrix(NamedTuple):
    """Several matrices of one shape, padded to whole blocks and pairs."""

    weights: NDArray[Any]  # (matrices, blocks, groups of columns, BLOCK rows, `group_size`)
    scales: NDArray[np.float32]  # (matrices, rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rearranged, tuple(self)


def pack(matrices: NDArray[np.float32], *, int8: bool) -> Matrix:
    """Arrange an array of shape (matrices, rows, columns) for `multiply_add`."""
    count, rows, columns = matrices.shape
    padded = np.pad(matrices, [(0, 0), (0, -rows % BLOCK), (0, columns % 2)])
    scales = np.ones(padded.shape[:2], np.float32)
    if int8:
        scales = np.abs(padded).max(axis=2, initial=1e-12) / np.float32(127)
        padded = np.rint(padded / scales[..., None]).astype(np.int8)
    return Matrix(
        _arranged(padded.reshape(count, len(scales.T) // BLOCK, BLOCK, padded.shape[2])), scales
    )


def group_size(triple: str, *, int8: bool) -> int:
    """How many columns one multiply-add takes. x86 sums pairs of integer products."""
    return 2 if int8 and triple.startswith("x86") else 1


def scratch_for(*matrices: Matrix) -> NDArray[Any]:
    """Room for the rounded vector, for any of `matrices`."""
    columns = max(matrix.weights.shape[2] * matrix.weights.shape[4] for matrix in matrices)
    return np.zeros(columns, np.int16 if matrices[0].weights.dtype == np.int8 else np.float32)


@kernel
def multiply_add(
    matrix: Matrix,
    which: int,
    vector: NDArray[np.float32],
    scratch: NDArray[Any],
    totals: NDArray[np.float32],
) -> None:
    """totals += matrix[which] @ vector"""
    unit = np.float32(1)
    if scratch.itemsize == 2:
        peak = np.float32(1e-6)
        for column in range(len(vector)):
            peak = max(peak, abs(vector[column]))
        unit = peak / np.float32(min(32767, _LARGEST_SUM // (127 * len(vector))))
        for column in range(len(vector)):
            scratch[column] = np.rint(vector[column] / unit)
    else:
        for column in range(len(vector)):
            scratch[column] = vector[column]

    for block in range(matrix.weights.shape[1]):
        sums = _block_sums(matrix.weights[which, block], scratch)
        scales, rows = matrix.scales[which, block * BLOCK :], totals[block * BLOCK :]
        for row in range(min(BLOCK, len(rows))):
            rows[row] += sums[row] * scales[row] * unit


def _arranged(blocks: NDArray[Any]) -> NDArray[Any]:
    """From (matrices, blocks, BLOCK, columns) to the order in which this processor reads them."""
    size = group_size(binding.get_process_triple(), int8=blocks.dtype == np.int8)
    return _aligned(blocks.reshape(*blocks.shape[:3], blocks.shape[3] // size, size).swapaxes(2, 3))


def _rearranged(weights: NDArray[Any], scales: NDArray[np.float32]) -> Matrix:
    """An unpickled array starts anywhere, and may come from another kind of processor."""
    count, blocks, groups, _, size = weights.shape
    rows = weights.swapaxes(2, 3).reshape(count, blocks, BLOCK, groups * size)
    return Matrix(_arranged(rows), scales)


def _aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line, so that no vector load straddles two."""
    room = np.empty(array.nbytes + 64, np.uint8)
    start = -room.ctypes.data % 64
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def emit_sums(builder: ir.IRBuilder, block: Any, vector: Any, pairs: Any, size: int) -> Any:
    """The inner loop, given pointers to a block and a vector. It yields BLOCK floats.

    Each turn takes a pair of columns: with one, LLVM would not use both halves of Arm's registers.
    """
    is_integer = isinstance(block.type.pointee, ir.IntType)
    wide = ir.IntType(32) if is_integer else ir.FloatType()
    multiply, add = (builder.mul, builder.add) if is_integer else (builder.fmul, builder.fadd)

    def load(data: Any, index: Any, count: int) -> Any:
        chunks = builder.bitcast(data, ir.VectorType(data.type.pointee, count).as_pointer())
        return builder.load(builder.gep(chunks, [index]), align=1)

    def pick(values: Any, places: list[int]) -> Any:
        mask = ir.Constant(ir.VectorType(ir.IntType(32), len(places)), places)
        return builder.shuffle_vector(values, values, mask)

    def widen(values: Any) -> Any:
        return builder.sext(values, ir.VectorType(wide, size * BLOCK)) if is_integer else values

    sums = cgutils.alloca_once_value(builder, ir.Constant(ir.VectorType(wide, BLOCK), None))
    with cgutils.for_range(builder, pairs) as pair:
        weights, inputs = load(block, pair.index, 2 * BLOCK), load(vector, pair.index, 2)
        for column in range(0, 2, size):
            products = multiply(
                widen(pick(weights, [*range(column * BLOCK, (column + size) * BLOCK)])),
                widen(pick(inputs, [*range(column, column + size)] * BLOCK)),
            )
            terms = (pick(products, [*range(first, size * BLOCK, size)]) for first in range(size))
            builder.store(add(builder.load(sums), reduce(add, terms)), sums)
    total = builder.load(sums)
    return builder.sitofp(total, ir.VectorType(ir.FloatType(), BLOCK)) if is_integer else total


@intrinsic  # type: ignore[untyped-decorator]
def _block_sums(_: Any, block_type: Any, vector_type: Any) -> Any:
    """One block's BLOCK dot products, as an array on the stack. numba has no vector types."""
    result_type = types.Array(types.float32, 1, "C")

    def generate(context: Any, builder: ir.IRBuilder, _: Any, arguments: Any) -> Any:
        block = context.make_array(block_type)(context, builder, arguments[0])
        vector = context.make_array(vector_type)(context, builder, arguments[1])
        size = group_size(binding.get_process_triple(), int8=block_type.dtype == types.int8)
        pairs = builder.udiv(builder.extract_value(block.shape, 0), cgutils.intp_t(2 // size))
        total = emit_sums(builder, block.data, vector.data, pairs, size)
        data = builder.bitcast(
            cgutils.alloca_once_value(builder, total), ir.FloatType().as_pointer()
        )
        result = context.make_array(result_type)(context, builder)
        context.populate_array(
            result,
            data=data,
            shape=[cgutils.intp_t(BLOCK)],
            strides=[cgutils.intp_t(4)],
            itemsize=4,
            meminfo=None,
        )
        return result._getvalue()

    return result_type(block_type, vector_type), generate
