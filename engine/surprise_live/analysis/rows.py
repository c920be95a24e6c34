"""From events to the final melody notes, each with what was known just after it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from surprise_live.ensemble import Ensemble
from surprise_live.events import Event
from surprise_live.messages import Expectation, Key, Note, Reset
from surprise_live.signals.bank import SignalBank


@dataclass(slots=True)
class Row:
    note: Note
    after: Expectation | None = None  # The last expectation before the next note or reset.
    signals: dict[str, float] | None = None  # At its key-down, with the keys of the same instant.
    # Seconds until its key is released or struck again, or the file ends. A held key can outlast
    # its row, so this is final only at the next row of that voice and pitch, or after the last row.
    duration: float = 0.0


def score_events(
    events: Iterable[Event], ensemble: Ensemble, bank: SignalBank | None = None
) -> Iterator[Row]:
    """A row is held back until its voice moves on, since until then it may be replaced."""
    pending: dict[str | None, Row] = {}
    held: dict[tuple[str | None, int], Row] = {}
    time = 0.0
    for event in events:
        if bank and event.time > time:
            for row in pending.values():
                _read_signals(row, bank)
        time = event.time
        for message in ensemble.handle(event):
            if isinstance(message, Key):
                if not message.velocity:
                    _end(held.pop((message.voice, message.pitch), None), time)
            elif isinstance(message, Expectation):
                if message.voice in pending:
                    pending[message.voice].after = message
            elif isinstance(message, Note | Reset):
                finished = pending.pop(message.voice, None)
                if finished and not (isinstance(message, Note) and message.replaces):
                    yield _read_signals(finished, bank)
                if isinstance(message, Note):
                    _end(held.get((message.voice, message.pitch)), time)
                    held[message.voice, message.pitch] = pending[message.voice] = Row(message)
            if bank:
                bank.hear(message)
    for row in held.values():
        _end(row, time)
    for row in pending.values():
        yield _read_signals(row, bank)


def _read_signals(row: Row, bank: SignalBank | None) -> Row:
    if bank and row.signals is None:
        row.signals = bank.read(row.note.time, row.note.voice)
    return row


def _end(row: Row | None, time: float) -> None:
    if row:
        row.duration = time - row.note.time
