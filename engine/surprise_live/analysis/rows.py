"""From events to rows: the final melody notes, every key, every chord, or frames of signals.

A row is held back until nothing more can change it, its duration included.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from surprise_live import limits
from surprise_live.analysis.hearing import Hearing, handed_over
from surprise_live.analysis.outlook import Outlook
from surprise_live.ensemble import Ensemble
from surprise_live.errors import SurpriseError
from surprise_live.events import SOUND_RATE, Event, Sound
from surprise_live.messages import Chord, Expectation, Key, Message, Note, Pulse, Reset
from surprise_live.plugins import Heard
from surprise_live.signals.bank import comes_after
from surprise_live.signals.sound import LATEST_NOTE
from surprise_live.sources.sheet import Place

Signals = dict[str, float] | None
_HELD = -1.0  # The duration of a key that is still down.
_LONGEST_CHORD = 10.0  # Seconds, however it is rolled. After that no verdict on its keys changes.


@dataclass(slots=True)
class NoteRow:
    note: Note
    after: Expectation | None = None  # The last expectation before the next note or reset.
    signals: Signals = None  # At its key-down, with the keys of the same instant.
    duration: float = _HELD  # Seconds until it is released or struck again, or the file ends.
    place: Place | None = None
    outlook: Outlook | None = None  # From before it.


@dataclass(slots=True)
class KeyRow:
    key: Key
    signals: Signals = None  # Just after it went down.
    place: Place | None = None
    is_melody: bool = False
    duration: float = _HELD


@dataclass(slots=True)
class ChordRow:
    chord: Chord
    signals: Signals = None  # Once it was complete.
    place: Place | None = None  # Of its first key.


@dataclass(slots=True)
class FrameRow:
    time: float
    voice: str | None
    signals: Signals


Struck = TypeVar("Struck", NoteRow, KeyRow)


def score_events(events: Iterable[Event], ensemble: Ensemble) -> Iterator[NoteRow]:
    """The melody of an Ensemble alone, with no signals."""
    hearing = Hearing(ensemble)
    return note_rows(hearing, hearing.messages(events))


def note_rows(hearing: Hearing, messages: Iterable[Message]) -> Iterator[NoteRow]:
    """For `hearing.messages`. A note comes once its voice moves on, and cannot replace it."""
    held, final = _Held(), deque[NoteRow]()
    latest: dict[str | None, NoteRow] = {}
    places: dict[tuple[str | None, int], Place | None] = {}  # For a note that follows its key.
    for message in messages:
        if hearing.bank:
            _read_signals(hearing, latest, message)
        if type(message) is Key:
            row = latest.get(message.voice)
            if message.velocity:
                places[message.voice, message.pitch] = hearing.place
            if message.velocity and row and _is_note_of(row.note, message):
                row.place = hearing.place
            else:
                held.release(message)  # Or it is struck again, as accompaniment.
        elif type(message) is Note:
            if (row := latest.get(message.voice)) and not message.replaces:
                final.append(row)
            row = latest[message.voice] = held.strike(message, NoteRow(message))
            row.place = places.get((message.voice, message.pitch))
            row.outlook = hearing.outlooks.before_next_note() if hearing.outlooks else None
        elif type(message) is Expectation and message.voice in latest:
            latest[message.voice].after = message
        elif type(message) is Reset and message.voice in latest:
            final.append(latest.pop(message.voice))
        while final and final[0].duration != _HELD:
            yield final.popleft()
    held.release_all(hearing.time)
    for row in latest.values():
        if row.signals is None:
            row.signals = hearing.signals(row.note.time, row.note.voice)
    yield from (*final, *sorted(latest.values(), key=lambda row: row.note.time))


def _read_signals(hearing: Hearing, latest: dict[str | None, NoteRow], coming: Message) -> None:
    """Of the notes for which it would be too late, once the bank has heard `coming`."""
    for voice, row in latest.items():
        if row.signals is not None:
            continue
        if isinstance(coming, Heard):
            is_due = coming.voice == voice and comes_after(coming, row.note.time)
        else:  # The sound is about to move on.
            is_due = isinstance(coming, Pulse) and row.note.time < coming.time - LATEST_NOTE
        if is_due:
            row.signals = hearing.signals(row.note.time, voice)


def key_rows(hearing: Hearing, messages: Iterable[Message]) -> Iterator[KeyRow]:
    """For `hearing.heard`. A key's Note comes before it or, if it is in doubt, after."""
    held, rows = _Held(), deque[KeyRow]()
    melodies: dict[str | None, deque[Note]] = defaultdict(deque)  # Notes of the waiting rows.

    def judged(row: KeyRow) -> KeyRow:
        melody = melodies[row.key.voice]
        if melody and _is_note_of(melody[0], row.key):
            row.is_melody = True
            melody.popleft()
        return row

    for message in messages:
        if isinstance(message, Note):
            melody = melodies[message.voice]
            if message.replaces and melody:
                melody.pop()
            melody.append(message)
        elif isinstance(message, Key):
            if message.velocity:
                signals = hearing.signals(message.time, message.voice)
                rows.append(held.strike(message, KeyRow(message, signals, hearing.place)))
            else:
                held.release(message)
            past = message.time - _LONGEST_CHORD
            while rows and rows[0].duration != _HELD and rows[0].key.time < past:
                yield judged(rows.popleft())
    held.release_all(hearing.time)
    yield from map(judged, rows)


def chord_rows(hearing: Hearing, messages: Iterable[Message]) -> Iterator[ChordRow]:
    """For `hearing.heard`."""
    places: dict[str | None, Place | None] = {}
    for message in messages:
        if isinstance(message, Chord):
            signals = hearing.signals(message.complete, message.voice)
            yield ChordRow(message, signals, places.get(message.voice))
        elif isinstance(message, Key) and message.velocity and not message.joins:
            places[message.voice] = hearing.place


def frame_rows(hearing: Hearing, events: Iterable[Event], rate: float) -> Iterator[FrameRow]:
    """From time 0 to the end. A frame has heard all that arrived up to and at its time."""

    def frame(time: float) -> Iterator[FrameRow]:
        hearing.wait(time)
        for voice in hearing.ensemble.voices:
            yield FrameRow(time, voice, hearing.signals(time, voice))

    number, end = 0, -1.0
    for event in events:
        due = handed_over(event)
        end = max(end, due + len(event.samples) / SOUND_RATE if isinstance(event, Sound) else due)
        if end * rate > limits.FILE_FRAMES:
            raise SurpriseError(f"more than {limits.FILE_FRAMES:,} frames; lower --rate")
        while number / rate < due:
            yield from frame(number / rate)
            number += 1
        hearing.hear(event)
    while number / rate <= end:
        yield from frame(number / rate)
        number += 1


class _Held:
    """Gives each row its duration when its key comes up."""

    def __init__(self) -> None:
        self._down: dict[tuple[str | None, int], tuple[NoteRow | KeyRow, float]] = {}

    def strike(self, key: Note | Key, row: Struck) -> Struck:
        self.release(key)
        self._down[key.voice, key.pitch] = row, key.time
        return row

    def release(self, key: Note | Key) -> None:
        if down := self._down.pop((key.voice, key.pitch), None):
            row, onset = down
            row.duration = max(key.time - onset, 0.0)

    def release_all(self, time: float) -> None:
        for row, onset in self._down.values():
            row.duration = max(time - onset, 0.0)


def _is_note_of(note: Note, key: Key) -> bool:
    return note.pitch == key.pitch and note.time == key.time
