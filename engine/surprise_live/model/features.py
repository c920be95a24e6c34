"""What the network is told about a note. Training and playing both call `describe`.

Every feature is known at key-down and is relative to the notes before it, so a melody scores the
same in any key. Changing one changes the meaning of saved weights: it needs a field of `Hearing`.
"""

import math
from itertools import accumulate
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel
from surprise_live.model.kernels import exp
from surprise_live.model.memory import (
    CLASS_COUNT,
    INTERVAL,
    LONGEST_RUN,
    MEMORY,
    PITCH,
    PITCH_COUNT,
    RECENT,
    RHYTHM,
    SPAN,
    best_lag,
    recall,
    remember,
)

WIDEST_INTERVAL = 31  # Wider leaps share the outermost class.
INTERVALS = 2 * WIDEST_INTERVAL + 1

# Gaps are classed by their ratio to another gap. Fifths of an octave put 4:3, 3:2, 2:1 and 3:1
# each near the middle of a class.
_CLASSES_PER_OCTAVE = 5
_WIDEST_RATIO = 5 * _CLASSES_PER_OCTAVE
RATIOS = 2 * _WIDEST_RATIO + 1
_MIDDLE_RATIOS = np.exp2((np.arange(RATIOS) - _WIDEST_RATIO) / _CLASSES_PER_OCTAVE)
_SHORTEST_GAP = 0.02
_TYPICAL_LOG_GAP = math.log2(0.35)
_NEWNESS_HALF_LIFE = 12  # Notes.
# How finely a gap is heard, as a standard deviation in classes: a share of its length, and a fixed
# error in seconds, which matters more the faster the notes come.
_LEAST_BLUR, _MOST_BLUR, _BLUR_SECONDS = 0.6, 2.0, 0.033

# Each token picks one embedding row from its own block. A block's last row means "unknown".
_BLOCKS = (
    INTERVALS,  # interval
    INTERVALS,  # distance from the first note
    12,  # the same, as a pitch class
    RATIOS,  # gap, against a typical one
    RATIOS,  # gap, against the previous gap
    RATIOS,  # gap, against the running mean
    INTERVALS,  # where the longest pitch match went next
    LONGEST_RUN + 1,  # its length
    RATIOS,  # the gap after it
    INTERVALS,  # where the longest interval match went next
    LONGEST_RUN + 1,  # its length
    RATIOS,  # the gap after the longest rhythm match
    LONGEST_RUN + 1,  # its length
)
_BLOCK_STARTS = tuple(accumulate((size + 1 for size in _BLOCKS), initial=0))
TOKENS = len(_BLOCKS)
VOCABULARY = _BLOCK_STARTS[-1]
# Two pitch-class profiles and two octaves of pitch counts, all seen from the present note.
PROFILE = 12 + 12 + 25

CONTEXT = np.dtype(
    [
        ("memory", MEMORY),
        ("time", np.float64),
        ("first_pitch", np.int32),
        ("mean_log_gap", np.float32),
        ("leanings", np.float32, TOKENS),  # Of each token towards the next row, or the one before.
        ("longest_gap", np.float64),
        ("is_smooth", np.bool_),
    ],
    align=True,
)
Context = Any  # One record of CONTEXT. All zeros is a fresh one for `Hearing()`.


class Hearing(Struct, frozen=True, forbid_unknown_fields=True):
    """How a network's notes are described. Its file says; one from 0.1.0 has these defaults."""

    span: Annotated[int, Meta(ge=RECENT, le=SPAN)] = RECENT  # Notes in the short-term memory.
    longest_gap: Annotated[float, Meta(ge=0)] = 0  # Seconds that any longer rest is heard as, or 0.
    is_smooth: bool = False  # Whether a gap between two classes is partly in each.

    def fresh_contexts(self, count: int) -> NDArray[np.void]:
        contexts = np.zeros(count, CONTEXT)
        contexts["memory"]["distant"] = self.span - RECENT
        contexts["longest_gap"], contexts["is_smooth"] = self.longest_gap, self.is_smooth
        return contexts


HEARING = Hearing(SPAN, longest_gap=6, is_smooth=True)  # What a new network is given.


