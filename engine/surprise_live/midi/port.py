"""A MIDI output that survives a replug, and leaves no note stuck."""

import sys
import time
from typing import Any

from surprise_live.errors import SurpriseError
from surprise_live.midi import system
from surprise_live.midi.decoder import NOTE_ON
from surprise_live.plugins import Host

_LOOK_SECONDS = 0.5
_DRAIN_SECONDS = 0.05  # JACK sends on its next cycle, and closing first would lose the releases.


class MidiPort:
    """An output found by a part of its name, and found again after a replug. For one thread.

    A `virtual` one is offered under that name instead, for other programs to connect to.
    """

    def __init__(self, host: Host, wanted: str, *, virtual: bool = False) -> None:
        self._host, self._wanted, self._api = host, wanted, host.settings.midi_api
        self._client: Any = None
        self._lister: Any = None
        self._name: str | None = None
        self._looked = -_LOOK_SECONDS
        self._sounding: set[tuple[int, int]] = set()  # Status bytes and pitches.
        self._stranded: set[tuple[int, int]] = set()  # Sounding, perhaps, when the cable came out.
        if not virtual:
            self._lister = system.open_client("out", self._api)
            self.look()
        elif sys.platform == "win32":
            raise system.NoMidiError("Windows has no virtual MIDI ports; name an output")
        else:
            self._client = system.open_client("out", self._api)
            self._client.open_virtual_port(wanted)
            host.announce(f"sending MIDI from a virtual port named {wanted}")

    def send(self, *message: int) -> None:
        self.look()
        if self._client is None:
            self._host.dropped[f"MIDI to {self._wanted}"] += 1
        else:
            self._client.send_message(message)

    def key(self, pitch: int, velocity: int, channel: int = 1) -> None:
        """Velocity 0 releases. So does closing the port."""
        note = NOTE_ON | channel - 1, pitch
        self.send(*note, velocity)
        (self._sounding.add if velocity else self._sounding.discard)(note)
        if velocity and self._client is not None:
            self._stranded.add(note)

    def look(self, unless_within: float = _LOOK_SECONDS) -> None:
        """Notice a plug or an unplug. `send` does so itself, unless it has just been done."""
        if self._lister is None or time.monotonic() - self._looked < unless_within:
            return
        self._looked = time.monotonic()
        ports = [port for port in self._lister.get_ports() if system.matches(self._wanted, port)]
        if self._name in ports:
            self._stranded = self._sounding.copy()  # Every release so far has arrived.
            return
        self._disconnect()
        try:
            if not ports:
                raise SurpriseError(f"waiting for a MIDI output named {self._wanted}")
            self._client, self._name = system.open_port("out", self._api, ports[0]), ports[0]
        except SurpriseError as error:
            self._host.report(str(error))
            return
        self._host.announce(f"sending MIDI to {self._name}")
        if self._stranded:
            time.sleep(_DRAIN_SECONDS)  # JACK connects on its next cycle, too.
            self._release(self._stranded)

    def close(self) -> None:
        self.look(0)
        self._release(self._sounding)
        time.sleep(_DRAIN_SECONDS)
        self._disconnect()
        if self._lister is not None:
            self._lister.delete()

    def _release(self, notes: set[tuple[int, int]]) -> None:
        while notes and self._client is not None:
            self._client.send_message((*notes.pop(), 0))

    def _disconnect(self) -> None:
        if self._client is not None:
            self._client.close_port()
            self._client.delete()
        self._client = self._name = None
