"""What a plot shows of one file, gathered while its rows stream past."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from surprise_live.analysis.rows import Row
from surprise_live.analysis.scorer import Scorer
from surprise_live.events import Event, NoteOff, NoteOn

MOST_NOTES = 20_000


class Bar(NamedTuple):
    pitch: int
    start: float
    end: float


class Roll:
    """Every key of a file, and each model's melody. A long file is cut at `until`."""

    def __init__(self, name: str, events: Iterable[Event], keep_drums: bool = False) -> None:
        self.name = name
        self.until = math.inf
        self.keys = list(
            self._bars(e for e in events if keep_drums or not getattr(e, "is_drum", 0))
        )
        self.melodies: dict[str, list[Row]] = {}

    @property
    def is_cut(self) -> bool:
        return self.until < math.inf

    def follow(self, scorer: Scorer, rows: Iterable[Row]) -> Iterator[Row]:
        """Pass the rows on, keeping those that will be drawn."""
        label = f"{scorer.name} {scorer.hash}".strip()
        kept = self.melodies[label] = []
        for row in rows:
            if row.note.time <= self.until and len(kept) < MOST_NOTES:
                kept.append(row)
            yield row
        for row in kept:
            row.after = row.signals = None  # Large, and not drawn.

    def _bars(self, events: Iterable[Event]) -> Iterator[Bar]:
        down: dict[int, float] = {}
        struck, time = 0, 0.0
        for event in events:
            time = event.time
            if isinstance(event, NoteOn | NoteOff) and event.pitch in down:
                yield Bar(event.pitch, down.pop(event.pitch), time)
            if isinstance(event, NoteOn):
                if struck == MOST_NOTES:
                    self.until = time
                    break
                down[event.pitch] = time
                struck += 1
        yield from (Bar(pitch, start, time) for pitch, start in down.items())
