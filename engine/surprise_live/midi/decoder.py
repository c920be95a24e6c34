"""MIDI messages to events: the one decoder behind both ports and files."""

from collections import Counter
from collections.abc import Sequence

from surprise_live.events import Control, Event, NoteOff, NoteOn

NOTE_OFF, NOTE_ON, CONTROL, PRESSURE, PITCH_BEND, SYSEX = 0x80, 0x90, 0xB0, 0xD0, 0xE0, 0xF0
GENERAL_MIDI_DRUMS = 10

_DATA_ENTRY, _TIMBRE, _NRPN_LOW, _NRPN_HIGH, _RPN_LOW, _RPN_HIGH = 6, 74, 98, 99, 100, 101
_BANK, _XG_DRUM_BANKS = 0, (126, 127)
_MPE_CONFIGURATION = {_RPN_HIGH: 0, _RPN_LOW: 6}
# Roland GS numbers its parts with the drum channel first.
_GS_PART_CHANNELS = (10, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 15, 16)


class Decoder:
    """Decodes the messages of one port or file, in order.

    It has state because whether a channel carries pitches depends on what came before: GS
    and XG messages move the drums, and an MPE instrument plays notes on channel 10.
    """

    def __init__(
        self, port: str = "", *, keep_drums: bool = False, ignored: Counter[str] | None = None
    ) -> None:
        self.ignored = Counter() if ignored is None else ignored
        self._port = port
        self._keep_drums = keep_drums
        self._drums = {GENERAL_MIDI_DRUMS}
        self._parameter: dict[int, dict[int, int]] = {1: {}, 16: {}}  # MPE's manager channels.
        self._is_xg = False
        self._rotation = _ChannelRotation()

    def decode(self, message: Sequence[int], time: float) -> Event | None:
        """The event that a complete message stands for, or None, with the reason in `ignored`."""
        status = message[0]
        kind, channel = status & 0xF0, (status & 0x0F) + 1
        if kind == SYSEX:
            self._system(message)
        elif kind in (NOTE_ON, NOTE_OFF, CONTROL) and (len(message) < 3 or message[1] > 127):
            self.ignored["malformed message"] += 1
        elif kind == NOTE_ON and message[2]:
            if self._rotation.reveals_mpe(channel, time):
                self._drums.clear()
            if self._keep_drums or channel not in self._drums:
                return NoteOn(time, message[1], min(message[2], 127), channel, self._port)
            self.ignored["drums"] += 1
        elif kind in (NOTE_ON, NOTE_OFF):
            return NoteOff(time, message[1], channel, self._port)
        elif kind == CONTROL:
            self._control(message[1], message[2], channel)
            return Control(time, message[1], min(message[2], 127), channel, self._port)
        else:
            if kind in (PRESSURE, PITCH_BEND):
                self._rotation.shaped.add(channel)
            self.ignored["bend, pressure or program"] += 1
        return None

    def _control(self, controller: int, value: int, channel: int) -> None:
        if controller == _TIMBRE:
            self._rotation.shaped.add(channel)
        elif controller == _BANK and self._is_xg and value in _XG_DRUM_BANKS:
            self._drums.add(channel)
        elif controller == _BANK and self._is_xg and channel != GENERAL_MIDI_DRUMS:
            self._drums.discard(channel)
        parameter = self._parameter.get(channel)
        if parameter is None:
            return
        if controller in (_RPN_HIGH, _RPN_LOW):
            parameter[controller] = value
        elif controller in (_NRPN_HIGH, _NRPN_LOW):
            parameter.clear()
        elif controller == _DATA_ENTRY and parameter == _MPE_CONFIGURATION:
            self._drums -= set(range(2, 2 + value) if channel == 1 else range(16 - value, 16))

    def _system(self, message: Sequence[int]) -> None:
        self.ignored["system exclusive" if message[0] == SYSEX else "clock or transport"] += 1
        match list(message[:9]):
            case [0xF0, 0x41, _, 0x42, 0x12, 0x40, part, 0x15, drum_map] if part >> 4 == 1:
                change = self._drums.add if drum_map else self._drums.discard
                change(_GS_PART_CHANNELS[part & 0x0F])
            case [0xF0, 0x41, _, 0x42, 0x12, 0x40, 0x00, 0x7F, _] | [0xF0, 0x7E, _, 0x09, *_]:
                self._drums = {GENERAL_MIDI_DRUMS}  # A GS or General MIDI reset.
            case [0xF0, 0x43, _, 0x4C, 0x00, 0x00, 0x7E, *_]:
                self._drums, self._is_xg = {GENERAL_MIDI_DRUMS}, True


class _ChannelRotation:
    """Recognises an MPE instrument that was set up before we listened, and so never said so.

    Such an instrument deals each note to another channel, either just after that channel's bend or
    pressure, or in rising order. A band's parts do neither for long.
    """

    def __init__(self) -> None:
        self.shaped: set[int] = set()  # The channels with expression since the last note.
        self._channel, self._time = 0, 0.0
        self._rising = self._prepared = 0

    def reveals_mpe(self, channel: int, time: float) -> bool:
        dealt = channel != self._channel and time > self._time
        self._rising = self._rising + 1 if dealt and channel == self._channel + 1 else 0
        self._prepared = self._prepared + 1 if dealt and channel in self.shaped else 0
        self._channel, self._time = channel, time
        self.shaped.clear()
        return channel == GENERAL_MIDI_DRUMS and (self._rising >= 8 or self._prepared >= 2)
