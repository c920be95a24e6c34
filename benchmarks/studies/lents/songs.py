"""Melodies whose files carry a key signature, split three ways by piece."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.paths import DATA
from surprise_live.events import Event, NoteOff, NoteOn
from surprise_live.midi.reader import MidiFile
from surprise_live.sources.library import find_files
from surprise_live.training.corpus import Melody, split

ESSEN = "folk-essen"
HYMNS = ("hymn-freehymns", "hymn-openhymnal")
COLLECTIONS = (
    ESSEN,
    *HYMNS,
    *("folk-airds", "folk-nottingham", "folk-oneills", "folk-ryans"),
    *("jazz-openewld", "jazz-weimar"),
)
_KEY_SIGNATURE = re.compile(rb"\xff\x59\x02(.)([\0\1])", re.DOTALL)
_ESSEN_NUMBER = re.compile(r"[A-Z]+\d+")  # A0004B and A0004C are variants of one song.


@dataclass(frozen=True, slots=True)
class Song(Melody):
    lengths: np.ndarray  # Seconds from each key-down to its release.
    key: int  # Numbered as by KeyFinder.

    @property
    def is_major(self) -> bool:
        return self.key < 12


class Split(NamedTuple):
    training: list[Song]
    validation: list[Song]
    test: list[Song]


@cache
def load_songs() -> Split:
    songs = [song for name in COLLECTIONS for song in read_songs(DATA / "train" / f"{name}.zip")]
    rest, test = split(songs, 0.15)
    return Split(*split(rest, 0.08), test)


def read_songs(archive: Path) -> Iterator[Song]:
    for source in find_files([archive]):
        data = source.read()
        if signature := _KEY_SIGNATURE.search(data):
            sharps, minor = int.from_bytes(signature[1], signed=True), ord(signature[2])
            notes, lengths = _notes(MidiFile(data).events())
            number = archive.stem == ESSEN and _ESSEN_NUMBER.match(source.member)
            yield Song(
                collection=archive.stem,
                piece=number[0] if number else source.member.casefold(),
                pitches=np.array([note.pitch for note in notes]),
                times=np.array([note.time for note in notes]),
                lengths=np.array(lengths),
                key=(7 * sharps + 9 * minor) % 12 + 12 * minor,
            )


def transpose_key(key: int, semitones: int) -> int:
    return (key + semitones) % 12 + key // 12 * 12


def _notes(events: Iterator[Event]) -> tuple[list[NoteOn], list[float]]:
    notes, lengths, latest = [], [], {}
    for event in events:
        if isinstance(event, NoteOn):
            latest[event.pitch] = len(notes)
            notes.append(event)
            lengths.append(0.0)
        elif isinstance(event, NoteOff) and event.pitch in latest:
            lengths[latest[event.pitch]] = event.time - notes[latest[event.pitch]].time
    return notes, lengths
