"""Matrix-vector products, where nearly all of a step's time goes.

A product is bound by how fast the weights can be read, so they are int8, with a scale for each row,
and are stored in the order that they are used. The vector is rounded to int16. The inner loop is
generic LLVM vector code, which becomes whatever multiply-add the processor has.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from surprise_live.jit import kernel

BLOCK = 64  # Rows summed side by side: eight AVX2 registers.
_LARGEST_SUM = 2**31 - 1


class Matrix(NamedTuple):
    """Several matrices of one shape, padded to whole blocks and pairs."""

    weights: NDArray[Any]  # (matrices, blocks, column pairs, BLOCK rows, 2 columns)
    scales: NDArray[np.float32]  # (matrices, rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return _realigned, tuple(self)


def pack(matrices: NDArray[np.float32], *, int8: bool) -> Matrix:
    """Arrange an array of shape (matrices, rows, columns) for `multiply_add`."""
    count, rows, columns = matrices.shape
    padded = np.pad(matrices, [(0, 0), (0, -rows % BLOCK), (0, columns % 2)])
    scales = np.ones(padded.shape[:2], np.float32)
    if int8:
        scales = np.abs(padded).max(axis=2, initial=1e-12) / np.float32(127)
        padded = np.rint(padded / scales[..., None]).astype(np.int8)
    blocked = padded.reshape(count, padded.shape[1] // BLOCK, BLOCK, padded.shape[2] // 2, 2)
    return Matrix(_aligned(blocked.swapaxes(2, 3)), scales)


def scratch_for(*matrices: Matrix) -> NDArray[Any]:
    """Room for the rounded vector, for any of `matrices`."""
    columns = max(2 * matrix.weights.shape[2] for matrix in matrices)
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


def _realigned(weights: NDArray[Any], scales: NDArray[np.float32]) -> Matrix:
    """An unpickled array starts anywhere."""
    return Matrix(_aligned(weights), scales)


def _aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line, so that no vector load straddles two."""
    room = np.empty(array.nbytes + 64, np.uint8)
    start = -room.ctypes.data % 64
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@intrinsic  # type: ignore[untyped-decorator]
def _block_sums(_: Any, block_type: Any, vector_type: Any) -> Any:
    """One block's BLOCK dot products, as an array on the stack. numba has no vector types."""
    result_type = types.Array(types.float32, 1, "C")

    def generate(context: Any, builder: ir.IRBuilder, _: Any, arguments: Any) -> Any:
        block = context.make_array(block_type)(context, builder, arguments[0])
        vector = context.make_array(vector_type)(context, builder, arguments[1])
        integer = block_type.dtype == types.int8
        wide = ir.IntType(32) if integer else ir.FloatType()
        multiply, add = (builder.mul, builder.add) if integer else (builder.fmul, builder.fadd)

        def load(data: Any, index: Any, count: int) -> Any:
            chunks = builder.bitcast(data, ir.VectorType(data.type.pointee, count).as_pointer())
            return builder.load(builder.gep(chunks, [index]), align=1)

        def pick(values: Any, places: list[int]) -> Any:
            mask = ir.Constant(ir.VectorType(ir.IntType(32), len(places)), places)
            return builder.shuffle_vector(values, values, mask)

        def widen(values: Any) -> Any:
            return builder.sext(values, ir.VectorType(wide, 2 * BLOCK)) if integer else values

        sums = cgutils.alloca_once_value(builder, ir.Constant(ir.VectorType(wide, BLOCK), None))
        with cgutils.for_range(builder, builder.extract_value(block.shape, 0)) as pair:
            weights = load(block.data, pair.index, 2 * BLOCK)
            inputs = pick(load(vector.data, pair.index, 2), [0, 1] * BLOCK)
            products = multiply(widen(weights), widen(inputs))
            even, odd = (pick(products, list(range(first, 2 * BLOCK, 2))) for first in (0, 1))
            builder.store(add(builder.load(sums), add(even, odd)), sums)

        floats = ir.VectorType(ir.FloatType(), BLOCK)
        total = builder.sitofp(builder.load(sums), floats) if integer else builder.load(sums)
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
