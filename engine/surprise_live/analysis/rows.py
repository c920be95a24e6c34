"""From events to rows: the final melody notes, every key, or every chord.

A row is held back until nothing more can change it, so rows are in order within each voice.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from surprise_live.analysis.hearing import Hearing
from surprise_live.ensemble import Ensemble
from surprise_live.events import Event
from surprise_live.messages import Chord, Expectation, Key, Message, Note, Reset
from surprise_live.plugins import Heard
from surprise_live.signals.bank import comes_after

Signals = dict[str, float] | None
_HELD = -1.0  # The duration of a key that is still down.


@dataclass(slots=True)
class NoteRow:
    note: Note
    after: Expectation | None = None  # The last expectation before the next note or reset.
    signals: Signals = None  # At its key-down, with the keys of the same instant.
    duration: float = _HELD  # Seconds until it is released or struck again, or the file ends.


@dataclass(slots=True)
class KeyRow:
    key: Key
    signals: Signals = None  # Just after it went down.
    is_melody: bool = False
    duration: float = _HELD


@dataclass(slots=True)
class ChordRow:
    chord: Chord
    signals: Signals = None  # Once it was complete.


Struck = TypeVar("Struck", NoteRow, KeyRow)


def score_events(events: Iterable[Event], ensemble: Ensemble) -> Iterator[NoteRow]:
    """The melody of an Ensemble alone, with no signals."""
    hearing = Hearing(ensemble)
    return note_rows(hearing, hearing.messages(events))


def note_rows(hearing: Hearing, messages: Iterable[Message]) -> Iterator[NoteRow]:
    """For `hearing.messages`. A voice's latest note may still be replaced."""
    lines: dict[str | None, _Line[NoteRow]] = defaultdict(_Line)
    latest: dict[str | None, NoteRow] = {}
    for message in messages:
        assert isinstance(message, Heard)
        line, row = lines[message.voice], latest.get(message.voice)
        if row and hearing.bank and row.signals is None and comes_after(message, row.note.time):
            row.signals = hearing.signals(row.note.time, message.voice)
        if isinstance(message, Key):
            if not message.velocity:
                line.release(message.pitch, message.time)
            elif not (row and _is_note_of(row.note, message)):
                line.release(message.pitch, message.time)  # Struck again, as accompaniment.
        elif isinstance(message, Expectation):
            if row:
                row.after = message
        elif isinstance(message, Note):
            if row and message.replaces:
                line.rows.pop()
            yield from line.released(len(line.rows))
            latest[message.voice] = line.strike(NoteRow(message), message)
        elif isinstance(message, Reset):
            latest.pop(message.voice, None)
            yield from line.released(len(line.rows))
    for row in latest.values():
        if row.signals is None:
            row.signals = hearing.signals(row.note.time, row.note.voice)
    for line in lines.values():
        yield from line.finish(hearing.time)


def key_rows(hearing: Hearing, messages: Iterable[Message]) -> Iterator[KeyRow]:
    """For `hearing.heard`. A key's Note comes before it or, if it is in doubt, after."""
    lines: dict[str | None, _Line[KeyRow]] = defaultdict(_Line)
    notes: dict[str | None, Note] = {}  # Each voice's latest, which may still be replaced.
    unjudged: dict[str | None, deque[KeyRow]] = defaultdict(deque)  # The end of each line.

    def judge(voice: str | None, before: float) -> None:
        note, keys = notes.pop(voice, None), unjudged[voice]
        if note and (row := next((row for row in keys if _is_note_of(note, row.key)), None)):
            row.is_melody = True
            while keys.popleft() is not row:
                pass
        while keys and keys[0].key.time < before:
            keys.popleft()

    for message in messages:
        if isinstance(message, Key):
            line = lines[message.voice]
            if message.velocity:
                row = KeyRow(message, hearing.signals(message.time, message.voice))
                unjudged[message.voice].append(line.strike(row, message))
            else:
                line.release(message.pitch, message.time)
            yield from line.released(len(line.rows) - len(unjudged[message.voice]))
        elif isinstance(message, Note):
            if not message.replaces:
                judge(message.voice, message.time)
            notes[message.voice] = message
    for voice, line in lines.items():
        judge(voice, math.inf)
        yield from line.finish(hearing.time)


def chord_rows(hearing: Hearing, messages: Iterable[Message]) -> Iterator[ChordRow]:
    """For `hearing.heard`."""
    for message in messages:
        if isinstance(message, Chord):
            yield ChordRow(message, hearing.signals(message.complete, message.voice))


class _Line(Generic[Struck]):
    """One voice's rows, waiting in order for their keys to come up."""

    def __init__(self) -> None:
        self.rows: deque[Struck] = deque()
        self._down: dict[int, tuple[Any, float]] = {}  # By pitch: a row and its onset.

    def strike(self, row: Struck, key: Note | Key) -> Struck:
        self.release(key.pitch, key.time)
        self._down[key.pitch] = row, key.time
        self.rows.append(row)
        return row

    def release(self, pitch: int, time: float) -> None:
        if pitch in self._down:
            row, onset = self._down.pop(pitch)
            row.duration = max(time - onset, 0.0)

    def released(self, most: int) -> Iterator[Struck]:
        for _ in range(most):
            if self.rows[0].duration == _HELD:
                return
            yield self.rows.popleft()

    def finish(self, time: float) -> Iterable[Struck]:
        for pitch in list(self._down):
            self.release(pitch, time)
        return self.rows


def _is_note_of(note: Note, key: Key) -> bool:
    return note.pitch == key.pitch and note.time == key.time