@kernel
def describe(
    context: Context,
    pitch: int,
    time: float,
    tokens: NDArray[np.int64],
    profile: NDArray[np.float32],
    evidence: NDArray[np.float32],
) -> None:
    """Take a note into `context`, and write its features into the three arrays."""
    memory = context.memory
    for token in range(TOKENS):
        tokens[token] = _BLOCK_STARTS[token + 1] - _BLOCK_STARTS[token] - 1
        context.leanings[token] = 0

    if memory.heard:
        log_gap = _log_gap(context, time)
        tokens[0] = interval_class(pitch - memory.pitches[0])
        tokens[1] = interval_class(pitch - context.first_pitch)
        tokens[2] = (pitch - context.first_pitch) % 12
        _set_ratio(context, tokens, 3, log_gap - _TYPICAL_LOG_GAP)
        if memory.heard > 1:
            _set_ratio(context, tokens, 4, log_gap - memory.log_gaps[0])
            _set_ratio(context, tokens, 5, log_gap - context.mean_log_gap)
        context.mean_log_gap += (log_gap - context.mean_log_gap) / min(memory.heard, 12)
    else:
        log_gap = _TYPICAL_LOG_GAP
        context.first_pitch = pitch
    context.time = time
    remember(memory, pitch, log_gap)
    recall(memory, evidence)

    lag = best_lag(memory, PITCH)
    if lag:
        tokens[6] = interval_class(memory.intervals[lag - 1])
        tokens[7] = memory.runs[PITCH, lag]
        _set_ratio(context, tokens, 8, memory.log_gaps[lag - 1] - log_gap)
    lag = best_lag(memory, INTERVAL)
    if lag:
        tokens[9] = interval_class(memory.intervals[lag - 1])
        tokens[10] = memory.runs[INTERVAL, lag]
    lag = best_lag(memory, RHYTHM)
    if lag:
        _set_ratio(context, tokens, 11, memory.log_gaps[lag - 1] - log_gap)
        tokens[12] = memory.runs[RHYTHM, lag]
    for token in range(TOKENS):
        tokens[token] += _BLOCK_STARTS[token]

    for step in range(12):
        profile[step] = evidence[CLASS_COUNT + 1, (pitch + step) % 12]
        profile[12 + step] = evidence[CLASS_COUNT + 2, (pitch + step) % 12]
    for step in range(25):
        other = pitch + step - 12
        profile[24 + step] = evidence[PITCH_COUNT + 1, other] if 0 <= other < PITCHES else 0


@kernel
def newness(context: Context) -> float:
    """1 at the first note, falling to 0 as the piece and its style become known."""
    return float(0.5 ** ((context.memory.heard - 1) / _NEWNESS_HALF_LIFE))


@kernel
def gap_place(context: Context, time: float) -> float:
    """Where among the timing output's classes the gap up to `time` falls, from 0 to RATIOS - 1."""
    return _ratio_place(_log_gap(context, time) - context.memory.log_gaps[0])


@kernel
def gap_blur(context: Context) -> float:
    """How finely the next gap is heard: a standard deviation in classes, or 0 for sharp classes."""
    octaves = _BLUR_SECONDS / math.log(2) / 2.0 ** context.memory.log_gaps[0]
    blur = min(math.hypot(_LEAST_BLUR, octaves * _CLASSES_PER_OCTAVE), _MOST_BLUR)
    return blur if context.is_smooth else 0.0


@kernel
def gap_share(blur: float, place: float, gap_class: int) -> float:
    """How much of a class's probability goes to a gap at `place`. A class's shares sum to one."""
    if not blur:
        return 1.0 if math.floor(place + 0.5) == gap_class else 0.0
    return exp(-(((place - gap_class) / blur) ** 2) / 2) / (blur * math.sqrt(2 * math.pi))


@kernel
def gap_seconds(context: Context, seconds: NDArray[np.float64]) -> None:
    """The gap at the middle of each class of the timing output."""
    last_gap = 2.0 ** context.memory.log_gaps[0]
    for gap_class in range(RATIOS):
        seconds[gap_class] = last_gap * _MIDDLE_RATIOS[gap_class]


@kernel
def interval_class(semitones: int) -> int:
    return min(max(semitones, -WIDEST_INTERVAL), WIDEST_INTERVAL) + WIDEST_INTERVAL


@kernel
def _set_ratio(context: Context, tokens: NDArray[np.int64], token: int, octaves: float) -> None:
    place = _ratio_place(octaves)
    tokens[token] = math.floor(place + 0.5)
    if context.is_smooth:
        context.leanings[token] = place - tokens[token]


@kernel
def _ratio_place(octaves: float) -> float:
    return min(max(octaves * _CLASSES_PER_OCTAVE, -_WIDEST_RATIO), _WIDEST_RATIO) + _WIDEST_RATIO


@kernel
def _log_gap(context: Context, time: float) -> float:
    gap = max(time - context.time, _SHORTEST_GAP)
    return math.log2(min(gap, context.longest_gap) if context.longest_gap else gap)
