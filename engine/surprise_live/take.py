"""Recordings, and opening either a recording or a MIDI file as a stream of events.

A recording is JSON Lines: a header, then each event as it arrived, before any filter. Version 2
added the events `program` and `change`, and the fields `arrived` and `is_drum`.
"""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from surprise_live import limits
from surprise_live.errors import SurpriseError
from surprise_live.events import Event, NoteOff, NoteOn, Unplug
from surprise_live.midi.decoder import without_drums
from surprise_live.midi.reader import MidiFile
from surprise_live.scoring import Scoring
from surprise_live.sources.library import MusicFile

FORMAT_VERSION = 2
FORMAT = "surprise-live take"

_LONGEST_SECONDS = 1e9
_decode_event = msgspec.json.Decoder(Event).decode


class Header(msgspec.Struct):
    format: str
    version: int
    started: str
    model_hash: str
    scoring: msgspec.Raw  # Decoded only once the version is known to be one that we read.
    harmony_hash: str | None = None


@dataclass
class Take:
    events: Callable[[], Iterator[Event]]  # Each call starts from the beginning.
    warnings: set[str]  # Complete once the events have been read.
    scoring: Scoring | None = None  # A recording's own.
    model_hash: str | None = None
    harmony_hash: str | None = None

    def check_models(self, melody: str | None, harmony: str | None) -> None:
        """Given their digests, or None for one that is not in use."""
        pairs = (self.model_hash, melody), (self.harmony_hash, harmony)
        if any(None not in pair and pair[0] != pair[1] for pair in pairs):
            self.warnings.add("recorded with another model, so the values differ from the show's")

    def passage(self, start: float, end: float) -> "Take":
        """From `start` to `end`, in seconds, with `start` as its time zero."""
        return replace(self, events=lambda: _passage(self.events(), start, end))


def open_take(source: MusicFile, *, track: str | None = None, keep_drums: bool = False) -> Take:
    data = source.start(limits.FILE_BYTES + 1)
    is_recording = FORMAT.encode() in data[:64]
    if len(data) > limits.FILE_BYTES:
        data = source.read(limits.RECORDING_BYTES if is_recording else limits.FILE_BYTES)
    if is_recording:
        if track is not None:
            raise SurpriseError("a recording has no tracks; leave out --track")
        return _open_recording(data, keep_drums)
    file = MidiFile(data)
    part = None if track is None else file.find_tracks(track)
    return Take(lambda: file.events(part, keep_drums=keep_drums), file.warnings)


def open_path(path: Path, *, track: str | None = None, keep_drums: bool = False) -> Take:
    """The same, for a command that takes one file: errors name it."""
    try:
        return open_take(MusicFile(path), track=track, keep_drums=keep_drums)
    except SurpriseError as error:
        raise SurpriseError(f"{path}: {error}") from error


def _open_recording(data: bytes, keep_drums: bool) -> Take:
    first_line = io.BytesIO(data).readline().removeprefix(codecs.BOM_UTF8)
    try:
        header = msgspec.json.decode(first_line, type=Header)
        if header.version > FORMAT_VERSION:
            raise SurpriseError("recorded by a newer surprise-live; upgrade to open it")
        scoring = msgspec.json.decode(header.scoring, type=Scoring)
    except ValueError as error:
        raise SurpriseError(f"the first line is damaged ({error}); restore a copy") from error
    warnings: set[str] = set()

    def events() -> Iterator[Event]:
        recorded = _events(io.BytesIO(data), warnings)
        # A show that scored its drums is replayed with them.
        return recorded if keep_drums or scoring.keep_drums else without_drums(recorded)

    return Take(events, warnings, scoring, header.model_hash, header.harmony_hash)


def _events(lines: io.BytesIO, warnings: set[str]) -> Iterator[Event]:
    time = 0.0
    for number, line in enumerate(lines, 1):
        if number == 1 or line.isspace():
            continue
        try:
            event = _decode_event(line)
            if not (time <= event.arrival <= _LONGEST_SECONDS and 0 <= event.time <= event.arrival):
                raise ValueError("its time is out of order")
        except ValueError as error:
            if line.endswith(b"\n"):
                raise SurpriseError(
                    f"line {number} is damaged ({error}); delete that line"
                ) from error
            warnings.add("the recording is cut short; read as far as it goes")
            return
        time = event.arrival
        yield event


def _passage(events: Iterable[Event], start: float, end: float) -> Iterator[Event]:
    """What came before it sets the pedals and settings, but sounds no note."""
    for event in events:
        if event.time >= end:
            yield Unplug(end - start, "")  # The passage lasts to its end, so a loop keeps time.
            return
        if event.time >= start or not isinstance(event, NoteOn | NoteOff):
            event.time = max(event.time - start, 0)
            event.arrived = event.arrived and max(event.arrived - start, 0)
            yield event
