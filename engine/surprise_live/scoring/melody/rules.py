"""When the network is asked, and what its answer means.

A single line never reaches the network: every note is melody until two keys make a chord. That
opening chord goes to its top note. The network then judges each key, until the chords stop.
"""

import numpy as np

from surprise_live.jit import kernel
from surprise_live.scoring.melody.evidence import CONTEXT, PAIR, gather
from surprise_live.scoring.melody.history import (
    CHORD_SECONDS,
    KEYS,
    Record,
    Records,
    age,
    form_habit,
    in_chord,
    is_within,
    release,
    remember,
    rest,
)
from surprise_live.scoring.melody.network import HIDDEN, LINK, PLACES, assume, weigh

ACCOMPANIMENT, MELODY, REPLACEMENT = range(3)
ONE_LINE, OPENING_CHORD, TWO_HANDS = range(3)

# Any of these ends two-handed playing. The first three count from the last chord.
MOST_DROPPED = 6
MOST_LONE_KEYS = 24
MOST_LONE_SECONDS = 8.0
REST_SECONDS = 1.5

_THRESHOLD = 0.3
_STEP, _THIRD, _CLEARANCE = 2, 4, 5  # Semitones.
_FASTEST_RUN = 0.008  # Seconds a note.

STATE = np.dtype(
    [
        ("texture", "i8"),
        ("melody_place", "i8"),  # Of the last note called melody; `KEYS` once it is forgotten.
        ("last_chord", "f8"),
        ("lone_keys", "i8"),
        ("dropped", "i8"),  # Lone keys passed over, with no other voice sustained meanwhile.
        ("usual_pitch", "f8", (3,)),
        ("usual_velocity", "f8", (3,)),
        ("beliefs", "f8", (PLACES,)),
        ("traces", "f4", (PLACES, LINK)),  # What the network made of each key at the time.
        ("pedal", "?"),
        # Working space, since a kernel cannot allocate.
        ("context", "f4", (CONTEXT,)),
        ("pairs", "f4", (PLACES, PAIR)),
        ("hidden", "f4", (HIDDEN,)),
        ("summary", "f4", (2 * LINK,)),
        ("link", "f4", (LINK,)),
    ],
    align=True,
)


@kernel
def key_down(
    states: Records, keys: Records, network: Records, pitch: int, time: float, velocity: int
) -> int:
    state: Record = states[0]
    release(keys, pitch, time, lifted=False)  # To be struck again, it must have come up.
    _follow_texture(state, keys, pitch, time)

    place = state.melody_place
    contested = state.texture != ONE_LINE and place < KEYS and in_chord(keys[place], time)
    if state.texture == TWO_HANDS:
        gather(state, keys, pitch, time, velocity)
        weigh(state, network)
        wins = state.beliefs[0] > (state.beliefs[place + 1] if contested else _THRESHOLD)
        wins |= not contested and not state.pedal and _stands_clear(keys, pitch)
    else:
        top: Record = keys[min(place, KEYS - 1)]
        wins = state.texture == ONE_LINE or pitch > top.pitch
        assume(state, wins)

    if not wins and state.lone_keys and not _is_sustaining(keys):
        state.dropped += 1
    if wins and contested:
        replaced: Record = keys[place]
        replaced.melody = False
    state.melody_place = 0 if wins else min(place + 1, KEYS)
    remember(keys, pitch, time, velocity, wins)
    form_habit(state.usual_pitch, pitch)
    form_habit(state.usual_velocity, velocity)
    return (REPLACEMENT if contested else MELODY) if wins else ACCOMPANIMENT


@kernel
def key_up(states: Records, keys: Records, pitch: int, time: float) -> None:
    state: Record = states[0]
    release(keys, pitch, time, lifted=True)
    if state.texture == OPENING_CHORD and age(keys[0], time) < CHORD_SECONDS / 2:
        first: Record = keys[1]
        if first.pitch == pitch and not in_chord(keys[2], first.onset):
            state.texture = ONE_LINE  # No chord after all, but a grace note that overlapped.


@kernel
def _follow_texture(state: Record, keys: Records, pitch: int, time: float) -> None:
    if in_chord(keys[0], time) and not (state.texture == ONE_LINE and _is_run(keys, pitch, time)):
        if state.texture == ONE_LINE:
            state.texture = OPENING_CHORD
        state.last_chord, state.lone_keys, state.dropped = time, 0, 0
    elif state.texture == OPENING_CHORD and _was_one_hand(keys):
        state.texture = ONE_LINE
    elif state.texture != ONE_LINE:
        state.lone_keys += 1
        over = (
            state.dropped >= MOST_DROPPED
            or state.lone_keys > MOST_LONE_KEYS
            or time - state.last_chord > MOST_LONE_SECONDS
            or (not state.pedal and _is_silent(keys, time))
        )
        state.texture = ONE_LINE if over else TWO_HANDS


@kernel
def _stands_clear(keys: Records, pitch: int) -> bool:
    """Whether a key is well above all recent accompaniment, with the last melody key let go.

    The network doubts a wide leap, and those are the very notes that surprise.
    """
    key: Record
    for key in keys:
        if key.melody and key.held and key.pitch > pitch:
            return False
        if key.velocity and not key.melody and key.pitch > pitch - _CLEARANCE:
            return False
    return True


@kernel
def _was_one_hand(keys: Records) -> bool:
    """Whether the last chord was two keys close together: a slip, or a third within a line."""
    last: Record = keys[0]
    before: Record = keys[1]
    close = abs(last.pitch - before.pitch) <= _THIRD
    return close and not is_within(keys[2], before.onset, CHORD_SECONDS)


@kernel
def _is_run(keys: Records, pitch: int, time: float) -> bool:
    """Whether a line under way is moving too fast to have let go of the last key."""
    last: Record = keys[0]
    before: Record = keys[1]
    by_step = abs(pitch - last.pitch) <= _STEP and rest(before, time) < REST_SECONDS
    already_fast = not before.held and is_within(before, last.onset, CHORD_SECONDS)
    return age(last, time) >= _FASTEST_RUN and (by_step or already_fast)


@kernel
def _is_silent(keys: Records, time: float) -> bool:
    for key in keys:  # noqa: SIM110 (numba compiles no generator expressions)
        if rest(key, time) < REST_SECONDS:
            return False
    return True


@kernel
def _is_sustaining(keys: Records) -> bool:
    """Whether a key is held on purpose: it has outlasted one that went down after it."""
    outlasted = False
    key: Record
    for key in keys:
        if key.held and outlasted:
            return True
        outlasted |= key.lifted
    return False
