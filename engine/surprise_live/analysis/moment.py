"""What every signal was at one moment of a take."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping

from surprise_live.analysis.hearing import Hearing
from surprise_live.analysis.rows import note_rows
from surprise_live.events import Event
from surprise_live.signals.explanation import Moment
from surprise_live.signals.functions import UNKNOWN

_NOTES_SHOWN = 8


def rebuild(hearing: Hearing, events: Iterable[Event], time: float, voice: str | None) -> Moment:
    """Replays a take up to and including `time`."""
    every = note_rows(hearing, hearing.messages(events, time))
    own = (row for row in every if row.note.voice == voice)
    rows = list(deque(own, _NOTES_SHOWN))
    values = _or_unknown(hearing.signals(time, voice))
    since_reset = int(values["position"]) + 1 if values["position"] >= 0 else 0
    notes = [
        (row.note, _or_unknown(row.signals)) for row in rows[max(len(rows) - since_reset, 0) :]
    ]
    return Moment(time, values, notes)


def _or_unknown(known: Mapping[str, float] | None) -> Mapping[str, float]:
    return defaultdict(lambda: UNKNOWN, known or {})
