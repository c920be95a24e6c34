"""Plays what the show hears on a MIDI port, so that a file or the page can sound on a synth."""

from surprise_live.events import DUET_VOICE, SUSTAIN
from surprise_live.messages import Key, Message, Pedal
from surprise_live.plugins import Host, Output
from surprise_live.toolkit.outputs import MidiPort
from surprise_plugins.outputs.settings import MidiOutSettings

_CHANNEL = 1
_CONTROL_CHANGE = 0xB0


class MidiOut(Output):
    """Closing releases whatever is still down."""

    wants = (Key, Pedal)

    def __init__(self, host: Host) -> None:
        self._host = host
        self._port = MidiPort(host, host.settings[MidiOutSettings].midi_out or "")

    def send(self, message: Message) -> None:
        if isinstance(message, Key) and message.voice != DUET_VOICE:  # The duet sends its own.
            self._host.expect_echo(message, _CHANNEL)
            self._port.key(message.pitch, message.velocity, _CHANNEL)
        elif isinstance(message, Pedal):
            self._host.expect_echo(message, _CHANNEL)
            self._port.send(_CONTROL_CHANGE, SUSTAIN, 127 * message.down)

    def close(self) -> None:
        self._port.send(_CONTROL_CHANGE, SUSTAIN, 0)
        self._port.close()
