"""From events to the final melody notes, each with what was known just after it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from surprise_live.analysis.hearing import Hearing
from surprise_live.ensemble import Ensemble
from surprise_live.events import Event
from surprise_live.messages import Expectation, Key, Note, Reset
from surprise_live.plugins import Heard
from surprise_live.signals.bank import comes_after


@dataclass(slots=True)
class Row:
    note: Note
    after: Expectation | None = None  # The last expectation before the next note or reset.
    signals: dict[str, float] | None = None  # At its key-down, with the keys of the same instant.
    # Seconds until its key is released or struck again, or the file ends. A held key can outlast
    # its row, so this is final only at the next row of that voice and pitch, or after the last row.
    duration: float = 0.0


def score_events(events: Iterable[Event], ensemble: Ensemble) -> Iterator[Row]:
    """The rows of an Ensemble alone, with no signals."""
    return note_rows(Hearing(ensemble), events)


def note_rows(hearing: Hearing, events: Iterable[Event], until: float = math.inf) -> Iterator[Row]:
    """A row is held back until its voice moves on, since until then it may be replaced."""
    pending: dict[str | None, Row] = {}
    held: dict[tuple[str | None, int], Row] = {}
    for message in hearing.messages(events, until):
        assert isinstance(message, Heard)
        row = pending.get(message.voice)
        if row and hearing.bank and row.signals is None and comes_after(message, row.note.time):
            row.signals = hearing.signals(row.note.time, message.voice)
        if isinstance(message, Key):
            if not message.velocity:
                _end(held.pop((message.voice, message.pitch), None), message.time)
        elif isinstance(message, Expectation):
            if row:
                row.after = message
        elif isinstance(message, Note):
            if row and not message.replaces:
                yield row
            _end(held.get((message.voice, message.pitch)), message.time)
            held[message.voice, message.pitch] = pending[message.voice] = Row(message)
        elif isinstance(message, Reset) and row:
            yield pending.pop(message.voice)
    for row in held.values():
        _end(row, hearing.time)
    for row in pending.values():
        if row.signals is None:
            row.signals = hearing.signals(row.note.time, row.note.voice)
        yield row


def _end(row: Row | None, time: float) -> None:
    if row:
        row.duration = time - row.note.time
