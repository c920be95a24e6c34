"""The driver process of MIDI: it keeps ports open, and passes their messages on.

An unplugged port raises nothing and never revives, so the list of ports is compared with what is
open, five times a second. Standard input brings messages to send, each after its length in one
byte, and its end is the end of this process, however the show ended. It imports no NumPy.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from surprise_live.drivers.reports import Kind, Reporter, run_driver
from surprise_live.midi.names import VIRTUAL_PORT, Port, choose, is_instrument
from surprise_live.midi.sounding import Sounding
from surprise_live.midi.system import Client, Direction, NoMidiError, PortError, System

_LOOK_SECONDS = 0.2
_LOOKS_TO_RETRY = 5
_DRAIN_SECONDS = 0.05  # JACK sends on its next cycle, and closing first would lose the releases.
_STUCK_SECONDS = 60
_VIRTUAL = Port(VIRTUAL_PORT, alike=0)  # Equal to no listed port.


class _Ports:
    """Keeps open whichever ports `_choose` picks."""

    def __init__(self, system: System, reporter: Reporter, wanted: list[str], offer: str) -> None:
        self._system, self._reporter, self._wanted = system, reporter, wanted
        self._offer = offer if system.has_virtual_ports else ""
        self._open: dict[Port, tuple[int, Client]] = {}
        self._numbers = count()
        self._failed: set[Port] = set()
        self._looks = 0

    def look(self) -> None:
        self._looks += 1
        if self._looks % _LOOKS_TO_RETRY == 0:
            self._failed.clear()
        chosen = [_VIRTUAL] * bool(self._offer) + self._choose(self._system.ports())
        leaving = [
            port
            for port, (_, client) in self._open.items()
            if port not in chosen
            or not (port == _VIRTUAL or self._system.is_connected(client, port))
        ]
        coming = [port for port in chosen if port not in self._open and port not in self._failed]
        if leaving or coming:
            with self._changing():
                for port in leaving:
                    self._close(port)
                for port in coming:
                    self._connect(port)

    def send(self, message: bytes) -> None:
        """On the thread that reads standard input."""

    def close(self) -> None:
        for _, client in self._open.values():
            client.pause()
        for port in list(self._open):
            self._close(port)
        self._system.close()

    def _choose(self, listed: list[Port]) -> list[Port]:
        raise NotImplementedError

    @contextmanager
    def _changing(self) -> Iterator[None]:
        yield

    def _connect(self, port: Port) -> None:
        try:
            client = (
                self._system.offer(self._offer) if port == _VIRTUAL else self._system.open(port)
            )
        except PortError as error:
            self._fail(port, str(error))
            return
        if client:
            self._open[port] = (number := next(self._numbers)), client
            self._reporter.tell(Kind.OPENED, port.name, number)

    def _fail(self, port: Port, problem: str) -> None:
        self._failed.add(port)
        self._reporter.tell(Kind.PROBLEM, problem)

    def _close(self, port: Port) -> None:
        number, client = self._open.pop(port)
        client.close()
        self._reporter.tell(Kind.CLOSED, number=number)


class _Inputs(_Ports):
    """With no `wanted` names it listens to every instrument."""

    def __init__(self, system: System, reporter: Reporter, wanted: list[str], offer: str) -> None:
        super().__init__(system, reporter, wanted, offer)
        self._listed: list[Port] = []
        self._missing: list[str] = []
        self._had_callers = False
        if sys.platform == "linux" and system.is_real_time:
            # If a busy machine set this thread aside while it held the GIL, callbacks would wait.
            with suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))

    def _choose(self, listed: list[Port]) -> list[Port]:
        for port in self._open:
            if port != _VIRTUAL and all(port.name != other.name for other in listed):
                text = f"{port.name} was unplugged; it will reconnect when it returns"
                self._reporter.tell(Kind.NOTICE, text)
        return self._named(listed) if self._wanted else self._instruments(listed)

    def _named(self, listed: list[Port]) -> list[Port]:
        found = {name: choose(name, listed) for name in self._wanted}
        told, self._missing = self._missing, [name for name in found if not found[name]]
        for name in self._missing:
            if name not in told:
                present = ", ".join(port.name for port in listed) or "none"
                text = f"waiting for a MIDI input named {name} (present: {present})"
                self._reporter.tell(Kind.NOTICE, text)
        return [port for port in listed if any(port in ports for ports in found.values())]

    def _instruments(self, listed: list[Port]) -> list[Port]:
        """Less any that play into the virtual port, which would be heard twice."""
        callers = self._system.callers()
        if self._had_callers and not callers and _VIRTUAL in self._open:
            self._reporter.tell(Kind.SILENT, number=self._open[_VIRTUAL][0])
        # A newcomer gets until the next look to connect itself.
        settled = listed if self._looks == 1 else self._listed
        self._had_callers, self._listed = bool(callers), listed
        return [
            port
            for port in listed
            if is_instrument(port)
            and (port in settled or port in self._open)
            and callers.isdisjoint((port.name, port.name.rpartition(" ")[2]))
        ]

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Opening and closing hold the GIL for longer than JACK would wait for a callback."""
        if self._system.api == "jack":
            for _, client in self._open.values():
                client.pause()
        yield
        for number, client in self._open.values():
            client.listen(self._reporter.receiver(number))


