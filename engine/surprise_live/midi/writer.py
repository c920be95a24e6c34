"""Events to MIDI messages and files."""

import io
from collections.abc import Iterable, Iterator

import mido

from surprise_live.events import SUSTAIN, Control, Event, NoteOff, NoteOn, Program, Unplug
from surprise_live.midi.decoder import GENERAL_MIDI_DRUMS, GS_PART_CHANNELS, Decoder

# At the default 120 beats a minute, a tick is 20 microseconds.
_TICKS_PER_BEAT = 25_000
_TICKS_PER_SECOND = 2 * _TICKS_PER_BEAT
_LAST_SECONDS = 0.5
_LONGEST_DELTA = 0x0FFFFFFF


def to_midi_file(events: Iterable[Event]) -> bytes:
    """A Standard MIDI File with one track."""
    track = mido.MidiTrack()
    written = 0
    for time, message in _with_drums_declared(sorted(events, key=lambda event: event.time)):
        delta = round(time * _TICKS_PER_SECOND) - written
        written += delta
        rests, message.time = divmod(delta, _LONGEST_DELTA)
        track += [mido.MetaMessage("marker", time=_LONGEST_DELTA)] * rests
        track.append(message)
    file = io.BytesIO()
    mido.MidiFile(type=0, ticks_per_beat=_TICKS_PER_BEAT, tracks=[track]).save(file=file)
    return file.getvalue()


def _with_drums_declared(events: list[Event]) -> Iterator[tuple[float, mido.Message]]:
    """The timed messages, with a word before any note that a reader would otherwise mistake."""
    reader = Decoder()

    def declare(time: float, channel: int, is_drums: bool) -> tuple[float, mido.Message]:
        """Roland GS "use for rhythm part", which is the most widely understood."""
        body = (0x40, 0x10 | GS_PART_CHANNELS.index(channel), 0x15, int(is_drums))
        message = mido.Message("sysex", data=(0x41, 0x10, 0x42, 0x12, *body, -sum(body) % 128))
        reader.decode(message.bytes(), time)
        return time, message

    notes = (event for event in events if isinstance(event, NoteOn))
    if any(note.channel == GENERAL_MIDI_DRUMS and not note.is_drum for note in notes):
        yield declare(0, GENERAL_MIDI_DRUMS, False)  # Other readers know nothing of MPE.
    for time, message, is_drum in _messages(events):
        for read in reader.decode(message.bytes(), time):
            if isinstance(read, NoteOn) and read.is_drum != is_drum:
                yield declare(time, read.channel, is_drum)
        yield time, message


def _messages(events: Iterable[Event]) -> Iterator[tuple[float, mido.Message, bool]]:
    """Each message, between its time and whether it is a drum stroke."""
    held: set[tuple[str, int, int]] = set()
    time = 0.0
    for event in events:
        match event:
            case NoteOn(time, pitch, velocity, channel, port, is_drum):
                held.add((port, channel, pitch))
                on = mido.Message("note_on", channel=channel - 1, note=pitch, velocity=velocity)
                yield time, on, is_drum
            case NoteOff(time, pitch, channel, port):
                held.discard((port, channel, pitch))
                yield time, _release(channel, pitch), False
            case Control(time, number, value, channel):
                yield time, _control(channel, number, value), False
            case Program(time, number, channel):
                change = mido.Message("program_change", channel=channel - 1, program=number)
                yield time, change, False
            case Unplug(time, port):
                stuck = sorted(key for key in held if key[0] == port)
                held.difference_update(stuck)
                for _, channel, pitch in stuck:
                    yield time, _release(channel, pitch), False
                    yield time, _control(channel, SUSTAIN, 0), False
    for _, channel, pitch in sorted(held):  # The take ended with keys down.
        yield time + _LAST_SECONDS, _release(channel, pitch), False


def _release(channel: int, pitch: int) -> mido.Message:
    return mido.Message("note_off", channel=channel - 1, note=pitch)


def _control(channel: int, number: int, value: int) -> mido.Message:
    return mido.Message("control_change", channel=channel - 1, control=number, value=value)
