"""What the network is told about each key. The same kernels serve training and playing.

Pitch classes are counted from an *anchor*, which follows the music's centre on the circle of
fifths, so that what is learned in one key holds in all twelve.
"""

import math

import numpy as np

from surprise_live.jit import kernel
from surprise_live.model.harmony import memory as recall
from surprise_live.model.harmony.memory import JOINS, KEYS, LOWEST, SENSES, STARTS
from surprise_live.model.harmony.sets import SHAPE_OF, SHAPES, transpose
from surprise_live.model.kernels import Floats, copy
from surprise_live.model.memory import compress
from surprise_live.model.network import add_scaled
from surprise_live.model.records import Record, Records

REACH = 30  # Semitones. Wider intervals count as this one.
INTERVALS = 2 * REACH + 1
REFERENCES = 3  # Keys from which the next key's interval is measured.
_GAPS, _RATIOS, _PLACES = 32, 25, 8

# A key's tokens, in the order that `_name_tokens` gives them.
_TOKEN_SIZES = (KEYS,) * 3 + (INTERVALS,) * 4 + (12,) * 4 + (_GAPS, _GAPS, _RATIOS, _PLACES, SHAPES)
_TOKEN_STARTS = np.cumsum((0, *_TOKEN_SIZES))
TOKENS, VOCABULARY = len(_TOKEN_SIZES), sum(_TOKEN_SIZES)

# The rows of evidence about a pitch class.
_IN_CHORD, _HELD, _PEDALLED, _BASS, _COUNTS, _VOTED = 0, 2, 3, 4, 5, 8
CLASS_ROWS = _VOTED + 2 * SENSES  # Votes for the next chord, then for this one.

# The rows of evidence about a key. The first `COMMON_ROWS` serve both questions.
_KEY_IN_CHORD, _KEY_NEAR_CHORD, _KEY_HELD, _KEY_LET_GO, _KEY_NEAR_LET_GO = 0, 4, 6, 7, 8
_KEY_OCTAVE, _KEY_ABOVE, _KEY_COUNTS, _KEY_REGISTER, _KEY_CLASS = 9, 10, 11, 14, 15
COMMON_ROWS = _KEY_CLASS + _VOTED
_VOTED_CLASS, _NEAR_VOTE = recall.KEY_ROWS, recall.KEY_ROWS + 2
OWN_ROWS = _NEAR_VOTE + 1

_REGISTERS = KEYS // 8
PROFILE = 12 * CLASS_ROWS + 2 * _REGISTERS + 2 * SENSES + 4

_COUNT_DECAY = np.array([0.75, 0.94, 0.99], np.float32)  # At each chord.
_ANCHOR_SECONDS = 8.0
_ANCHOR_SLACK = 1.1  # Fifths that the centre may stray before the anchor follows.
_FIFTHS = np.exp(2j * np.pi * (np.arange(12) * 7 % 12) / 12)
_PEDAL_SECONDS = 2.0

# Weights by distance in semitones.
_A_STEP = np.array([0, 1, 1], np.float32)
_AN_OCTAVE = np.array([0] * 12 + [1], np.float32)
_NEARBY = np.array([0] + [0.25] * 4, np.float32)

# Kernels that Python calls take an array of one: a bare record costs microseconds to pass.
HEARING = np.dtype(
    [
        ("memory", recall.MEMORY),
        ("key", "i8"),  # The latest.
        ("time", "f8"),
        ("chord_time", "f8"),
        ("place", "i8"),  # Of the latest key in its chord.
        ("loudness", "f8"),  # A running mean of velocity.
        ("centre", "c16"),  # A fading sum of the classes heard, round the circle of fifths.
        ("anchor", "i8"),
        ("anchor_before", "i8"),  # Before the present chord.
        ("is_pedalled", "?"),
        ("held", "f4", KEYS),
        ("let_go", "f4", KEYS),  # Lately: it fades at each chord.
        ("pedalled", "f4", 12),
        ("key_counts", "f4", (3, KEYS)),
        ("class_counts", "f4", (3, 12)),
        # What `hear` leaves for the network.
        ("tokens", "i8", TOKENS),
        ("profile", "f4", PROFILE),
        ("references", "i8", (2, REFERENCES)),  # By question.
        ("class_evidence", "f4", (CLASS_ROWS, 12)),  # From C.
        ("common_evidence", "f4", (COMMON_ROWS, KEYS)),
        ("own_evidence", "f4", (2, OWN_ROWS, KEYS)),  # By question.
        # What `describe_next_chord` leaves. Classes and sets count from the anchor.
        ("degree_evidence", "f4", (12, CLASS_ROWS)),
        ("recalled_sets", "i8", recall.RECALLED_SETS),
        ("set_evidence", "f4", (recall.RECALLED_SETS, recall.SET_ROWS)),
    ],
    align=True,
)