class _Output(_Ports):
    """One port: the virtual one, or the first that fits the wanted name."""

    def __init__(self, system: System, reporter: Reporter, wanted: list[str], offer: str) -> None:
        super().__init__(system, reporter, wanted, offer)
        self._lock = threading.Lock()
        self._sounding = Sounding()

    def send(self, message: bytes) -> None:
        with self._lock:
            self._sounding.follow(message)
            for port, (_, client) in list(self._open.items()):
                try:
                    client.send(message)
                    return
                except PortError:
                    self._close(port)
                    self._fail(port, f"cannot send to MIDI port {port.name}; check its cable")
            self._reporter.count_lost()

    def close(self) -> None:
        for release in self._sounding.releases():
            self.send(release)
        time.sleep(_DRAIN_SECONDS)
        super().close()

    def look(self) -> None:
        with self._lock:
            super().look()

    def _choose(self, listed: list[Port]) -> list[Port]:
        if not self._wanted:
            return []
        found = choose(self._wanted[0], listed)
        if not found:
            self._reporter.tell(Kind.PROBLEM, f"waiting for a MIDI output named {self._wanted[0]}")
        return [port for port in found if port in self._open] or found[:1]


def serve(
    reporter: Reporter, direction: Direction, api: str | None, wanted: list[str], offer: str
) -> None:
    ports: _Ports | None = None
    ended = threading.Event()

    def take_messages() -> None:
        read = sys.stdin.buffer.read
        while length := read(1):
            message = read(length[0])
            if ports:
                ports.send(message)
        ended.set()

    threading.Thread(target=take_messages, daemon=True).start()
    pause = 0.0
    while not ended.wait(pause):
        if sys.platform != "win32":  # Ends a process that is stuck after its show was killed.
            signal.alarm(_STUCK_SECONDS)
        try:
            if ports is None:
                system = System(direction, api)
                ports = (_Inputs if direction == "in" else _Output)(system, reporter, wanted, offer)
            if system.has_stopped:  # libjack can be neither closed nor reopened safely.
                reporter.tell(Kind.STOPPED, "the JACK server stopped")
                return
            ports.look()
            pause = _LOOK_SECONDS
        except NoMidiError as error:
            reporter.tell(Kind.PROBLEM, str(error))
            pause = _LOOK_SECONDS * _LOOKS_TO_RETRY
        reporter.tell_alive()
    if ports:
        ports.close()


if __name__ == "__main__":
    run_driver(serve, "MIDI")
