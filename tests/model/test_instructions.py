"""The inner loop, compiled for processors that this one is not."""

import pickle
import re
from collections import Counter

import numpy as np
import pytest
from llvmlite import binding, ir

from surprise_live.model import matrix

APPLE, LINUX_ARM, X86 = "arm64-apple-darwin", "aarch64-linux-gnu", "x86_64-linux-gnu"


def inner_loop(triple, processor):
    module, word = ir.Module(), ir.IntType(64)
    pointers = [ir.IntType(bits).as_pointer() for bits in (8, 16)]
    signature = ir.FunctionType(ir.VectorType(ir.FloatType(), matrix.BLOCK), [*pointers, word])
    function = ir.Function(module, signature, "sums")
    builder = ir.IRBuilder(function.append_basic_block())
    builder.ret(matrix.emit_sums(builder, *function.args, matrix.group_size(triple, int8=True)))

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(triple).create_target_machine(cpu=processor, opt=3)
    parsed = binding.parse_assembly(str(module))
    parsed.triple, parsed.data_layout = triple, str(machine.target_data)
    passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(3))
    passes.getModulePassManager().run(parsed, passes)
    loop = r"^(\.?LBB\w+):((?:(?!^\.?LBB).)*?)^\t(?:b\.\w+|j\w+)\s+\1$"
    return max(
        (body for _, body in re.findall(loop, machine.emit_assembly(parsed), re.S | re.M)), key=len
    )


@pytest.mark.parametrize(
    ("triple", "processor", "multiply_add", "most"),
    [
        (APPLE, "apple-m1", ["smlal", "smlal2"], 1.9),
        (LINUX_ARM, "cortex-a72", ["smlal", "smlal2"], 1.9),
        (X86, "haswell", ["vpmaddwd"], 3.6),
    ],
)
def test_it_is_widening_multiply_adds_with_nothing_spilled(triple, processor, multiply_add, most):
    loop = inner_loop(triple, processor)
    instructions = Counter(re.findall(r"^\t([a-z]\w*)", loop, re.M))
    assert instructions.total() <= most * sum(instructions[name] for name in multiply_add)
    assert not re.search(r"\[sp|\[x29|\(%r[sb]p", loop)


def test_a_matrix_pickled_on_another_processor_is_rearranged(monkeypatch):
    weights = np.random.default_rng(0).normal(size=(2, 70, 9)).astype(np.float32)
    ours = matrix.pack(weights, int8=True)
    with monkeypatch.context() as elsewhere:
        other = APPLE if ours.weights.shape[-1] == 2 else X86
        elsewhere.setattr(binding, "get_process_triple", lambda: other)
        theirs = matrix.pack(weights, int8=True)
    assert theirs.weights.shape != ours.weights.shape
    assert np.array_equal(pickle.loads(pickle.dumps(theirs)).weights, ours.weights)
