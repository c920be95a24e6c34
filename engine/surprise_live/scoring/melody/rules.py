"""One line or two hands? A single line never reaches the network: every note of it is melody.

Two hands show themselves by a chord, or by keys far apart that overlap for longer than legato.
"""

import numpy as np

from surprise_live.events import PITCHES
from surprise_live.jit import kernel
from surprise_live.model.records import Record
from surprise_live.scoring.chords import CHORD_SECONDS
from surprise_live.scoring.melody.history import MEAN, TUNE, age, rest

ONE_LINE, OPENING_CHORD, TWO_HANDS = range(3)

# Any of these ends two-handed playing. The first three count from the last sign of two hands.
MOST_DROPPED = 6
MOST_LONE_KEYS = 24
MOST_LONE_SECONDS = 8.0
REST_SECONDS = 1.5

LEGATO_SECONDS = 0.1
WARY_KEYS = 48  # For so long after two hands, a low key may be the left hand coming back.
_STEP, _THIRD, _OCTAVE = 2, 4, 12  # Semitones.
_FASTEST_RUN = 0.008  # Seconds a note.
_GRACE_OVERLAP = 0.025  # Seconds.

TEXTURE = np.dtype(
    [
        ("kind", "i8"),
        ("last_sign", "f8"),  # Of two hands.
        ("lone_keys", "i8"),
        ("dropped", "f8"),  # Lone keys passed over, with no other voice sustained meanwhile.
        ("wary_keys", "i8"),
    ],
    align=True,
)


@kernel
def follow_key_down(texture: Record, history: Record, pitch: int, time: float, joins: bool) -> bool:
    """Bring the texture up to date, and say whether the key joins a chord, unlike one in a run."""
    if joins and not (texture.kind == ONE_LINE and _is_run(history, pitch, time)):
        if texture.kind == ONE_LINE:
            texture.kind = OPENING_CHORD
        _note_two_hands(texture, time)
        return True
    if texture.kind == ONE_LINE or (texture.kind == OPENING_CHORD and _was_one_hand(history)):
        texture.kind, texture.wary_keys = ONE_LINE, max(texture.wary_keys - 1, 0)
        return False
    texture.lone_keys += 1
    is_over = (
        texture.dropped >= MOST_DROPPED
        or texture.lone_keys > MOST_LONE_KEYS
        or (time - texture.last_sign > MOST_LONE_SECONDS and not _is_sustaining(history))
        or (not history.pedal and _is_silent(history, time))
    )
    texture.kind, texture.wary_keys = ONE_LINE if is_over else TWO_HANDS, WARY_KEYS
    return False


@kernel
def follow_key_up(texture: Record, history: Record, pitch: int, time: float) -> None:
    """Overlaps are judged here, so that a line whose keys are never released stays a line."""
    if texture.kind == OPENING_CHORD:
        is_first_of_two = history.chord_size == 2 and history.chord[0] == pitch
        if is_first_of_two and age(history.keys[history.latest], time) < _GRACE_OVERLAP:
            texture.kind = ONE_LINE  # No chord after all, but a grace note.
            return
    for other in range(PITCHES):
        if history.keys[other].held and _are_two_streams(history, pitch, other, time):
            if texture.kind == ONE_LINE:
                texture.kind = TWO_HANDS
            _note_two_hands(texture, time)
            return


@kernel
def pass_over(texture: Record, history: Record) -> None:
    """Count a key that was called accompaniment. The pedal may be holding a melody note."""
    if texture.lone_keys and not _is_sustaining(history):
        texture.dropped += 0.5 if history.pedal else 1.0


@kernel
def may_be_left_hand(texture: Record, history: Record, pitch: int) -> bool:
    """Whether a key of a single line is low, in a take that has been two-handed of late."""
    register = max(history.melody, history.usual_pitch[TUNE, MEAN])
    return bool(texture.wary_keys > 0 and pitch < register - _STEP)


@kernel
def _note_two_hands(texture: Record, time: float) -> None:
    texture.last_sign, texture.lone_keys, texture.dropped = time, 0, 0


@kernel
def _are_two_streams(history: Record, lifted: int, held: int, time: float) -> bool:
    if abs(lifted - held) < _OCTAVE:
        return False
    key, other = history.keys[lifted], history.keys[held]
    if other.onset < key.onset:
        return bool(time - other.followed > LEGATO_SECONDS)
    return bool(time - other.onset > max(LEGATO_SECONDS, (other.onset - key.onset) / 2))


@kernel
def _was_one_hand(history: Record) -> bool:
    """Whether the last chord was two keys close together: a slip, or a third within a line."""
    return bool(history.chord_size == 2 and abs(history.chord[0] - history.chord[1]) <= _THIRD)


@kernel
def _is_run(history: Record, pitch: int, time: float) -> bool:
    """Whether a line under way is moving too fast to have let go of the last key."""
    before = history.keys[history.tops[0]]
    by_step = abs(pitch - history.latest) <= _STEP and rest(before, time) < REST_SECONDS
    already_fast = not before.held and history.gap <= CHORD_SECONDS
    return age(history.keys[history.latest], time) >= _FASTEST_RUN and (by_step or already_fast)


@kernel
def _is_silent(history: Record, time: float) -> bool:
    for pitch in range(PITCHES):  # noqa: SIM110 (numba compiles no generator expressions)
        if rest(history.keys[pitch], time) < REST_SECONDS:
            return False
    return True


@kernel
def _is_sustaining(history: Record) -> bool:
    for pitch in range(PITCHES):  # noqa: SIM110
        if history.keys[pitch].is_sustained:
            return True
    return False
