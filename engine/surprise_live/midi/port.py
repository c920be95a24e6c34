"""A MIDI output that survives a replug, and leaves no note stuck."""

import sys
import threading

from surprise_live.drivers.driver import Driver
from surprise_live.drivers.reports import Kind
from surprise_live.midi import DRIVER_PROCESS
from surprise_live.midi.decoder import NOTE_ON
from surprise_live.midi.sounding import Sounding
from surprise_live.midi.system import NoMidiError
from surprise_live.plugins import Host


class MidiPort:
    """An output found by a part of its name, and found again after a replug or any failure.

    A `virtual` one is offered under that name instead, for other programs to connect to.
    """

    def __init__(self, host: Host, wanted: str, *, virtual: bool = False) -> None:
        if virtual and sys.platform == "win32":
            raise NoMidiError("Windows has no virtual MIDI ports; name a loopback such as loopMIDI")
        self._host, self._wanted, self._is_virtual = host, wanted, virtual
        self._lock = threading.Lock()
        self._is_connected = False
        # Nothing says which releases were on their way when a cable came out. So this follows
        # only the presses, and they are all released when it is back.
        self._pressed = Sounding()
        api = host.settings.midi_api
        names, offer = ([], wanted) if virtual else ([wanted], "")
        job = {"direction": "out", "api": api, "wanted": names, "offer": offer}
        self._driver = Driver(host, self._hear, DRIVER_PROCESS, job, "MIDI", "output")
        self._driver.open()

    def send(self, *message: int) -> None:
        with self._lock:
            if not self._is_connected:
                self._drop(1)
                return
            if message[-1]:
                self._pressed.follow(message)
            self._driver.send(message)

    def key(self, pitch: int, velocity: int, channel: int = 1) -> None:
        """Velocity 0 releases. So does closing the port, or the show's being killed."""
        self.send(NOTE_ON | channel - 1, pitch, velocity)

    def close(self) -> None:
        self._driver.close()

    def _hear(self, kind: int, number: int, _time: float, body: bytes) -> None:
        if kind == Kind.OPENED:
            name = body.decode(errors="replace")
            offered = f"from a virtual port named {self._wanted}"
            with self._lock:
                for release in self._pressed.releases():
                    self._driver.send(release)
                self._is_connected = True
            self._host.announce(f"sending MIDI {offered if self._is_virtual else f'to {name}'}")
        elif kind == Kind.CLOSED:
            self._is_connected = False
        elif kind == Kind.LOST:
            self._drop(number)

    def _drop(self, count: int) -> None:
        self._host.dropped[f"MIDI to {self._wanted}"] += count
