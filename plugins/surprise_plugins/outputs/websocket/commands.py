"""What a client may ask for: JSON commands, or a MIDI file as a binary message."""

from collections.abc import Callable
from typing import Annotated

import msgspec

from surprise_live.errors import SurpriseError
from surprise_live.events import SUSTAIN, Byte, Channel, Control, Forget, NoteOff, NoteOn, Unplug
from surprise_live.plugins import Host
from surprise_live.toolkit.outputs import MidiFile
from surprise_plugins.outputs.websocket import editor

_LONGEST_NAME = 255
_UNNAMED = "a file from the page"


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


class PlayCommand(msgspec.Struct, tag="play"):
    """Names the file that comes next. The name is only ever shown."""

    name: Annotated[str, msgspec.Meta(max_length=_LONGEST_NAME)]


class SetCommand(msgspec.Struct, tag="set"):
    name: str
    value: float


class PresetCommand(msgspec.Struct, tag="preset"):
    name: str | None = None


_Playing = NoteCommand | PedalCommand | ResetCommand | StopCommand | PlayCommand
_decode = msgspec.json.Decoder(_Playing | SetCommand | PresetCommand | editor.Command).decode


class Client:
    """One client that may play. Its events come from a port of its own."""

    def __init__(self, host: Host, port: str, write: Callable[[msgspec.Struct], None]) -> None:
        self._host, self._port = host, port
        self._editor = editor.Editor(host, write)
        self._file_name = _UNNAMED

    def obey(self, command: str) -> None:
        host, port, time = self._host, self._port, self._host.now()
        try:
            parsed = _decode(command)
        except (msgspec.DecodeError, RecursionError) as error:
            raise SurpriseError(f"not a command: {error}") from error
        match parsed:
            case NoteCommand(pitch, 0, channel):
                host.score(NoteOff(time, pitch, channel, port))
            case NoteCommand(pitch, velocity, channel):
                host.score(NoteOn(time, pitch, velocity, channel, port))
            case PedalCommand(down, channel):
                host.score(Control(time, SUSTAIN, 127 * down, channel, port))
            case ResetCommand(voice):
                host.score(Forget(time, voice))
            case StopCommand():
                host.stop_playing()
            case PlayCommand(name):
                self._file_name = name
            case SetCommand(key, value):
                host.turn(key, value)
            case PresetCommand(preset):
                host.choose_preset(preset)
            case editor.EditorCommand():
                self._editor.take(parsed)

    def play_file(self, data: bytes) -> None:
        name, self._file_name = self._file_name, _UNNAMED
        try:
            file = MidiFile(data)
        except SurpriseError as error:
            raise SurpriseError(f"{name}: {error}") from error
        self._host.play(file.events(keep_drums=True), name, file.warnings)

    def leave(self) -> None:
        self._editor.leave()
        self._host.score(Unplug(self._host.now(), self._port))
