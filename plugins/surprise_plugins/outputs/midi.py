"""Plays what the show hears on a MIDI port, so that a file or the page can sound on a synth."""

import time
from typing import Any

from surprise_live.errors import SurpriseError
from surprise_live.events import SUSTAIN
from surprise_live.messages import Key, Message, Pedal
from surprise_live.midi import system
from surprise_live.midi.decoder import CONTROL, NOTE_ON
from surprise_live.plugins import Host, Output

_LOOK_SECONDS = 0.5
_DRAIN_SECONDS = 0.05  # JACK sends on its next cycle, and closing first would lose the releases.


class MidiPort:
    """An output found by a part of its name, and found again after a replug. For one thread."""

    def __init__(self, host: Host, wanted: str) -> None:
        self._host, self._wanted, self._api = host, wanted, host.settings.midi_api
        self._lister = system.open_client("out", self._api)
        self._client: Any = None
        self._name: str | None = None
        self._look()

    def send(self, *message: int) -> None:
        if time.monotonic() - self._looked > _LOOK_SECONDS:
            self._look()
        if self._client is None:
            self._host.dropped[f"MIDI to {self._wanted}"] += 1
        else:
            self._client.send_message(message)

    def close(self) -> None:
        time.sleep(_DRAIN_SECONDS)
        self._disconnect()
        self._lister.delete()

    def _look(self) -> None:
        self._looked = time.monotonic()
        ports = [port for port in self._lister.get_ports() if system.matches(self._wanted, port)]
        if self._name in ports:
            return
        self._disconnect()
        try:
            if not ports:
                raise SurpriseError(f"waiting for a MIDI output named {self._wanted}")
            self._client, self._name = system.open_port("out", self._api, ports[0]), ports[0]
            self._host.announce(f"sending MIDI to {self._name}")
        except SurpriseError as error:
            self._host.report(str(error))

    def _disconnect(self) -> None:
        if self._client is not None:
            self._client.close_port()
            self._client.delete()
        self._client = self._name = None


class MidiOut(Output):
    """Everything goes out on channel 1. Closing releases whatever is still down."""

    def __init__(self, host: Host) -> None:
        self._port = MidiPort(host, host.settings.midi_out or "")
        self._held: set[int] = set()

    def send(self, message: Message) -> None:
        if isinstance(message, Key):
            (self._held.add if message.velocity else self._held.discard)(message.pitch)
            self._port.send(NOTE_ON, message.pitch, message.velocity)
        elif isinstance(message, Pedal):
            self._port.send(CONTROL, SUSTAIN, 127 * message.down)

    def close(self) -> None:
        for pitch in self._held:
            self._port.send(NOTE_ON, pitch, 0)
        self._port.send(CONTROL, SUSTAIN, 0)
        self._port.close()
