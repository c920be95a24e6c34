"""What the network is told about a note. Training and playing both call `describe`.

Every feature is known at key-down and is relative to the notes before it, so a melody scores the
same in any key. Changing one changes the meaning of saved weights: it needs a new format version.
"""

import math
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel
from surprise_live.model.memory import (
    CLASS_COUNT,
    INTERVAL,
    LONGEST_RUN,
    MEMORY,
    PITCH,
    PITCH_COUNT,
    RHYTHM,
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
_SHORTEST_GAP = 0.02
_TYPICAL_LOG_GAP = math.log2(0.35)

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
    ],
    align=True,
)
Context = Any  # One record of CONTEXT, all zeros before the first note.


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

    if memory.heard:
        log_gap = _log_gap(context, time)
        tokens[0] = interval_class(pitch - memory.pitches[0])
        tokens[1] = interval_class(pitch - context.first_pitch)
        tokens[2] = (pitch - context.first_pitch) % 12
        tokens[3] = _ratio_class(log_gap - _TYPICAL_LOG_GAP)
        if memory.heard > 1:
            tokens[4] = gap_class(context, time)
            tokens[5] = _ratio_class(log_gap - context.mean_log_gap)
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
        tokens[8] = _ratio_class(memory.log_gaps[lag - 1] - log_gap)
    lag = best_lag(memory, INTERVAL)
    if lag:
        tokens[9] = interval_class(memory.intervals[lag - 1])
        tokens[10] = memory.runs[INTERVAL, lag]
    lag = best_lag(memory, RHYTHM)
    if lag:
        tokens[11] = _ratio_class(memory.log_gaps[lag - 1] - log_gap)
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
def gap_class(context: Context, time: float) -> int:
    """The class of the gap from the last note to `time`: what the timing output predicts."""
    return _ratio_class(_log_gap(context, time) - context.memory.log_gaps[0])


def gap_seconds(context: Context) -> NDArray[np.float64]:
    """The gap at the middle of each class that `gap_class` gives."""
    octaves = (np.arange(RATIOS) - _WIDEST_RATIO) / _CLASSES_PER_OCTAVE
    return np.exp2(octaves + float(context["memory"]["log_gaps"][0]))


@kernel
def interval_class(semitones: int) -> int:
    return min(max(semitones, -WIDEST_INTERVAL), WIDEST_INTERVAL) + WIDEST_INTERVAL


@kernel
def _ratio_class(octaves: float) -> int:
    steps = math.floor(octaves * _CLASSES_PER_OCTAVE + 0.5)
    return min(max(steps, -_WIDEST_RATIO), _WIDEST_RATIO) + _WIDEST_RATIO


@kernel
def _log_gap(context: Context, time: float) -> float:
    return math.log2(max(time - context.time, _SHORTEST_GAP))
