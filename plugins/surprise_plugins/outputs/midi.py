"""Plays what the show hears on a MIDI port, so that a file or the page can sound on a synth."""

import time

from surprise_live.events import SUSTAIN
from surprise_live.messages import DUET_VOICE, Key, Message, Pedal
from surprise_live.midi.decoder import CONTROL
from surprise_live.midi.port import MidiPort
from surprise_live.plugins import Host, Output


class MidiOut(Output):
    """Everything goes out on channel 1. Closing releases whatever is still down."""

    def __init__(self, host: Host) -> None:
        self._port = MidiPort(host, host.settings.midi_out or "")
        self._passed_on = host.passed_on

    def send(self, message: Message) -> None:
        if isinstance(message, Key) and message.voice != DUET_VOICE:  # The duet sends its own.
            if message.velocity:
                self._passed_on[message.pitch] = time.monotonic()
            self._port.key(message.pitch, message.velocity)
        elif isinstance(message, Pedal):
            self._port.send(CONTROL, SUSTAIN, 127 * message.down)

    def close(self) -> None:
        self._port.send(CONTROL, SUSTAIN, 0)
        self._port.close()
