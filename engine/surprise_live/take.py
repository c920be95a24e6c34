"""Recordings, and opening any file of music as a stream of events.

A recording is JSON Lines: a header, then each event as it arrived, before any filter. Version 2
added the events `program` and `change`, and the fields `arrived`, `is_drum` and `confidence`.
"""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from surprise_live import limits
from surprise_live.errors import SurpriseError, require_package
from surprise_live.events import Event, NoteOff, NoteOn, Recorded, Sound, Unplug
from surprise_live.midi.decoder import without_drums
from surprise_live.midi.reader import MidiFile
from surprise_live.scoring import Scoring
from surprise_live.sources.audio.formats import SOUND_SUFFIXES, is_sound
from surprise_live.sources.library import (
    RECORDING_MARK,
    TABLE_SUFFIXES,
    MusicFile,
    is_recording,
    pieces_in,
    within_limit,
)
from surprise_live.sources.note_table import read_csv
from surprise_live.sources.settings import SoundSettings
from surprise_live.sources.sheet import Place, Placed, Sheet

if TYPE_CHECKING:
    from surprise_live.sources.audio.file import Content

FORMAT_VERSION = 2
FORMAT = RECORDING_MARK

Tracks = str | int | Sequence[str | int] | None

_LONGEST_SECONDS = 1e9
_START_BYTES = 1 << 16  # Enough to tell what a file is, and the whole of most.
_decode_event = msgspec.json.Decoder(Recorded).decode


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
    placed: Callable[[], Iterator[Placed]] | None = None
    events_from: Callable[[float], Iterator[Event]] | None = None  # A short cut to a passage.

    def placed_events(self) -> Iterator[Placed]:
        """`events`, each with its place in the file, if it has one."""
        return self.placed() if self.placed else ((event, None) for event in self.events())

    def check_models(self, melody: str | None, harmony: str | None) -> None:
        """Given their digests, or None for one that is not in use."""
        pairs = (self.model_hash, melody), (self.harmony_hash, harmony)
        if any(None not in pair and pair[0] != pair[1] for pair in pairs):
            self.warnings.add("recorded with another model, so the values differ from the show's")

    def passage(self, start: float, end: float) -> "Take":
        """From `start` to `end`, in seconds, with `start` as its time zero."""
        events = partial(self.events_from, start) if self.events_from else self.events
        return replace(
            self, events=lambda: _passage(events(), start, end), placed=None, events_from=None
        )


def open_take(
    source: MusicFile,
    *,
    track: Tracks = None,
    keep_drums: bool = False,
    sound: SoundSettings | None = None,
) -> Take:
    """`track` picks tracks or parts by number or name, in place of the source's own `tracks`.

    With `sound`, which says how to hear it, a file of sound gives its Sound as well as its notes.
    """
    take = _open(source, _listed(track) or source.tracks, keep_drums, sound)
    return take.passage(*source.passage) if source.passage else take


def open_path(
    path: Path,
    *,
    track: Tracks = None,
    keep_drums: bool = False,
    sound: SoundSettings | None = None,
) -> Take:
    """The same, for a command that takes one file: errors name it."""
    try:
        first, *others = pieces_in(MusicFile(path))
        take = open_take(first, track=track, keep_drums=keep_drums, sound=sound)
    except SurpriseError as error:
        raise SurpriseError(f"{path}: {error}") from error
    if others:
        take.warnings.add(f"this is the first of its tunes; the next is {others[0].name}")
    return take


def open_upload(data: bytes, sound: SoundSettings) -> Take:
    """A client's MIDI or sound. It may not send a recording, which can name a model's file."""
    if is_sound(data):
        return _open_sound(data, data, sound)
    return _open_midi(MidiFile(within_limit(data)), (), keep_drums=True)


def take_of(sheet: Sheet, track: Tracks = None) -> Take:
    parts = find_tracks(sheet.parts, _listed(track)) if _listed(track) else None
    return Take(
        lambda: (event for event, _ in sheet.placed_events(parts)),
        sheet.warnings,
        placed=lambda: sheet.placed_events(parts),
    )


def find_tracks(names: Sequence[str], wanted: Iterable[str]) -> set[int]:
    """The tracks with these numbers, counted from 1, or these names, or these parts of names."""
    folded, numbers = dict(enumerate(map(str.casefold, names), 1)), set()
    for track in wanted:
        found = [number for number, name in folded.items() if name == track.casefold()]
        if not track.isdecimal():
            found = found or [number for number, name in folded.items() if track.casefold() in name]
        # A table's parts may be called by numbers, which then mean more than their order.
        elif not (found and all(map(str.isdecimal, names))) and int(track) in folded:
            found = [int(track)]
        if not found:
            listing = ", ".join(f"{number} {name}".strip() for number, name in enumerate(names, 1))
            raise SurpriseError(f"no track {track!r}; choose from: {listing}")
        numbers.update(found)
    return numbers


def _listed(track: Tracks) -> list[str]:
    return list(map(str, [track] if isinstance(track, str | int) else track or ()))


def _open(
    source: MusicFile, tracks: Sequence[str], keep_drums: bool, sound: SoundSettings | None
) -> Take:
    is_pipe = source.is_pipe
    data = source.start(limits.FILE_BYTES + 1 if is_pipe else _START_BYTES)
    if len(data) > limits.FILE_BYTES:
        raise SurpriseError(
            f"a pipe may hold {limits.FILE_BYTES // limits.MEGABYTE} MB; name a file"
        )
    if is_sound(data) or (source.suffix in SOUND_SUFFIXES and not data.startswith(b"MThd")):
        if tracks:
            raise SurpriseError("sound has no tracks; pick a channel with --audio-channel")
        file = source.open if source.member else source.path  # Read as it is heard.
        return _open_sound(data if is_pipe else file, data, sound)
    if len(data) == _START_BYTES and not is_pipe:
        data = source.read(limits.RECORDING_BYTES if is_recording(data) else limits.FILE_BYTES)
    if is_recording(data):
        if tracks:
            raise SurpriseError("a recording has no tracks; leave out --track")
        return _open_recording(data, keep_drums)
    if source.notation and not data.startswith(b"MThd"):
        require_package("music21", f"reading {source.notation}")
        from surprise_live.sources.notation import read_score

        return take_of(read_score(data, source.notation), tracks)
    if source.suffix in TABLE_SUFFIXES and not data.startswith(b"MThd"):
        return take_of(read_csv(data), tracks)
    return _open_midi(MidiFile(data), tracks, keep_drums)


def _open_sound(content: "Content", start: bytes, settings: SoundSettings | None) -> Take:
    from surprise_live.sources.audio.file import SoundFile

    file = SoundFile(content, start, settings or SoundSettings())

    def events(start: float = 0) -> Iterator[Event]:
        return (event for event in file.events(start) if settings or not isinstance(event, Sound))

    return Take(events, file.warnings, events_from=events)


def _open_midi(file: MidiFile, tracks: Sequence[str], keep_drums: bool) -> Take:
    numbers = find_tracks(file.track_names(), tracks) if tracks else None

    def placed() -> Iterator[Placed]:
        places = cache(lambda track: Place(part=str(track)))
        return ((event, places(track)) for track, event in file.numbered_events(numbers))

    return Take(
        lambda: file.events(numbers, keep_drums=keep_drums),
        file.warnings,
        placed=placed if keep_drums else None,
    )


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
        if event.time >= start or not isinstance(event, NoteOn | NoteOff | Sound):
            event.time = max(event.time - start, 0)
            event.arrived = event.arrived and max(event.arrived - start, 0)
            yield event
