"""Events to MIDI messages and files."""

import io
from collections.abc import Iterable, Iterator

import mido

from surprise_live.events import SUSTAIN, Control, Event, NoteOff, NoteOn, Unplug
from surprise_live.midi.decoder import GENERAL_MIDI_DRUMS

# At the default 120 beats a minute, a tick is 20 microseconds.
_TICKS_PER_BEAT = 25_000
_TICKS_PER_SECOND = 2 * _TICKS_PER_BEAT
_LAST_SECONDS = 0.5
_LONGEST_DELTA = 0x0FFFFFFF
# Roland GS "use part 10 for pitched notes": otherwise every reader takes them for drums.
_NO_DRUMS = (0x41, 0x10, 0x42, 0x12, 0x40, 0x10, 0x15, 0x00, 0x1B)


def to_midi_file(events: Iterable[Event]) -> bytes:
    """A Standard MIDI File with one track."""
    track = mido.MidiTrack()
    written = 0
    for time, message in _messages(events):
        delta = round(time * _TICKS_PER_SECOND) - written
        written += delta
        rests, message.time = divmod(delta, _LONGEST_DELTA)
        track += [mido.MetaMessage("marker", time=_LONGEST_DELTA)] * rests
        track.append(message)
    if any(m.type == "note_on" and m.channel + 1 == GENERAL_MIDI_DRUMS for m in track):
        track.insert(0, mido.Message("sysex", data=_NO_DRUMS))
    file = io.BytesIO()
    mido.MidiFile(type=0, ticks_per_beat=_TICKS_PER_BEAT, tracks=[track]).save(file=file)
    return file.getvalue()


def _messages(events: Iterable[Event]) -> Iterator[tuple[float, mido.Message]]:
    held: set[tuple[str, int, int]] = set()
    time = 0.0
    for event in events:
        match event:
            case NoteOn(time, pitch, velocity, channel, port):
                held.add((port, channel, pitch))
                yield (
                    time,
                    mido.Message("note_on", channel=channel - 1, note=pitch, velocity=velocity),
                )
            case NoteOff(time, pitch, channel, port):
                held.discard((port, channel, pitch))
                yield time, mido.Message("note_off", channel=channel - 1, note=pitch)
            case Control(time, number, value, channel):
                yield time, _control(channel, number, value)
            case Unplug(time, port):
                stuck = sorted(key for key in held if key[0] == port)
                held.difference_update(stuck)
                for _, channel, pitch in stuck:
                    yield time, mido.Message("note_off", channel=channel - 1, note=pitch)
                    yield time, _control(channel, SUSTAIN, 0)
    for _, channel, pitch in sorted(held):  # The take ended with keys down.
        yield time + _LAST_SECONDS, mido.Message("note_off", channel=channel - 1, note=pitch)


def _control(channel: int, number: int, value: int) -> mido.Message:
    return mido.Message("control_change", channel=channel - 1, control=number, value=value)
