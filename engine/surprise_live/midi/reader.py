"""A tolerant reader of Standard MIDI Files.

Each library that we tried refuses, or silently loses notes from, files that people really have.
This one reads past everything that does not bear on notes or their times.
"""

import heapq
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from operator import itemgetter

from surprise_live import limits
from surprise_live.errors import SurpriseError
from surprise_live.events import Event, Tempo
from surprise_live.midi.decoder import NOTE_ON, SYSEX, Decoder, without_drums

_META, _SYSEX_ESCAPE = 0xFF, 0xF7
_TRACK_NAME, _PORT, _END_OF_TRACK, _TEMPO = 0x03, 0x21, 0x2F, 0x51
_TRACK_END = bytes([_META, _END_OF_TRACK, 0])
_NAMES_PORT = bytes([_META, _PORT, 1])
_CHUNK_OR_END = re.compile(rb"[A-Z][A-Za-z ]{3}\0|\Z")
_AS_FAR = "read as far as it goes"
_CUT_SHORT = f"the file is cut short; {_AS_FAR}"
_DEFAULT_SECONDS_PER_BEAT = 0.5
_FRAME_RATES = {0xE8: 24, 0xE7: 25, 0xE3: 30_000 / 1001, 0xE2: 30}  # By the division's first byte.
# In beats. A gap up to the first is always believed, and one past the second never: at 120 beats
# a minute they are 100 minutes and 14 hours.
_LONG_GAP, _IMPOSSIBLE_GAP = 12_000, 100_000
_LONGEST_STEP_BACK = 64  # Beats.
_DELTA_RANGE = 1 << 28
_QUANTITY_BYTES = 10  # The standard allows four, but a negative 64-bit number fills ten.
_WRAPPER_BYTES = 4096  # RIFF and MacBinary headers are far shorter.
_SEQUENTIAL_FORMAT = 2
_SHORTEST_NOTE_BYTES = 3
_DATA_BYTES = [
    {0xF1: 1, 0xF2: 2, 0xF3: 1}.get(status, 0) if status >= SYSEX
    else 1 if 0xC0 <= status < 0xE0
    else 2
    for status in range(256)
]  # fmt: skip

# Tick, track number and message. A meta event is 0xFF, its type, then its payload.
_Entry = tuple[int, int, bytes]


