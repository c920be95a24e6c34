"""Memory of the piece: where has the present passage been heard before, and what came next?

For each lag back into the last `SPAN` chords we keep a running score of how well the music then
matches the music now, in several senses of "match". Whole chords are compared, so the order of
their keys does not matter, and a match may slip by one chord, as it does when hands are loose.
The best lags vote for the rest of the present chord, and for the chord that follows it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from surprise_live.jit import kernel
from surprise_live.model.harmony.sets import SIZES, transpose
from surprise_live.model.kernels import Floats
from surprise_live.model.records import Record

LOWEST, KEYS = 21, 88  # A key is a piano's: its pitch less `LOWEST`.
SPAN = 1024
_DEPTH = 8  # Keys remembered of each chord.

# The two questions: which key starts the next chord, and which key joins this one?
STARTS, JOINS = range(2)

# The senses of "match". The last two hold in any transposition, and vote in the present one.
SAME_KEYS, SAME_PASSAGE, SAME_CLASSES, TRANSPOSED, SAME_FIGURE = range(5)
SENSES = 5
_GAIN = np.array([0.45, 0.1, 0.3, 0.25, 0.15], np.float32)  # The latest chord's part in a score.
_SLIP = np.array([0.5, 0.85, 0.5, 0.5, 0.6], np.float32)  # What a score keeps when it slips.
_SHARPNESS = np.array([7.0, 20.0, 8.0, 9.0, 20.0])  # How much more a better score's vote counts.

# The best lag in each band votes, so that the distant past does not outvote the recent.
_BANDS = np.array(
    [1, 2, 3, 4, 5, 6, 8, 10, 13, 17, 25, 33, 49, 65, 97, 145, 225, 353, 577, SPAN - 1]
)
_VOTERS = len(_BANDS) - 1
_FAINTEST_VOTE = 0.02

# The rows of evidence about a key: for each sense its share of the votes, its best voter's score,
# and its share as the very next key struck.
VOTES, BEST, NEXT_STRUCK = 0, SENSES, 2 * SENSES
KEY_ROWS = 3 * SENSES

# The rows of evidence about a set: votes and best scores likewise, then counts.
_RECENCY, _IS_PRESENT, _COUNT, _SHARE = 2 * SENSES, 2 * SENSES + 1, 2 * SENSES + 2, 2 * SENSES + 5
SET_ROWS = _SHARE + 3  # Counts and shares are of the set after the last 0, 1 and 2 sets.
RECALLED_SETS = 40
_COUNTED = 256  # Chords.

MEMORY = np.dtype(
    [
        ("heard", "i8"),  # Chords, up to SPAN - 1.
        # Chord `lag` is at `now + lag`. Each is written twice, SPAN apart, so no slice wraps.
        ("now", "i8"),
        ("keys", "i1", (_DEPTH, 2 * SPAN)),  # In the order struck, then -1.
        ("sizes", "i1", 2 * SPAN),
        ("lows", "i1", 2 * SPAN),
        ("tops", "i1", 2 * SPAN),
        ("sets", "i2", 2 * SPAN),
        ("sets_from_top", "i2", 2 * SPAN),
        ("log_gaps", "f4", 2 * SPAN),
        # By lag.
        ("shared_keys", "i1", SPAN),
        ("shared_classes", "i1", SPAN),
        ("carried", "f4", (SENSES, SPAN)),  # What the scores owe to the chords before this one.
        ("scores", "f4", (2, SENSES, SPAN)),  # From 0 to 1, by question.
        # By question and sense.
        ("confidence", "f4", (2, SENSES)),  # The best score.
        ("voters", "i8", (2, SENSES, _VOTERS)),  # Lags.
        ("votes", "f4", (2, SENSES, _VOTERS)),
    ],
    align=True,
)


@kernel
def open_chord(memory: Record, log_gap: float) -> None:
    """Start an empty chord. `log_gap` is log2 of the seconds since the last one started."""
    memory.heard = min(memory.heard + 1, SPAN - 1)
    memory.now = (memory.now - 1) % SPAN
    for place in (memory.now, memory.now + SPAN):
        memory.keys[:, place] = -1
        memory.sizes[place], memory.sets[place], memory.log_gaps[place] = 0, 0, log_gap
        memory.lows[place], memory.tops[place] = KEYS, 0
    memory.shared_keys[:] = 0
    memory.shared_classes[:] = 0
    for sense in range(SENSES):
        scores, carried = memory.scores[STARTS, sense], memory.carried[sense, 1:]
        nearer, same, further = scores, scores[1:], scores[2:]
        keep, slip = np.float32(1) - _GAIN[sense], _SLIP[sense]
        for lag in range(memory.heard - 1):
            score = keep * max(same[lag], slip * max(nearer[lag], further[lag]))
            carried[lag] = score if score > np.float32(1e-6) else np.float32(0)  # No denormals.


@kernel
def remember(memory: Record, key: int) -> None:
    """Add a key that the present chord does not have yet, and choose the lags that vote."""
    now, pitch_class = memory.now, (key + LOWEST) % 12
    size, classes = memory.sizes[now], memory.sets[now]
    shared_keys, shared_classes, sets = memory.shared_keys, memory.shared_classes, memory.sets[now:]
    if size < _DEPTH:
        for depth in range(_DEPTH):
            keys = memory.keys[depth, now:]
            for lag in range(memory.heard):
                shared_keys[lag] += keys[lag] == np.int8(key)
    if not classes >> pitch_class & 1:
        bit = np.int16(1 << pitch_class)
        for lag in range(memory.heard):
            shared_classes[lag] += (sets[lag] & bit) != 0

    for place in (now, now + SPAN):
        if size < _DEPTH:
            memory.keys[size, place], memory.sizes[place] = key, size + 1
        memory.lows[place] = min(memory.lows[place], key)
        memory.tops[place] = max(memory.tops[place], key)
        memory.sets[place] = classes | 1 << pitch_class
        memory.sets_from_top[place] = transpose(memory.sets[place], -memory.tops[place])
    _match(memory)
    for question in range(2):
        for sense in range(SENSES):
            _elect(memory, question, sense)


@kernel
def recall_keys(memory: Record, question: int, evidence: Floats, classes: Floats) -> None:
    """Fill `evidence` (KEY_ROWS, KEYS), and `classes` (SENSES, 12) with each class's votes."""
    evidence[:] = 0
    classes[:] = 0
    for sense in range(SENSES):
        for voter in range(_VOTERS):
            vote, lag = memory.votes[question, sense, voter], memory.voters[question, sense, voter]
            if vote == 0:
                continue
            place = memory.now + (lag if question == JOINS else lag - 1)
            shift, score = _shift(memory, question, sense, lag), memory.scores[question, sense, lag]
            is_next = True
            for depth in range(memory.sizes[place]):
                key = memory.keys[depth, place] + shift
                if 0 <= key < KEYS and not (question == JOINS and has_key(memory, 0, key)):
                    evidence[VOTES + sense, key] += vote
                    evidence[BEST + sense, key] = max(evidence[BEST + sense, key], score)
                    evidence[NEXT_STRUCK + sense, key] += vote * is_next
                    is_next = False
            voted = transpose(memory.sets[place], shift)
            for pitch_class in range(12):
                classes[sense, pitch_class] += vote * np.float32(voted >> pitch_class & 1)


