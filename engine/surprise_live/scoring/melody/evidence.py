"""The numbers, each of about unit size, from which the network judges a key going down."""

import math

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel
from surprise_live.model.kernels import Floats
from surprise_live.model.records import Record
from surprise_live.scoring.melody.history import (
    COUNT,
    DEVIATION,
    HABITS,
    MEAN,
    age,
    moment,
    rest,
    since,
)

EVIDENCE = 164
_PAIR = 14  # Numbers that compare the new key with one earlier key.
_LEAST_WEIGHT = 0.02
_IN_CHORD, _HELD, _OF_LATE = range(3)

Features = tuple[float, ...]


@kernel
def gather(history: Record, pitch: int, time: float, velocity: int, out: Floats) -> None:
    """Fill `out`, of shape (EVIDENCE,), for a key that `history` does not hold yet."""
    out[:] = 0
    at = _add(out, 0, ((pitch - 66) / 12, (velocity - 80) / 30))
    at = _add(out, at, _timing(history, time))
    at = _add(out, at, _from_memory(history, pitch))
    for habit in range(HABITS):
        at = _add(out, at, _against_habit(history.usual_pitch[habit], pitch))
        at = _add(out, at, _against_habit(history.usual_velocity[habit], velocity))
    for reach in (0, 3):
        at = _add(out, at, _against_tally(history.pitch_tally, pitch, reach))
        at = _add(out, at, _against_tally(history.velocity_tally, velocity, reach + 1))
    for group, seconds in ((_IN_CHORD, 0.0), (_HELD, 0.0), (_OF_LATE, 0.6), (_OF_LATE, 3.0)):
        at = _add(out, at, _against_group(history, group, seconds, pitch, time, velocity))

    for other in (history.latest, history.lifted, history.melody, pitch):
        at = _add(out, at, _against_key(history, other, pitch, time, velocity))
    # Which key carries the melody is uncertain, so these two comparisons are averages.
    for other in range(PITCHES):
        weight = history.lead[other]
        if weight > _LEAST_WEIGHT:
            _add(out, at, _against_key(history, other, pitch, time, velocity), weight)
    for place in range(history.chord_size):
        rival = history.chord[place]
        key: Record = history.keys[rival]
        if key.belief > _LEAST_WEIGHT:
            _add(out, at + _PAIR, _against_key(history, rival, pitch, time, velocity), key.belief)


@kernel
def _timing(history: Record, time: float) -> Features:
    onsets = history.chord_onsets
    gap, gap_before = since(onsets[1], onsets[0]), since(onsets[2], onsets[1])
    return (
        2.0 * (history.chord_size > 0),
        2.0 * history.chord_has_melody,
        _squash(since(onsets[0], time), 0.03),
        1.0 * (since(onsets[0], time) < 0.001 and history.chord_size > 0),
        _log_time(gap),
        2 * (_log_time(gap) - _log_time(gap_before)),
        _likeness(gap - gap_before, 0.01),
        3 * history.exactness[MEAN] - 1,
        _squash(history.exactness[MEAN] * history.exactness[COUNT], 3) - 1,
        1.0 * history.pedal,
        _squash(since(history.pedal_moved, time), 0.3) - 1,
        since(history.start, time) / 30 - 1,
        _squash(history.count, 30) - 1,
        3.0 * history.tuneful[0] - 1,
        3.0 * history.tuneful[1] - 1,
    )


@kernel
def _from_memory(history: Record, pitch: int) -> Features:
    slot, hashed = moment(history, pitch)
    if history.moment_hash[slot] != hashed:
        return 0.0, 0.0, 0.0
    return 1.0, history.moment_belief[slot] / 127 - 1, _likeness(history.moment_first[slot], 12)


@kernel
def _against_habit(habit: NDArray[np.float64], value: int) -> Features:
    known, difference = min(habit[COUNT], 1.0), value - habit[MEAN]
    spread = habit[DEVIATION] + 1
    return (
        known * _squash(difference, 2 * spread),
        known * (math.log(spread) - 1.5),
    )


@kernel
def _against_tally(tally: Floats, value: int, reach: int) -> Features:
    """How much melody, and how much accompaniment, there has been within `reach` of `value`."""
    melody = accompaniment = 0.0
    for near in range(max(value - reach, 0), min(value + reach + 1, PITCHES)):
        melody += tally[0, near]
        accompaniment += tally[1, near]
    return (
        _squash(melody, 2 + 2 * reach) - 1,
        _squash(accompaniment, 2 + 2 * reach) - 1,
        2 * (melody - accompaniment) / (melody + accompaniment + 1),
    )


@kernel
def _against_group(
    history: Record, group: int, seconds: float, pitch: int, time: float, velocity: int
) -> Features:
    """The new key among those of its chord, those held from before, or those of late."""
    count = higher = louder = top = loudest = velocities = 0
    bottom = PITCHES
    near = 0.0
    for other in range(PITCHES):
        key = history.keys[other]
        if not key.velocity:
            continue
        in_chord = history.chord_size > 0 and key.onset >= history.chord_onsets[0]
        if group == _OF_LATE:
            belongs = time - key.onset <= seconds
        else:
            belongs = in_chord if group == _IN_CHORD else key.held and not in_chord
        if belongs:
            count += 1
            higher += other > pitch
            louder += key.velocity > velocity
            near += _likeness(pitch - other, 3)
            velocities += key.velocity
            top, bottom = max(top, other), min(bottom, other)
            loudest = max(loudest, key.velocity)
    if not count:
        return 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    return (
        _squash(count, 3),
        _squash(higher, 1),
        _squash(louder, 1),
        _squash(near, 2),
        _squash(pitch - top, 6),
        _squash(pitch - bottom, 12),
        _squash(velocity - loudest, 10),
        _squash(velocity - velocities / count, 10),
    )


@kernel
def _against_key(history: Record, other: int, pitch: int, time: float, velocity: int) -> Features:
    key = history.keys[other]
    if not key.velocity:
        return 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    interval, louder = pitch - other, velocity - key.velocity
    gap, silence = age(key, time), rest(key, time)
    return (
        _squash(interval, 7),
        _likeness(interval, 3),
        1.0 * (interval == 0),
        1.0 * (abs(interval) == 12),
        1.0 * (0 < abs(interval) <= 2),
        _squash(louder, 12),
        _likeness(louder, 4),
        1.0 * (louder == 0),
        _log_time(gap),
        _log_time(gap - silence),
        _squash(silence, 0.2),
        0.0 if key.held else _likeness(silence, 0.02),
        1.0 * key.held,
        2.0 * key.belief - 1,
    )


@kernel
def _add(out: Floats, at: int, values: Features, weight: float = 1.0) -> int:
    for value in values:
        out[at] += weight * value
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
    return math.log(min(max(seconds, 0.0), 8.0) + 0.02) / 1.5 + 0.7
