"""Melodies to batches of features, through the same kernel that describes notes on stage."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from surprise_live.events import PITCHES
from surprise_live.jit import kernel
from surprise_live.model.features import CONTEXT, PROFILE, TOKENS, describe, gap_class
from surprise_live.model.memory import EVIDENCE
from surprise_live.training.network import Features


class Batch(NamedTuple):
    features: Features
    next_pitch: Tensor
    next_gap: Tensor


def fresh_contexts(lanes: int) -> NDArray[np.void]:
    return np.zeros(lanes, CONTEXT)


def make_batch(
    contexts: NDArray[np.void],
    pitches: NDArray[np.int64],
    times: NDArray[np.float64],
    device: torch.device,
) -> Batch:
    """Advance each lane's context by all but the last of its notes; that one is only a target.

    `pitches` and `times` have shape (notes + 1, lanes).
    """
    shape = pitches[1:].shape
    tokens = np.empty((*shape, TOKENS), np.int64)
    profile = np.empty((*shape, PROFILE), np.float32)
    evidence = np.empty((*shape, EVIDENCE, PITCHES), np.float32)
    next_gap = np.empty(shape, np.int64)
    _describe_lanes(contexts, pitches, times, tokens, profile, evidence, next_gap)
    first_pitch = np.tile(contexts["first_pitch"].astype(np.int64), (shape[0], 1))
    arrays: Sequence[NDArray[np.generic]] = (
        *(tokens, profile, evidence, pitches[:-1], first_pitch),
        *(pitches[1:], next_gap),
    )
    *features, pitch_target, gap_target = (torch.from_numpy(array).to(device) for array in arrays)
    return Batch(Features(*features), pitch_target, gap_target)


@kernel
def _describe_lanes(
    contexts: NDArray[np.void],
    pitches: NDArray[np.int64],
    times: NDArray[np.float64],
    tokens: NDArray[np.int64],
    profile: NDArray[np.float32],
    evidence: NDArray[np.float32],
    next_gap: NDArray[np.int64],
) -> None:
    for lane in range(len(contexts)):
        context = contexts[lane]
        for note in range(len(pitches) - 1):
            at = (note, lane)
            describe(context, pitches[at], times[at], tokens[at], profile[at], evidence[at])
            next_gap[at] = gap_class(context, times[note + 1, lane])