@kernel
def recall_sets(memory: Record, sets: NDArray[np.int64], evidence: Floats) -> None:
    """The sets that the piece suggests for the next chord, and the evidence for each.

    `sets` is (RECALLED_SETS,), with 0 in unused places; `evidence` is (RECALLED_SETS, SET_ROWS).
    """
    sets[:] = 0
    evidence[:] = 0
    past = memory.sets[memory.now :]
    for sense in range(SENSES):
        for voter in range(_VOTERS):
            vote, lag = memory.votes[STARTS, sense, voter], memory.voters[STARTS, sense, voter]
            if vote == 0:
                continue
            slot = _slot(sets, transpose(past[lag - 1], _shift(memory, STARTS, sense, lag)))
            if slot >= 0:
                score = memory.scores[STARTS, sense, lag]
                evidence[slot, VOTES + sense] += vote
                evidence[slot, BEST + sense] = max(evidence[slot, BEST + sense], score)

    for lag in range(min(memory.heard, _COUNTED)):
        slot = _slot(sets, past[lag])
        if slot >= 0:
            row = evidence[slot]
            row[_RECENCY] = max(row[_RECENCY], 3 / (3 + lag))
            row[_IS_PRESENT] += lag == 0
            for order in range(min(3, memory.heard - lag)):
                if order and past[lag + order] != past[order - 1]:
                    break
                row[_COUNT + order] += 32 / (32 + lag)
    for order in range(3):
        total = 0.5
        for slot in range(RECALLED_SETS):
            total += evidence[slot, _COUNT + order]
        for slot in range(RECALLED_SETS):
            count = evidence[slot, _COUNT + order]
            evidence[slot, _SHARE + order] = math.sqrt(count / total)
            evidence[slot, _COUNT + order] = 2 * count / (count + 1.5)


@kernel
def has_key(memory: Record, lag: int, key: int) -> bool:
    found = False
    for depth in range(_DEPTH):
        found |= memory.keys[depth, memory.now + lag] == key
    return found


