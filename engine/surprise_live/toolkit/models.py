"""For plugins that learn or compute: the model file, compiled kernels, and our networks' parts."""

from surprise_live.files import check_new
from surprise_live.jit import kernel, specialise
from surprise_live.model import kernels
from surprise_live.model.features import CONTEXT, PROFILE, TOKENS, describe
from surprise_live.model.kernels import FLOOR, Floats, Stack, StackState
from surprise_live.model.matrix import Matrix, multiply_add, pack, scratch_for
from surprise_live.model.memory import EVIDENCE
from surprise_live.model.network import (
    READOUT,
    FeatureWeights,
    NetworkPredictor,
    add_scaled,
    check_shapes,
    embed,
    is_int8,
    predict,
)
from surprise_live.model.records import UsesKernels, copy_records, read_only
from surprise_live.model.store import ModelFile

__all__ = [
    "CONTEXT",
    "EVIDENCE",
    "FLOOR",
    "PROFILE",
    "READOUT",
    "TOKENS",
    "FeatureWeights",
    "Floats",
    "Matrix",
    "ModelFile",
    "NetworkPredictor",
    "Stack",
    "StackState",
    "UsesKernels",
    "add_scaled",
    "check_new",
    "check_shapes",
    "copy_records",
    "describe",
    "embed",
    "is_int8",
    "kernel",
    "kernels",
    "multiply_add",
    "pack",
    "predict",
    "read_only",
    "scratch_for",
    "specialise",
]
