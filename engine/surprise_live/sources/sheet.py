"""Music that is written down as notes: a score, a table or a Python list."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from surprise_live.events import PITCHES, Event, NoteOff, NoteOn, Tempo

GAP = 0.5  # Seconds between notes that have no times.
VELOCITY = 80
_CHANNELS = 16
_LATEST = 1e9


def text_of(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "replace")


class Place(NamedTuple):
    """Where a note stands in its file, as far as the format says."""

    bar: int | None = None
    beat: float | None = None  # From 1, in the beats of the time signature: two to a bar of 6/8.
    part: str | None = None
    spelling: str | None = None  # Such as F#4 or Bb3.


Placed = tuple[Event, Place | None]


@dataclass(slots=True)
class WrittenNote:
    """Raises ValueError for a note that cannot be played."""

    pitch: float
    time: float
    duration: float | None = None  # None lasts until its part's next note.
    velocity: float = VELOCITY
    part: int = 1
    place: Place | None = None

    def __post_init__(self) -> None:
        if self.pitch not in range(PITCHES):
            raise ValueError(f"pitch must be a whole number from 0 to 127, not {self.pitch:g}")
        if self.velocity not in range(1, 128):
            raise ValueError(f"velocity must be from 1 to 127, not {self.velocity:g}")
        if not (0 <= self.time < _LATEST and 0 <= (self.duration or 0) < _LATEST):
            raise ValueError("time and duration must be 0 seconds or more")


@dataclass
class Sheet:
    notes: Sequence[WrittenNote]
    parts: Sequence[str] = ("",)  # Their names. A note's `part` counts them from 1.
    beat: float | None = None  # Seconds, of a quarter note at the start.
    warnings: set[str] = field(default_factory=set)

    def placed_events(self, parts: Collection[int] | None = None) -> Iterator[Placed]:
        """In time order, from all parts or from those with the given numbers.

        Each part has a channel of its own, so that a `--voice` can follow it.
        """
        notes = [note for note in self.notes if parts is None or note.part in parts]
        notes.sort(key=lambda note: note.time)
        onsets = sorted({(note.part, note.time) for note in notes})
        following = {onset: then[1] for onset, then in pairwise(onsets) if onset[0] == then[0]}
        placed: list[Placed] = [(Tempo(0.0, self.beat), None)] if self.beat else []
        for note in notes:
            end = following.get((note.part, note.time), note.time + GAP)
            if note.duration is not None:
                end = note.time + note.duration
            pitch, channel = int(note.pitch), (note.part - 1) % _CHANNELS + 1
            # Rounded, so that a repeated pitch still ends before it starts again when 0.1 + 0.2
            # comes out later than 0.3.
            key = NoteOn(round(note.time, 9), pitch, int(note.velocity), channel, "file")
            placed += (key, note.place), (NoteOff(round(end, 9), pitch, channel, "file"), None)
        # Stable, so at one instant earlier notes end before later ones start.
        return iter(sorted(placed, key=lambda pair: pair[0].time))
