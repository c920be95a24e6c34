"""Melodies to batches of features, through the same kernel that describes notes on stage."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from surprise_live.events import PITCHES
from surprise_live.jit import kernel
from surprise_live.model.features import (
    PROFILE,
    RATIOS,
    TOKENS,
    describe,
    gap_blur,
    gap_place,
    gap_share,
    newness,
)
from surprise_live.model.kernels import copy
from surprise_live.model.memory import EVIDENCE
from surprise_live.training.network import Features


class Batch(NamedTuple):
    features: Features
    next_pitch: Tensor
    next_gap: Tensor  # (notes, lanes, RATIOS): each class's share in it.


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
    leanings = np.empty((*shape, TOKENS), np.float32)
    profile = np.empty((*shape, PROFILE), np.float32)
    evidence = np.empty((*shape, EVIDENCE, PITCHES), np.float32)
    new = np.empty(shape, np.float32)
    next_gap = np.empty((*shape, RATIOS), np.float32)
    _describe_lanes(contexts, pitches, times, tokens, leanings, profile, evidence, new, next_gap)
    first_pitch = np.tile(contexts["first_pitch"].astype(np.int64), (shape[0], 1))
    arrays: Sequence[NDArray[np.generic]] = (
        *(tokens, leanings, profile, evidence, new, pitches[:-1], first_pitch),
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
    leanings: NDArray[np.float32],
    profile: NDArray[np.float32],
    evidence: NDArray[np.float32],
    new: NDArray[np.float32],
    next_gap: NDArray[np.float32],
) -> None:
    for lane in range(len(contexts)):
        context = contexts[lane]
        for note in range(len(pitches) - 1):
            at = (note, lane)
            describe(context, pitches[at], times[at], tokens[at], profile[at], evidence[at])
            copy(context.leanings, leanings[at])
            new[at] = newness(context)
            blur, place = gap_blur(context), gap_place(context, times[note + 1, lane])
            for gap_class in range(RATIOS):
                next_gap[note, lane, gap_class] = gap_share(blur, place, gap_class)
