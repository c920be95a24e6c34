"""The numbers, each of about unit size, from which the network judges a key going down.

Velocity enters only as a difference from other keys, since keyboards and players differ in level.
"""

import math

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel
from surprise_live.scoring.melody.history import (
    CHORD_SECONDS,
    DEVIATION,
    KEYS,
    MEAN,
    Record,
    Records,
    age,
    is_within,
    rest,
)

CONTEXT = 67  # Numbers that place the key in the playing as a whole.
PAIR = 13  # Numbers that compare it with one earlier key.

Features = tuple[float, ...]


@kernel
def gather(state: Record, keys: Records, pitch: int, time: float, velocity: int) -> None:
    """Fill the state's `context` and `pairs`."""
    for place in range(KEYS):
        _put(state.pairs[place], 0, _against_key(keys[place], pitch, time, velocity))

    earlier = 0  # The place of the latest key from before this chord.
    while earlier < KEYS - 1 and is_within(keys[earlier], time, CHORD_SECONDS):
        earlier += 1
    out = state.context
    at = _put(out, 0, ((pitch - 66) / 12, 1.0 * state.pedal))
    at = _put(out, at, (_log_time(age(keys[0], time)), _log_time(age(keys[earlier], time))))
    at = _put(out, at, _against_habit(state.usual_pitch, pitch))
    at = _put(out, at, _against_habit(state.usual_velocity, velocity))
    at = _put(out, at, _against_held(keys, earlier, pitch, velocity))
    for seconds in (CHORD_SECONDS, 0.12, 0.8, 3.0):
        at = _put(out, at, _against_latest(keys, seconds, pitch, time, velocity))
    for place in (_last_of_pitch(keys, pitch), _last_released(keys, pitch, time)):
        at = _put(out, at, state.pairs[place])


@kernel
def _against_key(key: Record, pitch: int, time: float, velocity: int) -> Features:
    if not key.velocity:
        return 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    interval, louder = pitch - key.pitch, velocity - key.velocity
    gap, silence = age(key, time), rest(key, time)
    return (
        _squash(interval, 7),
        _likeness(interval, 3),
        1.0 * (interval == 0),
        1.0 * (abs(interval) == 12),
        _squash(louder, 12),
        _likeness(louder, 4),
        1.0 * (louder == 0),
        2.0 * is_within(key, time, CHORD_SECONDS),
        _squash(gap, 0.4) - 1,
        _squash(gap, 2),
        _squash(gap - silence, 0.3) - 1,
        _squash(silence, 0.1),
        1.0 * key.held,
    )


@kernel
def _against_habit(habit: NDArray[np.float64], value: int) -> Features:
    spread = habit[DEVIATION] + 1
    return _squash(value - habit[MEAN], 2 * spread), math.log(spread) - 2


@kernel
def _against_held(keys: Records, earlier: int, pitch: int, velocity: int) -> Features:
    """The new key among those still down from before this chord."""
    count = higher = top = loudest = 0
    near = 0.0
    for place in range(earlier, KEYS):
        key: Record = keys[place]
        if key.held:
            count += 1
            higher += key.pitch > pitch
            near += _likeness(pitch - key.pitch, 3)
            top, loudest = max(top, key.pitch), max(loudest, key.velocity)
    if not count:
        return 0.0, 0.0, 0.0, 0.0, 0.0
    return (
        _squash(count, 3),
        _squash(higher, 1),
        _squash(near, 2),
        _squash(pitch - top, 6),
        _squash(velocity - loudest, 10),
    )


@kernel
def _against_latest(
    keys: Records, seconds: float, pitch: int, time: float, velocity: int
) -> Features:
    """The new key among those of the last `seconds`."""
    count = higher = louder = top = loudest = velocities = 0
    bottom = PITCHES
    key: Record
    for key in keys:
        if not is_within(key, time, seconds):
            break
        count += 1
        higher += key.pitch > pitch
        louder += key.velocity > velocity
        velocities += key.velocity
        top, bottom = max(top, key.pitch), min(bottom, key.pitch)
        loudest = max(loudest, key.velocity)
    if not count:
        return 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    return (
        _squash(count, 3),
        _squash(higher, 2),
        _squash(louder, 2),
        _squash(pitch - top, 6),
        _squash(pitch - bottom, 12),
        _squash(velocity - loudest, 10),
        _squash(velocity - velocities / count, 10),
    )


@kernel
def _last_of_pitch(keys: Records, pitch: int) -> int:
    """Its place, or `KEYS`, whose row of `pairs` is all zeros."""
    for place in range(KEYS):
        key: Record = keys[place]
        if key.pitch == pitch:
            return place
    return KEYS


@kernel
def _last_released(keys: Records, pitch: int, time: float) -> int:
    """Of several keys that came up together, the nearest in pitch."""
    found, least = KEYS, 10.0
    for place in range(KEYS):
        key: Record = keys[place]
        distance = rest(key, time) + 0.001 * abs(pitch - key.pitch)
        if not key.held and distance < least:
            found, least = place, distance
    return found


@kernel
def _put(out: NDArray[np.float32], at: int, values: Features) -> int:
    for value in values:
        out[at] = value
        at += 1
    return at


@kernel
def _squash(value: float, scale: float) -> float:
    """From -2 to 2, and 1 at `scale`."""
    return 2 * value / (scale + abs(value))


@kernel
def _likeness(difference: float, scale: float) -> float:
    """2 for no difference, and 1 at `scale`."""
    return 2 * scale * scale / (scale * scale + difference * difference)


@kernel
def _log_time(seconds: float) -> float:
    return math.log(min(seconds, 8.0) + 0.01) / 2 + 0.7
