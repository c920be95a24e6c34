"""What the tracker remembers of the playing.

A key's *belief* is the probability that it was melody. Beliefs change while their chord is still
arriving, and then pass into the habits of the melody and of the accompaniment.
"""

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel
from surprise_live.model.records import Record

LONG_AGO = 60.0  # Seconds: the age of whatever has not happened yet.

# The latest stroke of one pitch. Its velocity is 0 until there has been one.
KEY = np.dtype(
    [
        ("onset", "f8"),
        ("followed", "f8"),  # When the next key went down.
        ("release", "f8"),  # Meaningless while `held`.
        ("belief", "f4"),
        ("velocity", "i2"),
        ("held", "?"),
        ("is_sustained", "?"),  # Held on purpose: it has outlasted a key that went down after it.
    ],
    align=True,
)

# A habit is a running mean and mean deviation. Each has a span, in keys.
MEAN, DEVIATION, COUNT = range(3)
TUNE_OF_LATE, TUNE, ACCOMPANYING_OF_LATE, ACCOMPANYING = range(4)
_SPANS = (4.0, 60.0, 12.0, 150.0)
HABITS = len(_SPANS)

_EXACTNESS_SPAN, _INSTANT = 40.0, 0.0002  # Keys, and seconds.
_LARGEST_CHORD = 24
_FADE = np.float32(0.99)  # Of the tallies, at each chord.
_MOMENTS = 2048

HISTORY = np.dtype(
    [
        ("keys", KEY, PITCHES),
        ("count", "i8"),
        ("start", "f8"),
        ("latest", "i8"),  # The pitch of the last key to go down.
        ("lifted", "i8"),  # And of the last to come up.
        ("gap", "f8"),  # Seconds between the last two keys.
        ("pedal", "?"),
        ("pedal_moved", "f8"),
        ("chord", "i8", _LARGEST_CHORD),
        ("chord_size", "i8"),
        ("chord_onsets", "f8", 3),  # Of this chord and the two before it.
        ("tops", "i8", 2),  # The highest pitches of those two.
        ("melody", "i8"),  # The pitch last called melody.
        ("chord_has_melody", "?"),
        ("lead", "f4", PITCHES),  # The chance that each was the last melody note before this chord.
        ("tuneful", "f4", 2),  # The share of chords with a melody note: of late, and for longer.
        ("exactness", "f8", 3),  # A habit: 1 for each key at the very instant of its chord.
        ("usual_pitch", "f8", (HABITS, 3)),
        ("usual_velocity", "f8", (HABITS, 3)),
        ("pitch_tally", "f4", (2, PITCHES)),  # Of melody, then of accompaniment.
        ("velocity_tally", "f4", (2, PITCHES)),
        # Memory of the piece, as a hash table. A moment is a pitch after two given `tops`.
        ("moment_hash", "u2", _MOMENTS),
        ("moment_belief", "u1", _MOMENTS),  # In 255ths, when last heard.
        ("moment_first", "u1", _MOMENTS),  # Seconds into the piece when first heard.
    ],
    align=True,
)


@kernel
def open_chord(history: Record, time: float) -> None:
    """Learn from the last chord, whose beliefs are now final, and start an empty one."""
    if not history.count:
        history.start, history.pedal_moved = time, time - LONG_AGO
        history.chord_onsets[:] = time - LONG_AGO
    melody, top = np.float32(0), 0
    for place in range(history.chord_size):
        melody += history.keys[history.chord[place]].belief
    for pitch in range(PITCHES):
        history.lead[pitch] *= max(1 - melody, 0)
    for role in range(2):
        for value in range(PITCHES):
            history.pitch_tally[role, value] *= _FADE
            history.velocity_tally[role, value] *= _FADE
    for place in range(history.chord_size):
        _learn(history, history.chord[place])
        top = max(top, history.chord[place])
    history.tuneful[0] += (melody - history.tuneful[0]) / 6
    history.tuneful[1] += (melody - history.tuneful[1]) / 40
    history.tops[0], history.tops[1] = top, history.tops[0]
    onsets = history.chord_onsets
    onsets[0], onsets[1], onsets[2] = time, onsets[0], onsets[1]
    history.chord_size, history.chord_has_melody = 0, False


@kernel
def remember(history: Record, pitch: int, time: float, velocity: int, belief: float) -> None:
    last, key = history.keys[history.latest], history.keys[pitch]
    history.gap, last.followed = age(last, time), time
    if history.chord_size:
        _form_habit(history.exactness, _EXACTNESS_SPAN, int(history.gap < _INSTANT), 1.0)
    key.onset, key.velocity, key.belief, key.held = time, velocity, belief, True
    key.is_sustained, history.latest = False, pitch
    history.count += 1
    if history.chord_size < _LARGEST_CHORD:
        history.chord[history.chord_size] = pitch
        history.chord_size += 1


@kernel
def revise_chord(history: Record, belief: float) -> None:
    """Scale the beliefs of the chord's keys so far to add up to `belief`."""
    total = 1e-9
    for place in range(history.chord_size):
        total += history.keys[history.chord[place]].belief
    for place in range(history.chord_size):
        key = history.keys[history.chord[place]]
        key.belief = min(key.belief * belief / total, 1)


@kernel
def release(history: Record, pitch: int, time: float) -> None:
    key = history.keys[pitch]
    key.held, key.is_sustained, key.release, history.lifted = False, False, time, pitch
    for other in range(PITCHES):
        if history.keys[other].held and history.keys[other].onset < key.onset:
            history.keys[other].is_sustained = True


@kernel
def moment(history: Record, pitch: int) -> tuple[int, int]:
    """Where the memory of the piece keeps this pitch at this point, and a hash that is never 0."""
    mixed = ((history.tops[1] * PITCHES + history.tops[0]) * PITCHES + pitch) * 2654435761
    return (mixed >> 21) % _MOMENTS, mixed & 0xFFFF | 1


@kernel
def age(key: Record, time: float) -> float:
    """Seconds since the key went down."""
    return since(key.onset, time) if key.velocity else LONG_AGO


@kernel
def rest(key: Record, time: float) -> float:
    """Seconds since the key came up."""
    if key.held:
        return 0.0
    return since(key.release, time) if key.velocity else LONG_AGO


@kernel
def since(then: float, now: float) -> float:
    return min(max(now - then, 0.0), LONG_AGO)


@kernel
def _learn(history: Record, pitch: int) -> None:
    key = history.keys[pitch]
    history.lead[pitch] += key.belief
    for role, share in enumerate((key.belief, np.float32(1) - key.belief)):
        history.pitch_tally[role, pitch] += share
        history.velocity_tally[role, key.velocity] += share
        for habit in (2 * role, 2 * role + 1):
            _form_habit(history.usual_pitch[habit], _SPANS[habit], pitch, share)
            _form_habit(history.usual_velocity[habit], _SPANS[habit], key.velocity, share)
    slot, hashed = moment(history, pitch)
    if history.moment_hash[slot] != hashed:
        history.moment_hash[slot] = hashed
        history.moment_first[slot] = since(history.start, key.onset)
    history.moment_belief[slot] = 255 * key.belief


@kernel
def _form_habit(habit: NDArray[np.float64], span: float, value: int, share: float) -> None:
    habit[COUNT] = min(habit[COUNT] + share, span)
    step = share / (habit[COUNT] + 1e-9)
    habit[MEAN] += (value - habit[MEAN]) * step
    habit[DEVIATION] += (abs(value - habit[MEAN]) - habit[DEVIATION]) * step
