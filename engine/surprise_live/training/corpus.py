"""Examples to learn from, and their split by piece."""

import hashlib
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from surprise_live.errors import SurpriseError
from surprise_live.events import PITCHES, NoteOn
from surprise_live.scoring.melody.line import melody_of
from surprise_live.sources.library import MusicFile
from surprise_live.take import open_take

SHORTEST_MELODY = 4
# "name__03" is a stretch of one movement, and "name_part2" one player's part in it.
_PART_OF_A_PIECE = re.compile(r"(_part\d+)?(__\d+)?$")
_OPENING_NOTES = 16
_SAMPLE = 50


class Example(Protocol):
    """What a preset reads from one file. This much is needed to count it and to split by piece."""

    @property
    def piece(self) -> str:
        """As `provenance` gives it."""

    @property
    def pitches(self) -> NDArray[np.integer]:
        """Of the notes to be predicted, in order."""


@dataclass(frozen=True, slots=True)
class Melody:
    collection: str  # The zip or folder that it came from.
    piece: str
    pitches: NDArray[np.int64]
    times: NDArray[np.float64]


AnyExample = TypeVar("AnyExample", bound=Example)


def read_melody(source: MusicFile) -> Melody:
    line = melody_of(open_take(source).events())
    if len(line) < SHORTEST_MELODY:
        raise SurpriseError(f"fewer than {SHORTEST_MELODY} melody notes")
    pitches, times = [note.pitch for note in line], [note.time for note in line]
    return Melody(*provenance(source), np.array(pitches), np.array(times))


def read_usable(
    sources: Iterable[MusicFile],
    read: Callable[[MusicFile], AnyExample],
    left_out: Callable[[MusicFile, SurpriseError], None] = lambda source, error: None,
) -> list[AnyExample]:
    examples = []
    for source in sources:
        try:
            examples.append(read(source))
        except SurpriseError as error:
            left_out(source, error)
    return examples


def provenance(source: MusicFile) -> tuple[str, str]:
    """The collection and the piece that a file belongs to."""
    collection = source.path.stem if source.member else source.path.resolve().parent.name
    name, tune = PurePath(source.name), f"#{source.tune[0]}" if source.tune else ""
    return collection, f"{name.parent.name}/{_PART_OF_A_PIECE.sub('', name.stem)}{tune}"


def split(
    examples: Sequence[AnyExample], share: float | None
) -> tuple[list[AnyExample], list[AnyExample]]:
    """Training and validation examples, with no piece on both sides.

    Pieces are ranked by a hash of their name, so the split does not move with the seed. A held-out
    example that opens with the same intervals as a training one is a copy, and is dropped,
    unless that would leave none.
    """
    pieces = sorted({example.piece for example in examples}, key=_hash)
    if len(pieces) < 2:
        raise SurpriseError(
            "training needs two pieces or more, to hold one out; "
            "add some, adapt a model with --from, or pass --validation 0"
        )
    if share is None:  # About fifty pieces, within reason.
        share = min(max(50 / len(pieces), 0.04), 0.2)
    held_out = set(pieces[: min(max(1, round(share * len(pieces))), len(pieces) - 1)])
    training = [example for example in examples if example.piece not in held_out]
    validation = [example for example in examples if example.piece in held_out]
    return training, unheard(validation, training) or validation


def split_in_time(
    sources: Sequence[MusicFile], read: Callable[[MusicFile], AnyExample], share: float
) -> tuple[list[AnyExample], list[AnyExample]]:
    """The same for a single piece: the last `share` of each file's keys is held out."""
    training, validation = [], []
    for source in sources:
        onsets = [event.time for event in open_take(source).events() if isinstance(event, NoteOn)]
        cut = onsets[int((1 - share) * (len(onsets) - 1))]
        try:
            training.append(read(replace(source, passage=(0, cut))))
            validation.append(read(replace(source, passage=(cut, math.inf))))
        except SurpriseError as error:
            raise SurpriseError(
                f"{source.name} is too short to hold out its end; play on, or pass --validation 0"
            ) from error
    return training, validation


def sample_of(training: Sequence[AnyExample]) -> list[AnyExample]:
    """Stands in for validation examples when none is held out."""
    return list(training[:: math.ceil(len(training) / _SAMPLE)])


def families(examples: Sequence[Example]) -> list[int]:
    """A number from 0 for each example, shared by the files of one piece and by their copies.

    The numbers follow a hash of the pieces' names, so they do not move with the order of the files.
    """
    heads = {example.piece: example.piece for example in examples}

    def head(piece: str) -> str:
        while heads[piece] != piece:
            heads[piece] = heads[heads[piece]]
            piece = heads[piece]
        return piece

    openers: dict[bytes, str] = {}
    for example in examples:
        opener = openers.setdefault(_opening(example), example.piece)
        first, second = sorted((head(example.piece), head(opener)))
        heads[second] = first
    ranked = sorted(set(map(head, heads)), key=_hash)
    numbers = {piece: number for number, piece in enumerate(ranked)}
    return [numbers[head(example.piece)] for example in examples]


def deal(families: Sequence[int], folds: int) -> list[int]:
    """Each one's fold, from 1."""
    count = len(set(families))
    if not 2 <= folds <= count:
        remedy = "add music" if count < 2 else f"pass --folds {count} or fewer"
        raise SurpriseError(
            f"{max(folds, 2)} folds need as many distinct pieces, not {count}; {remedy}"
        )
    return [family % folds + 1 for family in families]


def unheard(examples: Sequence[AnyExample], training: Sequence[AnyExample]) -> list[AnyExample]:
    seen = {_opening(example) for example in training}
    return [example for example in examples if _opening(example) not in seen]


def opening_distribution(melodies: Iterable[Example]) -> NDArray[np.float64]:
    """How melodies begin: their first pitches, blurred the more the fewer there are."""
    counts = np.bincount([melody.pitches[0] for melody in melodies], minlength=PITCHES)
    distance = np.subtract.outer(np.arange(PITCHES), np.arange(PITCHES))
    blurred = np.exp(-np.abs(distance) / 5) @ counts
    trust = 0.8 * counts.sum() / (counts.sum() + 100)
    return np.asarray(trust * counts / counts.sum() + (1 - trust) * blurred / blurred.sum())


def _hash(piece: str) -> bytes:
    return hashlib.sha256(piece.encode()).digest()


def _opening(example: Example) -> bytes:
    return np.diff(example.pitches[:_OPENING_NOTES]).tobytes()