@kernel
def key_of(pitch: int) -> int:
    """A pitch beyond the piano is heard in the nearest octave that the piano has."""
    key = pitch - LOWEST
    return key % 12 if key < 0 else key if key < KEYS else KEYS - 12 + (key - KEYS) % 12


@kernel
def hear(hearings: Records, pitch: int, time: float, velocity: int, joins: bool) -> None:
    """Take a key going down, and leave its description in `hearings[0]`."""
    hearing: Record = hearings[0]
    memory, key = hearing.memory, key_of(pitch)
    is_first = memory.heard == 0
    if is_first:
        hearing.key, hearing.loudness = key, velocity
    anchor = hearing.anchor
    if is_first or not joins:
        _open_chord(hearing, 1.0 if is_first else time - hearing.chord_time)
        hearing.chord_time = time
    else:
        hearing.place += 1

    pitch_class = pitch % 12
    if not memory.sets[memory.now] >> pitch_class & 1:
        _count_class(hearing, pitch_class)
    if not recall.has_key(memory, 0, key):
        for speed in range(3):
            hearing.key_counts[speed, key] += 1
        recall.remember(memory, key)
    hearing.held[key] = 1

    gap = -1.0 if is_first else max(time - hearing.time, 0.0)
    _name_tokens(hearing, key, gap, 0 if is_first else hearing.anchor - anchor)
    hearing.key, hearing.time = key, time
    _weigh_classes(hearing)
    _weigh_keys(hearing)
    _choose_references(hearing)
    _fill_profile(hearing, (velocity - hearing.loudness) / 16)
    hearing.loudness += (velocity - hearing.loudness) / 8


@kernel
def release(hearings: Records, pitch: int) -> None:
    """Take a key coming up. The network learns of it with the next key that goes down."""
    hearing: Record = hearings[0]
    key = key_of(pitch)
    if hearing.held[key]:
        hearing.held[key], hearing.let_go[key] = 0, 1
        if hearing.is_pedalled:
            hearing.pedalled[pitch % 12] = 1


@kernel
def pedal(hearings: Records, down: bool) -> None:
    hearing: Record = hearings[0]
    hearing.is_pedalled = down
    if not down:
        hearing.pedalled[:] = 0


@kernel
def describe_next_chord(hearings: Records) -> None:
    """Gather the evidence about the next chord, taking the present one as complete."""
    hearing: Record = hearings[0]
    for degree in range(12):
        pitch_class = (degree + hearing.anchor) % 12
        for row in range(CLASS_ROWS):
            hearing.degree_evidence[degree, row] = hearing.class_evidence[row, pitch_class]
    sets = hearing.recalled_sets
    recall.recall_sets(hearing.memory, sets, hearing.set_evidence)
    for slot in range(len(sets)):
        sets[slot] = transpose(sets[slot], -hearing.anchor)


@kernel
def _open_chord(hearing: Record, gap: float) -> None:
    gap = min(max(gap, 0.01), 30.0)
    recall.open_chord(hearing.memory, math.log2(gap))
    hearing.place, hearing.anchor_before = 0, hearing.anchor
    hearing.centre *= math.exp(-min(gap, 0.7) / _ANCHOR_SECONDS)
    _fade(hearing.pedalled[:], np.float32(math.exp(-gap / _PEDAL_SECONDS)))
    _fade(hearing.let_go[:], np.float32(0.5))
    for speed in range(3):
        _fade(hearing.key_counts[speed], _COUNT_DECAY[speed])
        _fade(hearing.class_counts[speed], _COUNT_DECAY[speed])


