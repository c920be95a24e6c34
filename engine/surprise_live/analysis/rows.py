"""From events to the final melody notes, each with what was known just after it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from surprise_live.ensemble import Ensemble
from surprise_live.events import Event
from surprise_live.messages import Expectation, Note, Reset


@dataclass(slots=True)
class Row:
    note: Note
    after: Expectation | None = None  # The last expectation before the next note or reset.


def score_events(events: Iterable[Event], ensemble: Ensemble) -> Iterator[Row]:
    """A row is held back until its voice moves on, since until then it may be replaced."""
    pending: dict[str | None, Row] = {}
    for event in events:
        for message in ensemble.handle(event):
            if isinstance(message, Note | Reset):
                finished = pending.pop(message.voice, None)
                if finished and not (isinstance(message, Note) and message.replaces):
                    yield finished
                if isinstance(message, Note):
                    pending[message.voice] = Row(message)
            elif isinstance(message, Expectation) and message.voice in pending:
                pending[message.voice].after = message
    yield from pending.values()
