"""Short-term memory: where has the present ending been heard before, and what came next?

For each lag back we keep the length of the run that matches the present ending, in several senses
of "match". Each run then votes for the pitch that continued it. Beyond the last `RECENT` notes only
long, exact runs vote: short ones there are mostly chance, and would take most of the time.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel

RECENT = 256
SPAN = 2048  # The most notes that it can hold, the recent ones included.
LONGEST_RUN = 32
_SHORTEST_DISTANT_RUN = 4
_STRETCH = 64  # Distant lags that are searched at once. Most stretches have no vote.

# The senses of "match". The first two predict the same pitch again, the rest the same interval.
PITCH, PITCH_AND_RHYTHM, INTERVAL, NEAR_INTERVAL, RHYTHM = range(5)
SENSES = 5
_EXACT_SENSES = 3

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
_LAG_WEIGHT = (1 - np.log(np.minimum(np.arange(SPAN) + 1, RECENT)) / math.log(2 * RECENT)).astype(
    np.float32
)
_LAG_WEIGHT[RECENT:] *= np.sqrt(RECENT / np.arange(RECENT, SPAN))

MEMORY = np.dtype(
    [
        ("distant", np.int32),  # How many notes to keep beyond the recent ones.
        ("heard", np.int32),  # How many of the places below hold a note.
        ("pitches", np.int8, SPAN),  # Newest first, so an index is a lag.
        ("intervals", np.int8, SPAN),
        ("log_gaps", np.float32, SPAN),
        ("runs", np.int8, (SENSES, SPAN)),
        ("likeness", np.float32, (2, RECENT)),  # Like a run, but it survives a changed note.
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
    memory.heard = min(memory.heard + 1, RECENT + memory.distant)
    _push(pitches[: memory.heard], pitch)
    _push(intervals[: memory.heard], interval)
    _push(log_gaps[: memory.heard], log_gap)

    # Each loop is kept short and counts from zero, which lets it vectorise.
    runs, heard = memory.runs, memory.heard
    oldest = heard - 1  # It has no interval or gap to compare.
    _match(pitches[1:heard], pitches[0], 0, runs[PITCH, 1:])
    _match(intervals[1:oldest], intervals[0], 0, runs[INTERVAL, 1:])
    _match(intervals[1 : min(oldest, RECENT)], intervals[0], 1, runs[NEAR_INTERVAL, 1:])
    _match_rhythm(memory, log_gap)
    runs[INTERVAL:, oldest] = runs[PITCH_AND_RHYTHM, oldest] = 0
    for reach in range(2):
        likeness, rate = memory.likeness[reach, 1:], np.float32(1 - _LIKENESS_DECAY[reach])
        by_pitch, by_rhythm = runs[PITCH, 1:], runs[RHYTHM, 1:]
        for place in range(min(heard, RECENT) - 1):
            alike = np.float32(0.7 * (by_pitch[place] > 0) + 0.3 * (by_rhythm[place] > 0))
            likeness[place] += rate * (alike - likeness[place])

    for speed in range(3):
        _count(memory.pitch_counts[speed], pitch, _COUNT_DECAY[speed])
        _count(memory.class_counts[speed], pitch % 12, _COUNT_DECAY[speed])


@kernel
def recall(memory: Memory, evidence: NDArray[np.float32]) -> None:
    """Fill `evidence`, of shape (EVIDENCE, 128), with what memory says of each next pitch."""
    for row in range(PITCH_COUNT):
        for pitch in range(PITCHES):
            evidence[row, pitch] = 0

    # Oldest first, so that the most recent is written last.
    for sense in range(_EXACT_SENSES):
        for start in range(memory.heard // _STRETCH * _STRETCH, RECENT - 1, -_STRETCH):
            runs = memory.runs[sense, start : start + _STRETCH]
            if _longest(runs) >= _SHORTEST_DISTANT_RUN:
                for place in range(len(runs) - 1, -1, -1):
                    if runs[place] >= _SHORTEST_DISTANT_RUN:
                        _vote(memory, sense, start + place, evidence)
    for lag in range(min(memory.heard, RECENT) - 1, 0, -1):
        for sense in range(SENSES):
            if memory.runs[sense, lag]:
                _vote(memory, sense, lag, evidence)
        repeated = memory.pitches[lag - 1]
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
    runs = memory.runs[sense, : memory.heard if sense < _EXACT_SENSES else RECENT]
    longest, lag = _longest(runs), 0
    if longest < _SHORTEST_DISTANT_RUN:
        longest = _longest(runs[:RECENT])
    while runs[lag] != longest:
        lag += 1
    return lag


@kernel
def _match(past: NDArray[np.int8], present: np.int8, within: int, runs: NDArray[np.int8]) -> None:
    for place in range(len(past)):
        miss = np.int16(np.int16(past[place]) - np.int16(present))
        runs[place] = _extend(runs[place], bool(abs(miss) <= np.int16(within)))


@kernel
def _match_rhythm(memory: Memory, log_gap: float) -> None:
    past, by_pitch = memory.log_gaps[1 : memory.heard], memory.runs[PITCH, 1:]
    by_rhythm, by_both = memory.runs[RHYTHM, 1:], memory.runs[PITCH_AND_RHYTHM, 1:]
    for place in range(len(past)):
        is_alike = abs(past[place] - np.float32(log_gap)) < np.float32(_RHYTHM_TOLERANCE)
        by_rhythm[place] = _extend(by_rhythm[place], is_alike)
    for place in range(len(past)):
        by_both[place] = min(by_pitch[place], by_rhythm[place])


@kernel
def _vote(memory: Memory, sense: int, lag: int, evidence: NDArray[np.float32]) -> None:
    if sense <= PITCH_AND_RHYTHM:
        pitch = np.int64(memory.pitches[lag - 1])
    else:
        pitch = np.int64(memory.pitches[0]) + memory.intervals[lag - 1]
    if 0 <= pitch < PITCHES:
        weight = _RUN_WEIGHT[memory.runs[sense, lag]]
        evidence[LONGEST + sense, pitch] = max(evidence[LONGEST + sense, pitch], weight)
        evidence[RECENCY + sense, pitch] = _LAG_WEIGHT[lag]
        evidence[VOTES + sense, pitch] += _LAG_WEIGHT[lag] * weight


@kernel
def _push(values: NDArray[Any], newest: float) -> None:
    for lag in range(len(values) - 1, 0, -1):
        values[lag] = values[lag - 1]
    values[0] = newest


@kernel
def _longest(runs: NDArray[np.int8]) -> np.int8:
    longest = np.int8(0)
    for lag in range(len(runs)):
        longest = max(longest, runs[lag])
    return longest


@kernel
def _extend(run: np.int8, matches: bool) -> np.int8:
    return min(np.int8(run + 1), np.int8(LONGEST_RUN)) if matches else np.int8(0)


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
