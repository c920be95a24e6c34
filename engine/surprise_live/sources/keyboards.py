"""Keeps the wanted MIDI inputs open through plugging and unplugging."""

import gc
import sys
import time
from typing import Any

from surprise_live.errors import SurpriseError
from surprise_live.events import Unplug
from surprise_live.midi import system
from surprise_live.midi.decoder import Decoder
from surprise_live.plugins import Health, Host, Source
from surprise_live.sources.settings import KeyboardSettings

VIRTUAL_PORT = "virtual port"
_RETRY_POLLS = 20
_LAST_CALL_SECONDS = 0.02


class Keyboards(Source):
    """With no `wanted` names it listens to every instrument, and offers a virtual port.

    An unplugged port raises nothing and never revives, so `poll` compares the list of ports with
    what is open. Call it from the main thread, whose run loop refreshes that list on macOS.
    """

    def __init__(self, host: Host) -> None:
        settings = host.settings[KeyboardSettings]
        self._host, self._wanted, self._api = host, settings.input, settings.midi_api
        self._lister: Any = None
        self._open: dict[str, Any] = {}
        self._polls = 0
        self._announced: list[str] = []

    @property
    def connected(self) -> list[str]:
        return list(self._open)

    @property
    def waiting(self) -> list[str]:
        ports = [port for port in self._open if port != VIRTUAL_PORT]
        return [name for name in self._wanted if not any(system.matches(name, p) for p in ports)]

    def open(self) -> None:
        self.poll()

    def health(self) -> Health:
        self.poll()
        return Health(self.connected, self.waiting)

    def poll(self) -> None:
        retry = self._polls % _RETRY_POLLS == 0
        self._polls += 1
        if self._lister is None and not (retry and self._start()):
            return
        present = self._lister.get_ports()
        for port in [port for port in self._open if port not in (*present, VIRTUAL_PORT)]:
            self._close(port)
            self._host.announce(f"{port} was unplugged; it will reconnect when it returns")
        for port in present:
            if port not in self._open and self._is_wanted(port):
                self._connect(port)
        for name in self.waiting:
            if name not in self._announced:
                others = ", ".join(present) or "none"
                self._host.announce(f"waiting for a MIDI input named {name} (present: {others})")
        self._announced = self.waiting

    def close(self) -> None:
        for port in self.connected:
            self._close(port)
        if self._lister is not None:
            self._lister.delete()
            self._lister = None

    def _start(self) -> bool:
        try:
            self._lister = system.open_client("in", self._api)
        except system.NoMidiError as error:
            self._host.report(str(error))
            return False
        if not self._wanted and sys.platform != "win32":
            client = system.open_client("in", self._api)
            client.open_virtual_port(system.CLIENT)
            self._listen(client, VIRTUAL_PORT)
        return True

    def _is_wanted(self, port: str) -> bool:
        if self._wanted:
            return any(system.matches(name, port) for name in self._wanted)
        return system.is_instrument(port)

    def _connect(self, port: str) -> None:
        try:
            self._listen(system.open_port("in", self._api, port), port)
        except SurpriseError as error:
            self._host.report(str(error))

    def _listen(self, client: Any, port: str) -> None:
        host = self._host
        decoder = Decoder(port, ignored=host.ignored)

        def receive(arrival: tuple[list[int], float], _: None) -> None:
            for event in decoder.decode(arrival[0], host.now()):
                if not host.is_echo(event):
                    host.submit(event)

        # SysEx can move the drums. Clock stays filtered, so that it never takes the GIL.
        client.ignore_types(sysex=False, timing=True, active_sense=True)
        client.set_callback(receive)
        self._open[port] = client
        host.announce(
            f"listening to {'its own virtual MIDI port' if port == VIRTUAL_PORT else port}"
        )

    def _close(self, port: str) -> None:
        client = self._open.pop(port)
        # A message may be waiting for the GIL. Cancelling would free the callback under it, and
        # closing would wait for it while holding the GIL. So keep the one, and put off the other.
        callback = gc.get_referents(client)
        client.cancel_callback()
        time.sleep(_LAST_CALL_SECONDS)
        client.close_port()
        client.delete()
        del callback
        self._host.submit(Unplug(self._host.now(), port))