@kernel
def _count_class(hearing: Record, pitch_class: int) -> None:
    """Count a class once a chord, and move the anchor in a way that no order of keys changes."""
    for speed in range(3):
        hearing.class_counts[speed, pitch_class] += 1
    hearing.centre += _FIFTHS[pitch_class]
    hearing.anchor = hearing.anchor_before
    is_first = hearing.memory.heard == 1
    if abs(hearing.centre) < 1e-6:  # A tritone, say, has no centre.
        if is_first:
            hearing.anchor = pitch_class
        return
    # The small offset keeps symmetrical chords from falling on a tie.
    fifths = math.atan2(hearing.centre.imag, hearing.centre.real) * 6 / math.pi + 0.03
    if is_first or abs((fifths - hearing.anchor * 7 + 6) % 12 - 6) > _ANCHOR_SLACK:
        hearing.anchor = round(fifths) * 7 % 12


@kernel
def _name_tokens(hearing: Record, key: int, gap: float, anchor_shift: int) -> None:
    memory, anchor = hearing.memory, hearing.anchor - LOWEST
    now = memory.now
    before = now + (memory.heard > 1)
    low, top = memory.lows[now], memory.tops[now]
    nearest = 2 * KEYS
    for other in memory.keys[:, before]:
        if other >= 0 and abs(key - other - 0.1) < abs(nearest - 0.1):
            nearest = key - other
    ratio = round(4 * (memory.log_gaps[now] - memory.log_gaps[before])) + _RATIOS // 2
    tokens = (
        key,
        np.int64(low),
        np.int64(top),
        interval_place(key - hearing.key),
        interval_place(nearest),
        interval_place(low - memory.lows[before]),
        interval_place(top - memory.tops[before]),
        (key - anchor) % 12,
        (low - anchor) % 12,
        (top - anchor) % 12,
        anchor_shift % 12,
        0 if gap < 0 else 1 if gap < 1e-4 else _gap_place(math.log2(gap)),
        0 if memory.heard == 1 else _gap_place(memory.log_gaps[now]),
        min(max(ratio, 0), _RATIOS - 1),
        min(hearing.place, _PLACES - 1),
        np.int64(SHAPE_OF[memory.sets[now]]),
    )
    for index in range(TOKENS):
        hearing.tokens[index] = _TOKEN_STARTS[index] + tokens[index]


@kernel
def _weigh_classes(hearing: Record) -> None:
    memory, rows = hearing.memory, hearing.class_evidence
    rows[:] = 0
    for pitch_class in range(12):
        for lag in range(min(2, memory.heard)):
            rows[_IN_CHORD + lag, pitch_class] = memory.sets[memory.now + lag] >> pitch_class & 1
        rows[_PEDALLED, pitch_class] = hearing.pedalled[pitch_class]
        for speed in range(3):
            count = hearing.class_counts[speed, pitch_class]
            rows[_COUNTS + speed, pitch_class] = compress(count)
    bass = hearing.key
    for key in range(KEYS):
        if hearing.held[key]:
            rows[_HELD, (key + LOWEST) % 12] = 1
            bass = min(bass, key)
    rows[_BASS, (bass + LOWEST) % 12] = 1
    for question in range(2):
        voted = rows[_VOTED + question * SENSES :][:SENSES]
        recall.recall_keys(memory, question, hearing.own_evidence[question], voted)


