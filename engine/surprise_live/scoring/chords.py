"""The one grouping of keys into chords. Melody, harmony, listeners and training all follow it.

A key joins the open chord if it comes within `CHORD_SECONDS` of the key before, so a rolled chord
is one chord. Letting a key go closes the chord, which tells a quick run from a roll.
"""

from collections.abc import Callable
from functools import cache
from typing import Self

import numpy as np

from surprise_live.events import PITCHES
from surprise_live.jit import kernel, specialise
from surprise_live.model.records import Record, Records, copy_records

CHORD_SECONDS = 0.05
_LONGEST_ROLL = 0.4  # Seconds. Keys that are never released must not make one endless chord.
_SAME_INSTANT = 0.005  # Seconds. Keys this close are a chord even if one is already up.
_ROUNDING = 1e-9

# The latest chord. All zeros before the first key.
CHORD = np.dtype(
    [
        ("first", "f8"),  # When its first key went down.
        ("last", "f8"),
        ("size", "i8"),
        ("is_broken", "?"),  # One of its keys has come up.
        ("has", "u1", PITCHES),
    ],
    align=True,
)


class Chords:
    """Groups one player's keys. Kernels call `strike` and `lift` themselves.

    >>> chords = Chords()
    >>> [chords.strike(pitch, time) for pitch, time in [(48, 0.0), (64, 0.04), (67, 0.5)]]
    [False, True, False]
    """

    def __init__(self) -> None:
        self._latest = np.zeros(1, CHORD)

    def strike(self, pitch: int, time: float) -> bool:
        """Whether this key joins the chord of the key before."""
        return _compiled()[0](self._latest, pitch, time)

    def lift(self, pitch: int) -> None:
        _compiled()[1](self._latest, pitch)

    def close(self) -> None:
        """Let no further key join the latest chord."""
        self._latest["size"] = 0

    def fork(self) -> Self:
        twin = object.__new__(type(self))
        twin._latest = copy_records(self._latest)
        return twin


@kernel
def strike(chords: Records, pitch: int, time: float) -> bool:
    """Take a key going down into `chords[0]`, and say if it joins that chord or starts anew."""
    chord: Record = chords[0]
    gap = time - chord.last - _ROUNDING
    is_rolling = gap <= CHORD_SECONDS and not chord.is_broken and not chord.has[pitch]
    is_open = chord.size > 0 and time - chord.first <= _LONGEST_ROLL
    joins = is_open and (gap <= _SAME_INSTANT or is_rolling)
    if not joins:
        chord.has[:] = 0
        chord.first, chord.size, chord.is_broken = time, 0, False
    chord.has[pitch] = 1
    chord.last, chord.size = time, chord.size + 1
    return bool(joins)


@kernel
def lift(chords: Records, pitch: int) -> None:
    """Take a key coming up into `chords[0]`."""
    chord: Record = chords[0]
    chord.is_broken |= chord.has[pitch] > 0


@cache
def _compiled() -> tuple[Callable[[Records, int, float], bool], Callable[[Records, int], None]]:
    chords = np.zeros(1, CHORD)
    return specialise(strike, chords, 60, 0.0), specialise(lift, chords, 60)
