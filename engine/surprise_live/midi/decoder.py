"""MIDI messages to events: the one decoder behind both ports and files."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from surprise_live.events import (
    ALL_NOTES_OFF,
    ALL_SOUND_OFF,
    Control,
    Event,
    NoteOff,
    NoteOn,
    Program,
)

NOTE_OFF, NOTE_ON, CONTROL, PROGRAM = 0x80, 0x90, 0xB0, 0xC0
PRESSURE, PITCH_BEND, SYSEX = 0xD0, 0xE0, 0xF0
GENERAL_MIDI_DRUMS = 10
# Roland GS numbers its parts with the drum channel first.
GS_PART_CHANNELS = (10, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 15, 16)

_LENGTHS = {NOTE_OFF: 3, NOTE_ON: 3, CONTROL: 3, PROGRAM: 2}
_BANK, _DATA_ENTRY, _TIMBRE = 0, 6, 74
_NRPN_LOW, _NRPN_HIGH, _RPN_LOW, _RPN_HIGH = 98, 99, 100, 101
_GM2_DRUM_BANK, _GM2_MELODY_BANK, _XG_DRUM_BANKS = 120, 121, (126, 127)
_MPE_CONFIGURATION = {_RPN_HIGH: 0, _RPN_LOW: 6}
_MPE_MANAGERS = _LOWER, _UPPER = 1, 16
_TOGETHER_SECONDS = 0.03  # A cable takes a millisecond a message, so a downbeat arrives spread out.


class Decoder:
    """Decodes the messages of one port, in order.

    It has state because whether a channel carries pitches depends on what came before: General
    MIDI 2, GS and XG messages move the drums, and an MPE instrument plays notes on channel 10.

    >>> Decoder("piano").decode([0x99, 38, 100], 1.5)
    (NoteOn(time=1.5, pitch=38, velocity=100, channel=10, port='piano', is_drum=True),)
    """

    def __init__(self, port: str = "", *, ignored: Counter[str] | None = None) -> None:
        self.ignored = Counter() if ignored is None else ignored
        self.port = port
        self._drums = {GENERAL_MIDI_DRUMS}
        self._declared: set[int] = set()  # Said outright to be drums, which no guess overrules.
        self._drum_banks: set[int] = set()  # The channels that are drums by their bank.
        self._is_xg = False
        self._parameter: dict[int, dict[int, int]] = {manager: {} for manager in _MPE_MANAGERS}
        self._zones: dict[int, range] = {}  # By MPE manager channel, its member channels.
        self._rotation = _ChannelRotation()

    def decode(self, message: Sequence[int], time: float) -> tuple[Event, ...]:
        """The events that a complete message stands for. If none, `ignored` has the reason."""
        status = message[0] if message else 0
        kind, channel = status & 0xF0, (status & 0x0F) + 1
        if kind == SYSEX:
            self._system(message)
        elif kind < NOTE_OFF or len(message) < _LENGTHS.get(kind, 2) or message[1] > 127:
            self.ignored["malformed message"] += 1
        elif kind == NOTE_ON and message[2]:
            if self._rotation.reveals_mpe(channel, time) and channel not in self._declared:
                self._drums.discard(channel)
                self._zones.setdefault(_UPPER, range(2, 16))
            velocity, is_drum = min(message[2], 127), channel in self._drums
            return (NoteOn(time, message[1], velocity, channel, self.port, is_drum),)
        elif kind in (NOTE_ON, NOTE_OFF):
            return (NoteOff(time, message[1], channel, self.port),)
        elif kind == CONTROL:
            return self._control(time, message[1], min(message[2], 127), channel)
        elif kind == PROGRAM:
            return (Program(time, message[1], channel, self.port),)
        else:
            if kind in (PRESSURE, PITCH_BEND):
                self._rotation.shaped.add(channel)
            self.ignored["bend or pressure"] += 1
        return ()

    def _control(self, time: float, number: int, value: int, channel: int) -> tuple[Event, ...]:
        if number == _TIMBRE:
            self._rotation.shaped.add(channel)
        elif number == _BANK:
            self._select_bank(value, channel)
        elif channel in _MPE_MANAGERS:
            self._configure_zone(number, value, channel)
        # An MPE manager ends the notes of its whole zone.
        ends_notes = number == ALL_SOUND_OFF or number >= ALL_NOTES_OFF
        members = self._zones.get(channel, ()) if ends_notes else ()
        return tuple(Control(time, number, value, each, self.port) for each in (channel, *members))

    def _select_bank(self, bank: int, channel: int) -> None:
        if bank == _GM2_DRUM_BANK or (self._is_xg and bank in _XG_DRUM_BANKS):
            self._declare(channel, True)
            self._drum_banks.add(channel)
        elif bank == _GM2_MELODY_BANK or (
            channel != GENERAL_MIDI_DRUMS and (self._is_xg or channel in self._drum_banks)
        ):
            self._declare(channel, False)

    def _configure_zone(self, number: int, value: int, manager: int) -> None:
        parameter = self._parameter[manager]
        if number in (_RPN_HIGH, _RPN_LOW):
            parameter[number] = value
        elif number in (_NRPN_HIGH, _NRPN_LOW):
            parameter.clear()
        elif number == _DATA_ENTRY and parameter == _MPE_CONFIGURATION:
            size = min(value, 15)
            members = range(2, 2 + size) if manager == _LOWER else range(16 - size, 16)
            self._zones[manager] = members
            self._drums.difference_update(members)

    def _system(self, message: Sequence[int]) -> None:
        self.ignored["system exclusive" if message[0] == SYSEX else "clock or transport"] += 1
        match list(message[:9]):
            case [0xF0, 0x41, _, 0x42, 0x12, 0x40, part, 0x15, drum_map] if part >> 4 == 1:
                self._declare(GS_PART_CHANNELS[part & 0x0F], drum_map > 0)
            case [0xF0, 0x43, _, 0x4C, 0x08, part, 0x07, drum_map, *_] if part < 16:  # XG.
                self._declare(part + 1, drum_map > 0)
            case [0xF0, 0x41, _, 0x42, 0x12, 0x40, 0x00, 0x7F, _] | [0xF0, 0x7E, _, 0x09, *_]:
                self._reset()  # GS or General MIDI.
            case [0xF0, 0x43, _, 0x4C, 0x00, 0x00, 0x7E, *_]:
                self._reset()
                self._is_xg = True

    def _declare(self, channel: int, is_drums: bool) -> None:
        self._drum_banks.discard(channel)
        for channels in self._drums, self._declared:
            (channels.add if is_drums else channels.discard)(channel)

    def _reset(self) -> None:
        self._drums, self._declared, self._drum_banks = {GENERAL_MIDI_DRUMS}, set(), set()


class _ChannelRotation:
    """Recognises an MPE instrument that was set up before we listened, and so never said so.

    Such an instrument deals each note to another channel, either just after that channel's bend or
    pressure, or in rising order. A band's parts may do both on one beat, but not over three.
    """

    def __init__(self) -> None:
        self.shaped: set[int] = set()  # The channels with expression since the last note.
        self._channel, self._time = 0, math.inf
        self._rising = 0  # Notes in a row, each on the next channel up.
        self._rising_gaps = self._prepared_gaps = 0  # The pauses within each kind of run.

    def reveals_mpe(self, channel: int, time: float) -> bool:
        gap = time - self._time > _TOGETHER_SECONDS
        rises = channel == self._channel + 1
        is_prepared = channel != self._channel and channel in self.shaped
        self._rising = self._rising + 1 if rises else 0
        self._rising_gaps = self._rising_gaps + gap if rises else 0
        self._prepared_gaps = self._prepared_gaps + gap if is_prepared else 0
        self._channel, self._time = channel, time
        self.shaped.clear()
        return channel == GENERAL_MIDI_DRUMS and (
            (self._rising >= 8 and self._rising_gaps >= 2) or self._prepared_gaps >= 2
        )


def without_drums(events: Iterable[Event]) -> Iterator[Event]:
    """The events, less each drum stroke and its release."""
    struck: set[tuple[str, int, int]] = set()
    for event in events:
        if isinstance(event, NoteOn):
            if event.is_drum:
                struck.add((event.port, event.channel, event.pitch))
                continue
            if struck:
                struck.discard((event.port, event.channel, event.pitch))
        elif (
            struck
            and isinstance(event, NoteOff)
            and (event.port, event.channel, event.pitch) in struck
        ):
            continue
        yield event