@kernel
def _weigh_keys(hearing: Record) -> None:
    memory, rows, classes = hearing.memory, hearing.common_evidence, hearing.class_evidence
    rows[:] = 0
    for lag in range(min(4, memory.heard)):
        for key in memory.keys[:, memory.now + lag]:
            if key >= 0:
                rows[_KEY_IN_CHORD + lag, key] = 1
    for lag in range(2):
        _spread(rows[_KEY_IN_CHORD + lag], rows[_KEY_NEAR_CHORD + lag], _A_STEP)
    _spread(rows[_KEY_IN_CHORD], rows[_KEY_OCTAVE], _AN_OCTAVE)
    copy(hearing.held[:], rows[_KEY_HELD])
    copy(hearing.let_go[:], rows[_KEY_LET_GO])
    _spread(rows[_KEY_LET_GO], rows[_KEY_NEAR_LET_GO], _A_STEP)
    rows[_KEY_ABOVE, hearing.key + 1 :] = 1
    for speed in range(3):
        counts, row = hearing.key_counts[speed], rows[_KEY_COUNTS + speed]
        for key in range(KEYS):
            row[key] = compress(counts[key])
    _spread(rows[_KEY_COUNTS + 1], rows[_KEY_REGISTER], _NEARBY)
    for kind in range(_VOTED):
        _tile(classes[kind], rows[_KEY_CLASS + kind])

    for question in range(2):
        own, voted = hearing.own_evidence[question], classes[_VOTED + question * SENSES :]
        _tile(voted[recall.SAME_PASSAGE], own[_VOTED_CLASS])
        _tile(voted[recall.SAME_CLASSES], own[_VOTED_CLASS + 1])
        # A figure that stays in its scale may land a step from its exact transposition.
        _spread(own[recall.VOTES + recall.SAME_FIGURE], own[_NEAR_VOTE], _A_STEP)


@kernel
def _choose_references(hearing: Record) -> None:
    memory, references = hearing.memory, hearing.references
    before = memory.now + (memory.heard > 1)
    next_voice = memory.tops[before]  # The last chord's nearest key that is clear above this one.
    for key in memory.keys[:, before]:
        if hearing.key + 2 < key < next_voice:
            next_voice = key
    references[:, 0] = hearing.key
    references[STARTS, 1], references[STARTS, 2] = memory.lows[memory.now], memory.tops[memory.now]
    references[JOINS, 1], references[JOINS, 2] = next_voice, memory.tops[before]


@kernel
def _fill_profile(hearing: Record, accent: float) -> None:
    profile, memory = hearing.profile, hearing.memory
    profile[:] = 0
    for degree in range(12):
        pitch_class = (degree + hearing.anchor) % 12
        for row in range(CLASS_ROWS):
            profile[12 * row + degree] = hearing.class_evidence[row, pitch_class]
    registers = profile[12 * CLASS_ROWS :]
    for key in range(KEYS):
        registers[key // 8] += hearing.held[key] / 2
        registers[_REGISTERS + key // 8] += hearing.let_go[key] / 2
    rest = registers[2 * _REGISTERS :]
    for question in range(2):
        for sense in range(SENSES):
            rest[question * SENSES + sense] = 2 * memory.confidence[question, sense]
    rest[-4], rest[-3] = hearing.is_pedalled, min(max(accent, -2.0), 2.0)
    rest[-2], rest[-1] = 4 / (3 + memory.heard), 40 / (39 + memory.heard)


@kernel
def interval_place(semitones: int) -> int:
    """From 0 to INTERVALS - 1."""
    return min(max(semitones, -REACH), REACH) + REACH


@kernel
def _gap_place(log_gap: float) -> int:
    """Three places to each doubling, from 4 ms to 3 s."""
    return min(max(round(3 * log_gap) + 26, 2), _GAPS - 1)


@kernel
def _spread(source: Floats, target: Floats, weights: Floats) -> None:
    """Add each key's value to the keys either side of it, with a weight for each distance."""
    for distance, weight in enumerate(weights):
        if weight:
            add_scaled(source[distance:], weight, target[: KEYS - distance])
            add_scaled(source, weight, target[distance:])


@kernel
def _tile(classes: Floats, keys: Floats) -> None:
    for key in range(KEYS):
        keys[key] = classes[(key + LOWEST) % 12]


@kernel
def _fade(values: Floats, factor: np.float32) -> None:
    for index in range(len(values)):  # Stop at zero before reaching denormals, which are slow.
        values[index] = values[index] * factor if values[index] > 1e-4 else 0