class MidiFile:
    """A file's bytes, decoded as they are read. Damage that was read past lands in `warnings`."""

    def __init__(self, data: bytes) -> None:
        start = data.find(b"MThd", 0, _WRAPPER_BYTES)
        if start < 0 or len(data) < start + 14 or data.startswith(b"PK"):
            raise SurpriseError("not a MIDI file; export it as a Standard MIDI File")
        self._format = int.from_bytes(data[start + 8 : start + 10])
        self._division = int.from_bytes(data[start + 12 : start + 14])
        self._frame_rate = _FRAME_RATES.get(self._division >> 8)
        if self._division & (0xFF if self._frame_rate else 0xFFFF) == 0:
            raise SurpriseError("the header gives no time unit; export the file again")
        self.warnings: set[str] = set()
        if self._division & 0x8000 and not self._frame_rate:
            self.warnings.add(
                f"the header's time unit is no SMPTE rate; read as {self._division:,} ticks a beat"
            )
        self._tracks = list(self._chunks(data, start + 14))
        if len(self._tracks) < int.from_bytes(data[start + 10 : start + 12]):
            self.warnings.add(_CUT_SHORT)
        if len(data) > _SHORTEST_NOTE_BYTES * limits.FILE_NOTES:
            self._check_notes()

    def track_names(self) -> list[str]:
        return [self._name_of(number) for number in range(1, len(self._tracks) + 1)]

    def events(
        self, tracks: Collection[int] | None = None, *, keep_drums: bool = False
    ) -> Iterator[Event]:
        """Events in time order, from all tracks or from those with the given numbers.

        Their port is "file". In a file for several ports, the others are "file#2" and so on.
        """
        events = map(itemgetter(1), self.numbered_events(tracks))
        return events if keep_drums else without_drums(events)

    def numbered_events(self, tracks: Collection[int] | None = None) -> Iterator[tuple[int, Event]]:
        """The same, drums included, each with the number of its track."""
        wanted = self._numbers() if tracks is None else tracks
        first_port = self._first_port()
        by_port = {first_port: Decoder("file")}
        by_track = dict.fromkeys(self._numbers(), by_port[first_port])
        has_tempo = False
        for time, number, message in self._timed():
            if message[0] != _META:
                if number in wanted or message[0] == SYSEX:
                    for event in by_track[number].decode(message, time):
                        yield number, event
            elif (port := _port(message)) is not None:
                if port not in by_port:
                    by_port[port] = Decoder(f"file#{port + 1}")
                by_track[number] = by_port[port]
            elif not has_tempo and (beat := _tempo(message)):
                has_tempo = True
                yield number, Tempo(time, beat)

    def _first_port(self) -> int:
        """The lowest port in use. A track that names none, such as the conductor's, goes to it."""
        if not any(_NAMES_PORT in track for track in self._tracks):
            return 0
        ports = (self._opening_port(number) for number in self._numbers())
        return min((port for port in ports if port is not None), default=0)

    def _opening_port(self, number: int) -> int | None:
        for _, _, message in self._entries(number):
            if message[0] & 0xF0 == NOTE_ON:
                return 0
            if (port := _port(message)) is not None:
                return port
        return None

    def _check_notes(self) -> None:
        entries = chain.from_iterable(map(self._entries, self._numbers()))
        notes = (1 for _, _, message in entries if message[0] & 0xF0 == NOTE_ON and message[2])
        if any(islice(notes, limits.FILE_NOTES, None)):
            raise SurpriseError(f"more than {limits.FILE_NOTES:,} notes; split the file")

    def _numbers(self) -> range:
        return range(1, len(self._tracks) + 1)

    def _name_of(self, number: int) -> str:
        for _, _, message in self._entries(number):
            if message[0] == _META and message[1] == _TRACK_NAME:
                return message[2:].decode(errors="replace").strip("\0 ")
        return ""

    def _chunks(self, data: bytes, position: int) -> Iterator[bytes]:
        """The track chunks. Searching for each one passes over unknown chunks and padding."""
        for _ in range(limits.FILE_TRACKS + 1):
            position = data.find(b"MTrk", position)
            if position < 0:
                return
            start = position + 8
            end = start + int.from_bytes(data[position + 4 : start])
            if not _CHUNK_OR_END.match(data, end) or end > len(data):
                # Some writers get the length wrong. The next track shows where this one stops.
                following = data.find(b"MTrk", start)
                if end > len(data) and following < 0:
                    self.warnings.add(_CUT_SHORT)
                end = len(data) if following < 0 else following
            # Only the last end-of-track mark counts: notes may follow an earlier one.
            mark = data.rfind(_TRACK_END, start, end)
            yield data[start : end if mark < 0 else mark + len(_TRACK_END)]
            position = end
        raise SurpriseError(f"more than {limits.FILE_TRACKS:,} tracks; split the file")

    def _timed(self) -> Iterator[tuple[float, int, bytes]]:
        """Every message, with its time in seconds."""
        numbers = self._numbers()
        sequential = self._format == _SEQUENTIAL_FORMAT
        time = 0.0
        for together in [[number] for number in numbers] if sequential else [list(numbers)]:
            # Counting from the last tempo change keeps rounding errors from adding up.
            origin_tick, origin = 0, time
            tick_seconds = self._tick_seconds(_DEFAULT_SECONDS_PER_BEAT)
            for tick, number, message in self._merged(together):
                time = origin + (tick - origin_tick) * tick_seconds
                yield time, number, message
                if message[0] == _META and (beat := _tempo(message)):
                    origin_tick, origin, tick_seconds = tick, time, self._tick_seconds(beat)

    def _tick_seconds(self, beat: float) -> float:
        if self._frame_rate:
            return 1 / (self._frame_rate * (self._division & 0xFF))
        return beat / self._division

    def _merged(self, numbers: Collection[int]) -> Iterator[_Entry]:
        return iter(heapq.merge(*map(self._entries, numbers), key=itemgetter(0)))

    def _entries(self, number: int) -> Iterator[_Entry]:
        data = self._tracks[number - 1]
        beat = _DEFAULT_SECONDS_PER_BEAT / self._tick_seconds(_DEFAULT_SECONDS_PER_BEAT)  # Ticks.
        long_gap = round(_LONG_GAP * beat)
        position = tick = written = 0  # `written` may step back, and then `tick` waits for it.
        running = b""  # Kept across meta and SysEx events, as sequencers do despite the standard.
        try:
            while position < len(data):
                delta, position = _quantity(data, position)
                written += delta if delta <= long_gap else self._repaired(delta, beat)
                if written > tick:
                    tick = written
                status = data[position]
                if status in (_META, SYSEX, _SYSEX_ESCAPE):
                    head = data[position : position + (2 if status == _META else 1)]
                    length, start = _quantity(data, position + len(head))
                else:
                    head = data[position : position + 1] if status & 0x80 else running
                    length, start = _DATA_BYTES[head[0]], position + (status >> 7)
                    if head[0] < SYSEX:
                        running = head
                position = start + length
                if position > len(data):
                    raise IndexError
                yield tick, number, head + data[start:position]
        except IndexError:
            if not any(warning.endswith(_AS_FAR) for warning in self.warnings):
                self.warnings.add(f"track {number} is damaged; {_AS_FAR}")

    def _repaired(self, delta: int, beat: float) -> int:
        """What a very long delta time was meant to be, in ticks. A beat is in ticks too."""
        back = -delta % _DELTA_RANGE
        if back <= _LONGEST_STEP_BACK * beat:
            self.warnings.add("an event is timed before the last one; played straight after it")
            return -back
        if delta > _IMPOSSIBLE_GAP * beat:
            self.warnings.add(f"a gap of over {_IMPOSSIBLE_GAP:,} beats must be damage; left out")
            return 0
        return delta


def _quantity(data: bytes, position: int) -> tuple[int, int]:
    """A variable-length number and the position after it."""
    value = 0
    for end in range(position + 1, position + 1 + _QUANTITY_BYTES):
        byte = data[end - 1]
        value = value << 7 | byte & 0x7F
        if byte < 0x80:
            return value, end
    raise IndexError


def _tempo(message: bytes) -> float | None:
    """Seconds per beat, if the message sets them."""
    if message[0] == _META and message[1] == _TEMPO and len(message) == 5:
        return int.from_bytes(message[2:]) / 1e6
    return None


def _port(message: bytes) -> int | None:
    """The port, counted from 0, if the message chooses one for its track."""
    return message[2] if message[0] == _META and message[1] == _PORT and len(message) == 3 else None