@kernel
def _match(memory: Record) -> None:
    """score = carried + gain * likeness, where likeness is of the present chord to an earlier one.

    For STARTS the present chord is taken as whole; for JOINS, as a part of the earlier one.
    """
    f = np.float32
    now, lags = memory.now, memory.heard
    sizes, log_gaps, sets = memory.sizes[now:], memory.log_gaps[now:], memory.sets[now:]
    tops, lows, from_top = memory.tops[now:], memory.lows[now:], memory.sets_from_top[now:]
    tops_before, lows_before = tops[1:], lows[1:]
    shared_keys, shared_classes = memory.shared_keys, memory.shared_classes
    whole, part = memory.scores[STARTS], memory.scores[JOINS]
    size, classes, class_count, log_gap = f(sizes[0]), sets[0], f(SIZES[sets[0]]), log_gaps[0]
    top_step, low_step = f(tops[0]) - f(tops[1]), f(lows[0]) - f(lows[1])
    shape = from_top[0]

    # One row to a loop, so that each vectorises.
    rhythm = part[SAME_FIGURE]
    for lag in range(lags):
        rhythm[lag] = max(f(0), f(1) - f(1.5) * abs(log_gaps[lag] - log_gap))
    for lag in range(lags):
        shared = f(shared_keys[lag])
        whole[SAME_KEYS, lag] = shared / (size + f(sizes[lag]) - shared)
    for lag in range(lags):
        part[SAME_KEYS, lag] = f(shared_keys[lag]) / size
    for scores in (whole, part):
        for lag in range(lags):
            scores[SAME_PASSAGE, lag] = f(0.75) * scores[SAME_KEYS, lag] + f(0.25) * rhythm[lag]
    for lag in range(lags):
        part[SAME_CLASSES, lag] = f(shared_classes[lag]) / class_count
    for lag in range(lags):
        partly = f(0.4) * part[SAME_CLASSES, lag] ** 2
        whole[SAME_CLASSES, lag] = f(1) if sets[lag] == classes else partly
    for lag in range(lags):
        same_step = f(f(tops[lag]) - f(tops_before[lag]) == top_step)
        same_shape = f(from_top[lag] == shape)
        whole[TRANSPOSED, lag] = same_step * (f(0.5) + f(0.4) * same_shape) + f(0.1) * same_shape
    for lag in range(lags):
        part[TRANSPOSED, lag] = f(0.5) * rhythm[lag]
    for lag in range(lags):
        near = max(f(0), f(1) - f(0.25) * abs(f(lows[lag]) - f(lows_before[lag]) - low_step))
        same_size = f(f(sizes[lag]) == size)
        whole[SAME_FIGURE, lag] = f(0.4) * (rhythm[lag] + near) + f(0.2) * same_size

    for sense in range(SENSES):
        carried, gain = memory.carried[sense], _GAIN[sense]
        as_whole, as_part = whole[sense], part[sense]
        for lag in range(lags):
            as_whole[lag] = carried[lag] + gain * as_whole[lag]
        for lag in range(lags):
            has_more = f(sizes[lag] > shared_keys[lag]) * f(sizes[lag] > 1)
            as_part[lag] = has_more * (carried[lag] + gain * as_part[lag])
        as_whole[0] = 0


@kernel
def _elect(memory: Record, question: int, sense: int) -> None:
    """Find the best lag of each band, the most recent among equals, and share out one vote."""
    scores = memory.scores[question, sense]
    voters, votes = memory.voters[question, sense], memory.votes[question, sense]
    confidence = np.float32(0)
    for voter in range(_VOTERS):
        band = scores[_BANDS[voter] : min(_BANDS[voter + 1], memory.heard)]
        best = np.int32(0)
        for place in range(len(band)):  # Score and place in one number, so that it vectorises.
            rank = np.int32(np.int32(band[place] * np.float32(4096)) * SPAN + SPAN - 1 - place)
            best = max(best, rank)
        voters[voter] = _BANDS[voter] + SPAN - 1 - best % SPAN
        votes[voter] = scores[voters[voter]] if best >= SPAN else 0
        confidence = max(confidence, votes[voter])
    memory.confidence[question, sense] = confidence

    total = 1e-9
    for voter in range(_VOTERS):
        # (1 + x / 8) ** 8 stands in for exp(x).
        vote = max(0.0, 1 + _SHARPNESS[sense] * (votes[voter] - confidence) / 8) ** 8
        votes[voter] = vote if votes[voter] > 0 and vote > _FAINTEST_VOTE else 0
        total += votes[voter]
    for voter in range(_VOTERS):
        votes[voter] /= total


@kernel
def _shift(memory: Record, question: int, sense: int, lag: int) -> int:
    """Semitones from the music at `lag` up to the present."""
    if sense == TRANSPOSED:
        whole = memory.now + (question == JOINS)  # The latest chord whose top is known.
        return int(memory.tops[whole] - memory.tops[whole + lag])
    if sense == SAME_FIGURE:
        return int(memory.lows[memory.now] - memory.lows[memory.now + lag])
    return 0


@kernel
def _slot(sets: NDArray[np.int64], classes: int) -> int:
    """Where `classes` is in `sets`, after adding it if it is new; -1 if there is no room."""
    for slot in range(len(sets)):
        if sets[slot] == classes or sets[slot] == 0:
            sets[slot] = classes
            return slot
    return -1
