"""A passage as block chords: its harmonies, a jazz player's version of them, or all that sounds."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from surprise_live.model.harmony.layout import QUALITIES
from surprise_live.training.harmony.pieces import NOTE, Notes
from surprise_live.training.harmony.progression import TONES, progression_of, sonorities_of

_Chord = tuple[int, tuple[int, ...]]  # A root, and the semitones above it.

_QUALITY_NAMES = list(QUALITIES)
_DOMINANT = QUALITIES["7"]
# What a lead sheet may put in place of a harmony, and how often.
_RICHER: dict[str, dict[tuple[int, ...], float]] = {
    "": {QUALITIES["maj7"]: 5, (0, 4, 7, 9): 2.5, _DOMINANT: 1.5, (0, 4, 7): 1},
    "m": {QUALITIES["m7"]: 8, (0, 3, 7, 9): 0.7, (0, 2, 3, 7, 10): 0.3, (0, 3, 7): 1},
    "dim": {QUALITIES["m7b5"]: 1, QUALITIES["dim7"]: 1},
    "sus4": {(0, 5, 7, 10): 1},
    "aug": {(0, 4, 8, 10): 1},
    "7": {
        _DOMINANT: 15,
        (*_DOMINANT, 1): 2,
        (*_DOMINANT, 2): 0.8,
        (*_DOMINANT, 3): 0.5,
        (*_DOMINANT, 6): 0.5,
        (*_DOMINANT, 9): 0.4,
        (0, 4, 8, 10): 0.8,
    },
}


class _Chords(NamedTuple):
    starts: NDArray[np.float64]  # Seconds.
    classes: NDArray[np.bool_]  # (chords, 12)
    basses: NDArray[np.int64]  # Pitch classes.


def block_chords(notes: Notes, random: np.random.Generator) -> Notes:
    reduce = (_harmonies, _jazz, _sonorities)[random.choice(3, p=[0.5, 0.25, 0.25])]
    starts, has, basses = reduce(notes, random)
    chords = np.arange(len(has))
    has[chords, basses] &= random.random() < 0.3  # Whether the right hand doubles the bass.

    floor = random.integers(54, 63)
    bass_floor = floor - random.choice([12, 12, 19])
    chord, pitch_class = np.nonzero(has)
    block = np.zeros(len(chords) + len(chord), NOTE)
    place = np.r_[chords, chord]
    block["pitch"] = np.r_[
        bass_floor + (basses - bass_floor) % 12, floor + (pitch_class - floor) % 12
    ]
    times = np.arange(len(chords) + 1.0) if random.random() < 0.7 else np.r_[starts, starts[-1] + 1]
    block["start"], block["end"], block["velocity"] = times[place], times[place + 1], 80
    return block[np.argsort(place, kind="stable")]


def _harmonies(notes: Notes, random: np.random.Generator) -> _Chords:
    progression = progression_of(notes)
    colour = random.choice([0.3, 0.5, 2.0])  # Other classes join if they sound this much.
    has = TONES[progression.harmonies] | (progression.classes > colour)
    is_inverted = has[np.arange(len(has)), progression.basses] & (random.random() < 0.6)
    basses = np.where(is_inverted, progression.basses, progression.harmonies % 12)
    return _Chords(progression.starts, has, basses)


def _sonorities(notes: Notes, _random: np.random.Generator) -> _Chords:
    """A chord at each onset that changes what sounds, passing notes and suspensions included."""
    onsets, sounding, lowest = sonorities_of(notes)
    basses = lowest % 12
    is_new = np.diff(np.c_[sounding, basses], axis=0, prepend=-1).any(axis=1)
    return _Chords(onsets[is_new], sounding[is_new] > 0, basses[is_new])


def _jazz(notes: Notes, random: np.random.Generator) -> _Chords:
    """With sevenths and approach chords, chosen once for each change so that repeats repeat."""
    progression, boldness = progression_of(notes), random.uniform(0.1, 0.6)
    change = cache(lambda harmony, following: _approach(harmony, following, boldness, random))
    harmonies = progression.harmonies.tolist()
    spans = pairwise([*progression.starts, progression.starts[-1] + 1])
    starts, roots, classes = [], [], []
    for pair, span in zip(pairwise([*harmonies, harmonies[0]]), spans, strict=True):
        chords = change(*pair)
        starts += np.linspace(*span, len(chords), endpoint=False).tolist()
        roots += [root % 12 for root, _ in chords]
        classes += [_tones(root % 12, tones) for root, tones in chords]
    return _Chords(np.array(starts), np.array(classes), np.array(roots))


def _approach(
    harmony: int, following: int, boldness: float, random: np.random.Generator
) -> list[_Chord]:
    """The chords that stand for `harmony`, on the way to `following`."""

    def enriched(root: int, quality: str) -> _Chord:
        choices = _RICHER.get(quality, {QUALITIES[quality]: 1})
        odds = np.array(list(choices.values()))
        return root, list(choices)[random.choice(len(odds), p=odds / odds.sum())]

    root, quality, goal = harmony % 12, _QUALITY_NAMES[harmony // 12], following % 12
    is_to_minor = 3 in QUALITIES[_QUALITY_NAMES[following // 12]]
    two = enriched(goal + 2, "m7b5" if is_to_minor and random.random() < 0.6 else "m7")
    five = enriched(goal + (1 if random.random() < 0.1 else 7), "7")  # Or its tritone substitute.
    is_bold, has_two = random.random() < boldness, random.random() < 0.6
    if (goal - root) % 12 == 5 and quality in ("", "7") and random.random() < 0.8:
        return [two, five] if is_bold else [five]
    own = enriched(root, quality)
    if not is_bold or (goal - root) % 12 == 5:
        return [own]
    return [own, two, five] if has_two and (root - goal) % 12 != 2 else [own, five]


@cache
def _tones(root: int, semitones: tuple[int, ...]) -> NDArray[np.bool_]:
    return np.isin((np.arange(12) - root) % 12, semitones)
