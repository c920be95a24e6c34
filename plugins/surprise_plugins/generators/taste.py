"""What keeps a steered melody a melody.

The cheapest way to few bits is a loop, and to many bits is noise. These costs, in bits, close both
ways, so that the search must find its surprise among notes that a player might choose.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.generation import Manner
from surprise_live.toolkit.music import MODES, ChordScale, pitch_classes

Floats = NDArray[np.float64]

REMEMBERED = 96  # Notes.

_ALL = np.arange(PITCHES)
_DISTANCE = np.abs(_ALL - _ALL[:, None])
_AWKWARD = 1.0 * np.isin(_DISTANCE, (6, 10, 11)) + 3.0 * (_DISTANCE > 12)
_DEPARTURE = 0.6 * np.minimum(_DISTANCE, 8)
_OUTSIDE_THE_KEY = 3.5
_OUTSIDE_THE_KEY_IN_A_STYLE = 1.0  # The style listener knows which styles are chromatic.
_OUTSIDE_THE_REGISTER = 0.4  # For each semitone.
_USUAL_CENTRE, _HALF_REGISTER = 69, 8
_OFF_THE_TONIC, _STANDING_STILL = 6.0, 15.0  # For a last note.
_OFF_THE_CHORD, _OFF_THE_CHORD_ON_A_BEAT = 0.5, 12.0
_LAST_RESORT = 1000.0  # No target is worth it, but a narrow range may leave nothing else.
_STALE_NOTE, _STALE_PAIR = 3.0, 25.0  # For each recent opening that began so.

_LATEST = 32  # Notes, over which intervals and pitches are kept in balance.
# Repeats, steps, thirds, leaps up to a fifth and wider ones, with their rough shares of real tunes.
_KIND = np.digitize(_DISTANCE, (1, 3, 5, 8))
_KIND_SHARES = np.array([0.13, 0.5, 0.21, 0.12, 0.04])
_IMBALANCE = 0.9  # For each standard deviation by which a kind is over its share.
_FAIR_USES, _CROWDING = 5, 0.4  # For each use of a pitch beyond the fair ones.

_FIGURE, _LONGEST_LOOP = 4, 8  # Notes.
_REPEAT = 1.0  # For each earlier hearing of a figure but the first.
_LOOP = 3.0


class Taste:
    def __init__(self, manner: Manner, heard: Sequence[int], random: np.random.Generator) -> None:
        allowed = manner.pitches()
        home = pitch_classes(manner.scale) if manner.scale else _key_of(heard, random)
        low, high = manner.keys or _register_of(heard)
        beyond = np.maximum(np.maximum(low - _ALL, _ALL - high), 0)
        self._register = np.full(PITCHES, np.inf)
        self._register[allowed] = _OUTSIDE_THE_REGISTER * beyond[allowed]
        foreign = _OUTSIDE_THE_KEY_IN_A_STYLE if manner.style else _OUTSIDE_THE_KEY
        self._standing = self._register + foreign * _outside(frozenset(home))
        self._has_own_scale = bool(manner.scale)
        triad = frozenset(step for step in home[:7] if (step - home[0]) % 12 in (0, 3, 4, 7))
        self._unfinished = _OFF_THE_TONIC * (home[0] != _ALL % 12) + _LAST_RESORT * _outside(triad)

    def of_new_note(
        self, recent: bytes, chord: ChordScale | None, *, is_strong: bool, is_last: bool
    ) -> Floats:
        """The cost of each pitch, infinite if it is not allowed, after the pitches `recent`."""
        if chord is None:
            costs = self._standing + is_last * self._unfinished
        else:
            passing = _OFF_THE_CHORD_ON_A_BEAT if is_strong else _OFF_THE_CHORD
            costs = self._register + (_LAST_RESORT if is_last else passing) * _outside(chord.tones)
            if not self._has_own_scale:
                costs += _LAST_RESORT * _outside(chord.scale)
        if recent:
            costs += _AWKWARD[recent[-1]] + _balance(recent) + _loops(recent)
            costs[recent[-1]] += is_last * _STANDING_STILL
        return np.asarray(costs)

    def of_variant(self, original: int) -> Floats:
        """The cost of each pitch in place of one note of a theme."""
        costs: Floats = self._standing + _DEPARTURE[original]
        if np.isfinite(costs[original]):
            costs[original] = 0
        return costs


def staleness(openings: Sequence[list[int]], begun: bytes) -> Floats:
    """Against the first pitches of earlier openings or, once one is `begun`, their second."""
    place = len(begun)
    used = [each[place] for each in openings if each[place:] and bytes(each[:place]) == begun]
    uses = np.bincount(np.array(used, np.int64), minlength=PITCHES)
    return np.asarray((_STALE_PAIR if begun else _STALE_NOTE) * uses)


@cache
def _outside(classes: frozenset[int]) -> Floats:
    return np.asarray(~np.isin(_ALL % 12, list(classes)), np.float64)


def _balance(recent: bytes) -> Floats:
    """Against whichever pitches, and kinds of interval, have lately been overused."""
    latest = np.frombuffer(recent[-_LATEST:], np.uint8)
    kinds = np.bincount(_KIND[latest[:-1], latest[1:]], minlength=len(_KIND_SHARES))
    excess = (kinds - _KIND_SHARES * kinds.sum()) / np.sqrt(_KIND_SHARES * _LATEST)
    overuse = np.maximum(np.bincount(latest, minlength=PITCHES) - _FAIR_USES, 0)
    return np.asarray(_IMBALANCE * excess[_KIND[recent[-1]]] + _CROWDING * overuse)


def _loops(recent: bytes) -> Floats:
    """Against playing a figure a third time, or going round a short circle again."""
    hearings, ending, place = np.zeros(PITCHES), recent[1 - _FIGURE :], -1
    while (place := recent.find(ending, place + 1, -1)) >= 0:
        hearings[recent[place + len(ending)]] += 1
    costs = _REPEAT * np.maximum(hearings - 1, 0)
    for period in range(1, _LONGEST_LOOP + 1):
        run = max(period, _FIGURE - 1)
        if len(recent) >= run + period and recent[-run:] == recent[-run - period : -period]:
            costs[recent[-period]] += _LOOP
    return costs


def _key_of(heard: Sequence[int], random: np.random.Generator) -> list[int]:
    """A tonic, then the other pitch classes that belong with what was heard."""
    if not heard:
        return pitch_classes(random.choice(["C", "D", "Eb", "F", "G", "A", "Bb"]))
    shares = np.bincount(np.array(heard) % 12, minlength=12) / len(heard)

    def fit(scale: list[int]) -> float:
        tonic, third, fifth = shares[scale[0:5:2]]
        return float(2 * shares[scale].sum() + tonic + (third + fifth) / 2)

    modes = MODES["major"], MODES["minor"]
    scales = [[(tonic + step) % 12 for step in mode] for mode in modes for tonic in range(12)]
    return [*max(scales, key=fit), *np.flatnonzero(shares > 0.06).tolist()]


def _register_of(heard: Sequence[int]) -> tuple[int, int]:
    low, centre, high = map(round, np.percentile(heard or [_USUAL_CENTRE], (5, 50, 95)))
    return min(low, centre - _HALF_REGISTER), max(high, centre + _HALF_REGISTER)
