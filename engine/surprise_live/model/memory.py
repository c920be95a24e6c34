"""Short-term memory: where has the present ending been heard before, and what came next?

For each lag back into the last `SPAN` notes we keep the length of the run that matches the present
ending, in several senses of "match". Each run then votes for the pitch that continued it.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel

SPAN = 256
LONGEST_RUN = 32

# The senses of "match". The first two predict the same pitch again, the rest the same interval.
PITCH, PITCH_AND_RHYTHM, INTERVAL, NEAR_INTERVAL, RHYTHM = range(5)
SENSES = 5

# The rows of evidence about each candidate pitch.
LONGEST, RECENCY, VOTES = 0, SENSES, 2 * SENSES  # One row for each sense.
LIKENESS = 3 * SENSES  # Short and long.
NEIGHBOUR = LIKENESS + 2
PITCH_COUNT = NEIGHBOUR + 1  # Fast, middling and slow.
CLASS_COUNT = PITCH_COUNT + 3  # The same three.
EVIDENCE = CLASS_COUNT + 3

_RHYTHM_TOLERANCE = 0.3  # Octaves of gap: wider than human jitter, narrower than a dot.
_LIKENESS_DECAY = (0.75, 0.93)
_COUNT_DECAY = (0.7, 0.93, 0.985)
_RUN_WEIGHT = (np.log1p(np.arange(LONGEST_RUN + 1)) / 2).astype(np.float32)
_LAG_WEIGHT = (1 - np.log1p(np.arange(SPAN)) / math.log(2 * SPAN)).astype(np.float32)

MEMORY = np.dtype(
    [
        ("heard", np.int32),  # How many of the places below hold a note.
        ("pitches", np.int32, SPAN),  # Newest first, so an index is a lag.
        ("intervals", np.int32, SPAN),
        ("log_gaps", np.float32, SPAN),
        ("runs", np.int32, (SENSES, SPAN)),
        ("likeness", np.float32, (2, SPAN)),  # Like a run, but it survives a changed note.
        ("pitch_counts", np.float32, (3, PITCHES)),
        ("class_counts", np.float32, (3, 12)),
    ],
    align=True,
)
Memory = Any  # One record of MEMORY; its fields read as attributes inside a kernel.


@kernel
def remember(memory: Memory, pitch: int, log_gap: float) -> None:
    """Add a note. `log_gap` is log2 of the seconds since the one before."""
    pitches, intervals, log_gaps = memory.pitches, memory.intervals, memory.log_gaps
    interval = pitch - pitches[0] if memory.heard else 0
    memory.heard = min(memory.heard + 1, SPAN)
    for lag in range(SPAN - 1, 0, -1):
        pitches[lag] = pitches[lag - 1]
        intervals[lag] = intervals[lag - 1]
        log_gaps[lag] = log_gaps[lag - 1]
    pitches[0], intervals[0], log_gaps[0] = pitch, interval, log_gap

    runs, likeness = memory.runs, memory.likeness
    oldest = memory.heard - 1  # It has no interval or gap to compare.
    for lag in range(1, memory.heard):
        same_pitch = pitches[lag] == pitch
        same_rhythm = (lag < oldest) & (abs(log_gaps[lag] - log_gap) < _RHYTHM_TOLERANCE)
        miss = abs(intervals[lag] - interval) if lag < oldest else PITCHES
        runs[PITCH, lag] = _extend(runs[PITCH, lag], same_pitch)
        runs[PITCH_AND_RHYTHM, lag] = _extend(runs[PITCH_AND_RHYTHM, lag], same_pitch & same_rhythm)
        runs[INTERVAL, lag] = _extend(runs[INTERVAL, lag], miss == 0)
        runs[NEAR_INTERVAL, lag] = _extend(runs[NEAR_INTERVAL, lag], miss <= 1)
        runs[RHYTHM, lag] = _extend(runs[RHYTHM, lag], same_rhythm)
        alike = np.float32(0.7 * same_pitch + 0.3 * same_rhythm)
        likeness[0, lag] += np.float32(1 - _LIKENESS_DECAY[0]) * (alike - likeness[0, lag])
        likeness[1, lag] += np.float32(1 - _LIKENESS_DECAY[1]) * (alike - likeness[1, lag])

    for speed in range(3):
        _count(memory.pitch_counts[speed], pitch, _COUNT_DECAY[speed])
        _count(memory.class_counts[speed], pitch % 12, _COUNT_DECAY[speed])


@kernel
def recall(memory: Memory, evidence: NDArray[np.float32]) -> None:
    """Fill `evidence`, of shape (EVIDENCE, 128), with what memory says of each next pitch."""
    for row in range(PITCH_COUNT):
        for pitch in range(PITCHES):
            evidence[row, pitch] = 0

    for lag in range(memory.heard - 1, 0, -1):  # Oldest first, so the most recent is written last.
        repeated = memory.pitches[lag - 1]
        transposed = memory.pitches[0] + memory.intervals[lag - 1]
        for sense in range(SENSES):
            run = memory.runs[sense, lag]
            pitch = repeated if sense <= PITCH_AND_RHYTHM else transposed
            if run and 0 <= pitch < PITCHES:
                longest = evidence[LONGEST + sense, pitch]
                evidence[LONGEST + sense, pitch] = max(longest, _RUN_WEIGHT[run])
                evidence[RECENCY + sense, pitch] = _LAG_WEIGHT[lag]
                evidence[VOTES + sense, pitch] += _LAG_WEIGHT[lag] * _RUN_WEIGHT[run]
        for reach in range(2):
            best = evidence[LIKENESS + reach, repeated]
            evidence[LIKENESS + reach, repeated] = max(best, 2 * memory.likeness[reach, lag])

    # A sequence that stays in its scale may continue a semitone away from the exact interval.
    near = evidence[LONGEST + NEAR_INTERVAL]
    for pitch in range(1, PITCHES - 1):
        evidence[NEIGHBOUR, pitch] = max(near[pitch - 1], near[pitch + 1])
    for sense in range(SENSES):
        for pitch in range(PITCHES):
            evidence[VOTES + sense, pitch] = compress(evidence[VOTES + sense, pitch])
    for speed in range(3):
        for pitch in range(PITCHES):
            evidence[PITCH_COUNT + speed, pitch] = compress(memory.pitch_counts[speed, pitch])
        classes = evidence[CLASS_COUNT + speed]
        for pitch in range(12):
            classes[pitch] = compress(memory.class_counts[speed, pitch])
        for pitch in range(12, PITCHES):
            classes[pitch] = classes[pitch - 12]


@kernel
def best_lag(memory: Memory, sense: int) -> int:
    """The lag of the longest run, the most recent among equals, or 0 when nothing matches."""
    best = 0
    for lag in range(1, memory.heard):
        best = max(best, memory.runs[sense, lag] * SPAN + SPAN - lag)
    return SPAN - best % SPAN if best >= SPAN else 0


@kernel
def _extend(run: int, matches: bool) -> int:
    return min(run + 1, LONGEST_RUN) if matches else 0


@kernel
def _count(counts: NDArray[np.float32], index: int, decay: float) -> None:
    for other in range(len(counts)):
        # Stop at zero before reaching denormal numbers, which are slow.
        counts[other] = counts[other] * np.float32(decay) if counts[other] > 1e-6 else 0
    counts[index] += 1


@kernel
def compress(count: np.float32) -> np.float32:
    """Shaped like log(1 + count) over the range that matters, and it vectorises."""
    root = np.sqrt(count)
    return np.float32(np.float32(2) * root / (np.float32(2) + root))
