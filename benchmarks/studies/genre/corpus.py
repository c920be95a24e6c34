"""Piano performances as pitch and chord tokens, split by work."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from benchmarks.paths import DATA
from surprise_live.events import NoteOn
from surprise_live.sources.library import find_files
from surprise_live.take import open_take

GENRES = ("classical", "jazz")
WINDOW = 100  # Tokens, as in the paper.
SHAPES = (
    90  # The commonest chords are kept, in every key; any other stands as the largest within it.
)
SHIFTS = range(-4, 5)  # Semitones, by which training windows are transposed.
CHORD_SECONDS = 0.05
# Of each genre's works. As in the paper, no classifier has seen what a generator learned from.
SHARES = {"classifier": 0.35, "generator": 0.37, "validation": 0.08, "test": 0.2}

Sound = int | frozenset[int]  # One pitch, or a chord's pitch classes.


class Piece(NamedTuple):
    genre: str
    part: str  # A key of SHARES.
    tokens: np.ndarray


class Corpus:
    def __init__(self) -> None:
        read = [piece for genre in GENRES for piece in _read(genre)]
        learned = (sounds for _, part, sounds in read if part in ("classifier", "generator"))
        counts = Counter(_shape(s) for sounds in learned for s in sounds if not isinstance(s, int))
        shapes = [frozenset([0]), *(shape for shape, _ in counts.most_common(SHAPES))]
        chords = (_transpose(shape, shift) for shape in shapes for shift in range(12))
        self.vocabulary: list[Sound] = list(dict.fromkeys([*range(128), *chords]))
        token = cache(self._token)
        self.transpositions = np.array(
            [[token(_transpose(sound, shift)) for sound in self.vocabulary] for shift in SHIFTS]
        )
        self._pieces = [
            Piece(genre, part, np.array([token(sound) for sound in sounds]))
            for genre, part, sounds in read
        ]

    def pieces(self, genre: str, part: str) -> list[np.ndarray]:
        return [piece.tokens for piece in self._pieces if piece[:2] == (genre, part)]

    def traits(self) -> np.ndarray:
        """For each token, its pitch classes, whether it is a chord, and a single note's height."""
        traits = np.zeros((len(self.vocabulary), 14), np.float32)
        for row, sound in zip(traits, self.vocabulary, strict=True):
            if isinstance(sound, int):
                row[sound % 12], row[13] = 1, (sound - 64) / 12
            else:
                row[[*sound, 12]] = 1
        return traits

    def _token(self, sound: Sound) -> int:
        if isinstance(sound, frozenset):
            within = (c for c in self.vocabulary if isinstance(c, frozenset) and c <= sound)
            sound = max(within, key=len)
        return self.vocabulary.index(sound)


def sounds_of(keys: Iterable[NoteOn]) -> list[Sound]:
    groups: list[list[NoteOn]] = []
    for key in keys:
        if groups and key.time - groups[-1][0].time <= CHORD_SECONDS:
            groups[-1].append(key)
        else:
            groups.append([key])
    return [
        group[0].pitch if len(group) == 1 else frozenset(key.pitch % 12 for key in group)
        for group in groups
    ]


def work_of(genre: str, name: str) -> str:
    """The same for the movements of a sonata, or the takes of a standard. It errs to joining."""
    name = name.lower()
    if genre == "classical":
        return re.sub(r"(\d+).*", r"\1", re.sub("prelude_|fugue_", "", name))
    return re.sub(r"^(mckenzie)?(the|my)?", "", re.sub("[^a-z]", "", name))[:4]


def _transpose(sound: Sound, shift: int) -> Sound:
    if isinstance(sound, int):
        return min(max(sound + shift, 0), 127)
    return frozenset((pitch_class + shift) % 12 for pitch_class in sound)


@cache
def _shape(chord: frozenset[int]) -> Sound:
    """The same for a chord in any key."""
    return min((_transpose(chord, -root) for root in chord), key=sorted)


def _read(genre: str) -> Iterator[tuple[str, str, list[Sound]]]:
    sources = find_files([DATA / "study" / f"{genre}-piano.zip"])
    works = [work_of(genre, PurePath(source.name).stem) for source in sources]
    ranked = sorted(set(works), key=lambda work: hashlib.sha256(work.encode()).digest())
    bounds = np.cumsum(list(SHARES.values()))
    for source, work in zip(sources, works, strict=True):
        keys = [event for event in open_take(source).events() if isinstance(event, NoteOn)]
        # Some of the jazz has a bass part, which would give the genre away.
        [(piano, _)] = Counter(key.channel for key in keys).most_common(1)
        sounds = sounds_of(key for key in keys if key.channel == piano)
        if len(sounds) > WINDOW:
            yield genre, list(SHARES)[bounds.searchsorted(ranked.index(work) / len(ranked))], sounds
