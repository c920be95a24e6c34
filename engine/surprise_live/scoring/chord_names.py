"""Chord symbols, as a lead sheet would have them."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from surprise_live.model.harmony.layout import QUALITIES
from surprise_live.model.harmony.sets import MEMBERS

NO_CHORD = "N.C."

# Plainest first, which settles ties.
_QUALITIES = QUALITIES | {
    "6": (0, 4, 7, 9),
    "m6": (0, 3, 7, 9),
    "7sus4": (0, 5, 7, 10),
    "sus2": (0, 2, 7),
    "add9": (0, 2, 4, 7),
    "madd9": (0, 2, 3, 7),
    "9": (0, 2, 4, 7, 10),
    "m9": (0, 2, 3, 7, 10),
    "maj9": (0, 2, 4, 7, 11),
    "7b9": (0, 1, 4, 7, 10),
    "7#9": (0, 3, 4, 7, 10),
    "7#5": (0, 4, 8, 10),
    "mMaj7": (0, 3, 7, 11),
    "69": (0, 2, 4, 7, 9),
    "9sus4": (0, 2, 5, 7, 10),
    "m11": (0, 2, 3, 5, 7, 10),
    "13": (0, 2, 4, 7, 9, 10),
    "5": (0, 7),
}
_SHARPS = "C C# D D# E F F# G G# A A# B".split()  # noqa: SIM905
_FLATS = "C Db D Eb E F Gb G Ab A Bb B".split()  # noqa: SIM905


def _root_name(root: int, quality: str) -> str:
    """As the simpler key signature has it: Db, but C#m. A diminished chord leads upwards."""
    tones = _QUALITIES[quality]
    is_sharp = root == 6 or 6 in tones or (root in (1, 8) and tones[1] == 3)
    return (_SHARPS if is_sharp else _FLATS)[root]


_NAMES = [_root_name(root, quality) + quality for quality in _QUALITIES for root in range(12)]
HARMONY_NAMES = _NAMES[: 12 * len(QUALITIES)]
_ROOTS = np.arange(len(_NAMES)) % 12
_DEGREES = (np.arange(12) - _ROOTS[:, None]) % 12  # (names, classes): semitones above the root.
_TONES = MEMBERS[np.repeat([sum(1 << t for t in tones) for tones in _QUALITIES.values()], 12)]
_TONES = np.take_along_axis(_TONES, _DEGREES, axis=1)
_PLAIN_SETS = (_TONES[: len(HARMONY_NAMES)] @ 2 ** np.arange(12)).astype(int)
_STACKED_THIRDS = _PLAIN_SETS[[not name.endswith(("sus4", "aug")) for name in HARMONY_NAMES]]

# A name gains 1 for each class that it explains, and pays for each tone that is not there.
_HAS_THIRD = (_TONES * np.isin(_DEGREES, (3, 4))).any(axis=1, keepdims=True)
_ABSENT_COST = _TONES * np.select(
    [~_HAS_THIRD, _DEGREES == 7, _DEGREES == 2], [1.2, 0.35, 0.7], 1.2
)
_FANCY_COST = 0.015 * (np.arange(len(_NAMES)) // 12)
_ROOT_IN_BASS = 0.3
_LEAST_FIT = 0.62  # Of the number of classes.


def classes_of(pitches: Iterable[int]) -> int:
    """The pitches' classes as a set, with C in the lowest bit."""
    classes = 0
    for pitch in pitches:
        classes |= 1 << pitch % 12
    return classes


def chord_name(pitches: Iterable[int]) -> str:
    """The name that best fits. A lone class, a bare step or a cluster is `N.C.`, no chord.

    >>> chord_name([57, 60, 64, 67]), chord_name([52, 60, 67]), chord_name([60, 72])
    ('Am7', 'C/E', 'N.C.')
    """
    pitches = list(pitches)
    return _name(classes_of(pitches), min(pitches) % 12)


@cache
def is_in_a_harmony(classes: int) -> bool:
    """Whether some common triad or seventh chord has all of these classes."""
    return bool((_STACKED_THIRDS & classes == classes).any())


def harmony_chances(sets: NDArray[np.float64]) -> NDArray[np.float64]:
    """From the chances of 4,096 sets to those of `HARMONY_NAMES`, given that it is one of them."""
    chances = sets[_PLAIN_SETS] / np.bincount(_PLAIN_SETS)[_PLAIN_SETS]
    return np.asarray(chances / chances.sum())


@cache  # There are 24,576 pairs.
def _name(classes: int, bass: int) -> str:
    has = MEMBERS[classes]
    fit = _TONES @ has - _ABSENT_COST @ (1 - has) - _FANCY_COST
    best = int((fit + _ROOT_IN_BASS * (bass == _ROOTS)).argmax())
    if has.sum() < 2 or fit[best] < _LEAST_FIT * has.sum():
        return NO_CHORD
    name, degree = _NAMES[best], _DEGREES[best, bass]
    if degree == 0:
        return name
    is_sharp = name[1:2] == "#" or (name[1:2] != "b" and degree in (2, 4, 7, 9, 11))
    return f"{name}/{(_SHARPS if is_sharp else _FLATS)[bass]}"
