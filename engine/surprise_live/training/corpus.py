"""Melodies to learn from, and their split by piece."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from surprise_live.errors import SurpriseError
from surprise_live.events import PITCHES
from surprise_live.scoring.melody.line import melody_of
from surprise_live.sources.library import MusicFile
from surprise_live.take import open_take

SHORTEST_MELODY = 4
# "name__03" is a stretch of one movement, and "name_part2" one player's part in it.
_PART_OF_A_PIECE = re.compile(r"(_part\d+)?(__\d+)?$")
_OPENING_NOTES = 16


@dataclass(frozen=True, slots=True)
class Melody:
    collection: str  # The zip or folder that it came from.
    piece: str
    pitches: NDArray[np.int64]
    times: NDArray[np.float64]


AnyMelody = TypeVar("AnyMelody", bound=Melody)


def read_melody(source: MusicFile) -> Melody:
    line = melody_of(open_take(source).events())
    if len(line) < SHORTEST_MELODY:
        raise SurpriseError(f"fewer than {SHORTEST_MELODY} melody notes")
    pitches, times = [note.pitch for note in line], [note.time for note in line]
    return Melody(*provenance(source), np.array(pitches), np.array(times))


def read_usable(
    sources: Iterable[MusicFile],
    read: Callable[[MusicFile], AnyMelody],
    left_out: Callable[[MusicFile, SurpriseError], None] = lambda source, error: None,
) -> list[AnyMelody]:
    melodies = []
    for source in sources:
        try:
            melodies.append(read(source))
        except SurpriseError as error:
            left_out(source, error)
    return melodies


def provenance(source: MusicFile) -> tuple[str, str]:
    """The collection and the piece that a file belongs to."""
    collection = source.path.stem if source.member else source.path.resolve().parent.name
    name = PurePath(source.name)
    return collection, f"{name.parent.name}/{_PART_OF_A_PIECE.sub('', name.stem)}"


def split(
    melodies: Sequence[AnyMelody], share: float | None
) -> tuple[list[AnyMelody], list[AnyMelody]]:
    """Training and validation melodies, with no piece on both sides.

    Pieces are ranked by a hash of their name, so the split does not move with the seed. A held-out
    melody that opens with the same intervals as a training one is a copy, and is dropped,
    unless that would leave none.
    """
    pieces = sorted({melody.piece for melody in melodies}, key=_hash)
    if len(pieces) < 2:
        raise SurpriseError("training needs two pieces or more, to hold one out; add MIDI files")
    if share is None:  # About fifty pieces, within reason.
        share = min(max(50 / len(pieces), 0.04), 0.2)
    held_out = set(pieces[: min(max(1, round(share * len(pieces))), len(pieces) - 1)])
    training = [melody for melody in melodies if melody.piece not in held_out]
    validation = [melody for melody in melodies if melody.piece in held_out]
    return training, unheard(validation, training) or validation


def unheard(melodies: Sequence[AnyMelody], training: Sequence[AnyMelody]) -> list[AnyMelody]:
    seen = {_opening(melody) for melody in training}
    return [melody for melody in melodies if _opening(melody) not in seen]


def opening_distribution(melodies: Iterable[Melody]) -> NDArray[np.float64]:
    """How melodies begin: their first pitches, blurred the more the fewer there are."""
    counts = np.bincount([melody.pitches[0] for melody in melodies], minlength=PITCHES)
    distance = np.subtract.outer(np.arange(PITCHES), np.arange(PITCHES))
    blurred = np.exp(-np.abs(distance) / 5) @ counts
    trust = 0.8 * counts.sum() / (counts.sum() + 100)
    return np.asarray(trust * counts / counts.sum() + (1 - trust) * blurred / blurred.sum())


def running_keys(finder: Any, melody: Melody) -> NDArray[np.int64]:
    """What a KeyFinder believes after each note: the tonic, plus 12 if the key is minor."""
    finder.reset()
    keys = np.empty_like(melody.pitches)
    for note, pitch in enumerate(melody.pitches.tolist()):
        finder.observe(pitch, melody.times.item(note))
        keys[note] = finder.key
    return keys


def _hash(piece: str) -> bytes:
    return hashlib.sha256(piece.encode()).digest()


def _opening(melody: Melody) -> bytes:
    return np.diff(melody.pitches[:_OPENING_NOTES]).tobytes()
