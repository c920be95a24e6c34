"""What a client may ask for: JSON commands, or a MIDI file as a binary message."""

from typing import Literal

import msgspec

from surprise_live.errors import SurpriseError
from surprise_live.events import SUSTAIN, Byte, Channel, Control, Forget, NoteOff, NoteOn
from surprise_live.midi.reader import MidiFile
from surprise_live.plugins import Host


class NoteCommand(msgspec.Struct, tag="note"):
    pitch: Byte
    velocity: Byte = 80
    channel: Channel = 1


class PedalCommand(msgspec.Struct, tag="pedal"):
    down: bool
    channel: Channel = 1


class ResetCommand(msgspec.Struct, tag="reset"):
    voice: str | None = None


class StopCommand(msgspec.Struct, tag="stop"):
    pass


class SetCommand(msgspec.Struct, tag="set"):
    name: Literal["surprise"]
    value: float


_Command = NoteCommand | PedalCommand | ResetCommand | StopCommand | SetCommand
_decode = msgspec.json.Decoder(_Command).decode


def obey(command: str, host: Host, port: str) -> None:
    time = host.now()
    try:
        parsed = _decode(command)
    except (msgspec.DecodeError, RecursionError) as error:
        raise SurpriseError(f"not a command: {error}") from error
    match parsed:
        case NoteCommand(pitch, 0, channel):
            host.submit(NoteOff(time, pitch, channel, port))
        case NoteCommand(pitch, velocity, channel):
            host.submit(NoteOn(time, pitch, velocity, channel, port))
        case PedalCommand(down, channel):
            host.submit(Control(time, SUSTAIN, 127 * down, channel, port))
        case ResetCommand(voice):
            host.submit(Forget(time, voice))
        case StopCommand():
            host.play(())
        case SetCommand(value=bits):
            host.steer(bits)


def play_file(data: bytes, host: Host) -> None:
    file = MidiFile(data)
    for warning in file.warnings:
        host.report(f"a file from the page: {warning}")
    host.play(file.events(keep_drums=host.settings.keep_drums))
