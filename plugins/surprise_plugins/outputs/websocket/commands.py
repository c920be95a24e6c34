"""What a client may ask for: JSON commands, or a file of MIDI or sound in binary messages."""

from collections.abc import Callable
from typing import Annotated

import msgspec

from surprise_live import limits
from surprise_live.errors import SurpriseError
from surprise_live.events import SUSTAIN, Byte, Channel, Control, Forget, NoteOff, NoteOn, Unplug
from surprise_live.plugins import Host
from surprise_live.toolkit.outputs import SoundSettings, open_upload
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
    """Names the file that comes next. The name is only ever shown.

    With a `size`, in bytes, the file may come in several messages.
    """

    name: Annotated[str, msgspec.Meta(max_length=_LONGEST_NAME)]
    size: Annotated[int, msgspec.Meta(ge=0)] = 0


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
        self._expect(_UNNAMED, 0)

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
            case PlayCommand(name, size):
                self._expect(name, size)
            case SetCommand(key, value):
                host.turn(key, value)
            case PresetCommand(preset):
                host.choose_preset(preset)
            case editor.EditorCommand():
                self._editor.take(parsed)

    def play_file(self, part: bytes) -> None:
        self._awaited -= len(part)
        if self._parts is not None:
            self._parts.append(part)
        if self._awaited > 0:
            return
        name, parts = self._file_name, self._parts
        self._expect(_UNNAMED, 0)
        if parts is None:
            return
        try:
            take = open_upload(b"".join(parts), self._host.settings[SoundSettings])
        except SurpriseError as error:
            raise SurpriseError(f"{name}: {error}") from error
        self._host.play(take.events(), name, take.warnings)

    def leave(self) -> None:
        self._editor.leave()
        self._host.score(Unplug(self._host.now(), self._port))

    def _expect(self, name: str, size: int) -> None:
        """The parts of a file that is refused are passed over."""
        self._file_name, self._awaited = name, size
        self._parts: list[bytes] | None = [] if size <= limits.UPLOAD_BYTES else None
        if self._parts is None:
            most = limits.UPLOAD_BYTES // limits.MEGABYTE
            raise SurpriseError(f"{name}: larger than {most} MB; use surprise-live play")
