"""The fitted part of the tracker: a layer of rectified units, then an LSTM, stepped at each key.

It answers one question: which key of this chord is the melody? The answer may be a key that has
yet to go down, which is how the tracker knows when to doubt.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from surprise_live.jit import kernel
from surprise_live.model.kernels import (
    Floats,
    Stack,
    StackState,
    build_stack,
    copy,
    prepare,
    softmax,
    step,
)
from surprise_live.model.matrix import Matrix, multiply_add, pack
from surprise_live.model.records import Record
from surprise_live.model.store import ModelFile
from surprise_live.scoring.melody.evidence import EVIDENCE

FITTED = Path(__file__).with_name("fitted.safetensors")
FRONT, WIDTH = 128, 96
THIS_KEY, EARLIER_KEY, LATER_KEY, NO_KEY = ANSWERS = range(4)
_FLOOR = 1e-6

# The network's state and working space.
ACTIVITY = np.dtype(
    [
        ("evidence", "f4", EVIDENCE),
        ("front", "f4", FRONT),
        ("hidden", "f4", (1, WIDTH)),
        ("cell", "f4", (1, WIDTH)),
        ("gates", "f4", (1, 4 * WIDTH)),
        ("readout", "f4", len(ANSWERS)),
        ("scratch", "i2", max(EVIDENCE, FRONT, WIDTH)),
        ("chances", "f8", len(ANSWERS)),
    ],
    align=True,
)


class Network(NamedTuple):
    front: Matrix
    front_bias: Floats
    stack: Stack


def build_network(model: ModelFile) -> Network:
    """From torch's names: `front.*`, `lstm.*` and `readout.*`."""
    weight, bias = (model.arrays[f"front.{name}"].astype(np.float32) for name in ("weight", "bias"))
    return Network(pack(weight[None], int8=True), bias, build_stack(model.arrays, int8=True))


@kernel
def weigh(network: Network, activity: Record) -> None:
    """Take one step, from `activity.evidence` to `activity.chances`."""
    front, scratch = activity.front[:], activity.scratch[:]
    copy(network.front_bias, front)
    multiply_add(network.front, 0, activity.evidence[:], scratch, front)
    for unit in range(FRONT):
        front[unit] = max(front[unit], 0)
    state = StackState(
        activity.hidden[:], activity.cell[:], activity.gates[:], activity.readout[:], scratch
    )
    prepare(network.stack, state)
    step(network.stack, state, front)
    softmax(state.readout, _FLOOR, activity.chances[:])
