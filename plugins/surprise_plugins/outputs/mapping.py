"""Sends signals to whatever OSC addresses and MIDI controllers a show file names."""

import time
from collections.abc import Callable
from functools import partial

from surprise_live.errors import SurpriseError
from surprise_live.live.paced import ASLEEP, PacedOutput
from surprise_live.messages import Message, Signals
from surprise_live.midi.decoder import CONTROL
from surprise_live.midi.port import MidiPort
from surprise_live.plugins import Host
from surprise_live.signals.functions import scale
from surprise_live.signals.tables import MappingTable
from surprise_plugins.outputs.osc import Target, template

_ARRIVED = 1e-3  # Of the range: smoothing then ends, so that a mapping falls quiet too.


class Route:
    """One mapping. A signal is scaled to 0..1, curved, smoothed, and stretched to its range."""

    def __init__(self, table: MappingTable, deliver: Callable[[float], None]) -> None:
        self._table, self._deliver = table, deliver
        is_midi = table.controller is not None
        self._range = table.range or (0.0, 127.0 if is_midi else 1.0)
        self._is_whole = is_midi or table.type == "int"
        self._position = self._goal = 0.0
        self._time = 0.0
        self._sent: float | None = None

    @property
    def is_moving(self) -> bool:
        return self._position != self._goal

    def follow(self, signals: Signals, now: float) -> None:
        """While its signal is unknown, a mapping stays where it was."""
        table = self._table
        if signals.voice == table.voice and table.signal in signals.values:
            self._glide(now)
            self._goal = scale(signals.values[table.signal], *table.input) ** table.curve
            if not table.smoothing or self._sent is None:  # Nothing to glide from, at first.
                self.arrive()

    def advance(self, now: float) -> None:
        self._glide(now)
        self._send()

    def arrive(self) -> None:
        self._position = self._goal
        self._send()

    def _glide(self, now: float) -> None:
        if self.is_moving:
            left = 0.5 ** ((now - self._time) / self._table.smoothing)
            distance = (self._position - self._goal) * left
            self._position = self._goal + distance * (abs(distance) > _ARRIVED)
        self._time = now

    def _send(self) -> None:
        low, high = self._range
        value = low * (1 - self._position) + high * self._position
        value = round(value) if self._is_whole else value
        if value != self._sent:
            self._sent = value
            self._deliver(value)


class Mappings(PacedOutput):
    def __init__(self, host: Host) -> None:
        if not host.settings.signal_rate:
            raise SurpriseError("mappings need signals, which are off; set signal_rate above 0")
        self.host = host
        self._targets: dict[str, Target] = {}
        self._ports: dict[str, MidiPort] = {}
        self._routes = [Route(table, self._destination(table)) for table in host.settings.mapping]
        self._gliding: list[Route] = []
        super().__init__("the mapping output", host)

    def wants(self, message: Message) -> bool:
        return isinstance(message, Signals)

    def take(self, messages: list[Message]) -> None:
        now = time.monotonic()
        for signals in messages:
            assert isinstance(signals, Signals)
            for route in self._routes:
                route.follow(signals, now)
        self._pace([route for route in self._routes if route.is_moving or route in self._gliding])

    def tick(self) -> None:
        now = time.monotonic()
        for route in self._gliding:
            route.advance(now)
        self._pace([route for route in self._gliding if route.is_moving])

    def finish(self) -> None:
        for route in self._gliding:
            route.arrive()
        for target in self._targets.values():
            target.close()
        for port in self._ports.values():
            port.close()

    def _pace(self, gliding: list[Route]) -> None:
        self._gliding = gliding
        self.period = 1 / self.host.settings.signal_rate if gliding else ASLEEP

    def _destination(self, table: MappingTable) -> Callable[[float], None]:
        self.host.settings.check_voice(table.voice, "mapping")
        if table.controller is not None:
            return self._controller(table, table.controller)
        return self._address(table, table.address or "")

    def _controller(self, table: MappingTable, controller: int) -> Callable[[float], None]:
        name = table.midi or self.host.settings.midi_out
        if not name:
            raise SurpriseError(
                f"mapping: controller {controller} has no MIDI output; set its midi, or --midi-out"
            )
        if name not in self._ports:
            self._ports[name] = MidiPort(self.host, name)
        send = partial(self._ports[name].send, CONTROL | table.channel - 1, controller)
        return lambda value: send(int(value))

    def _address(self, table: MappingTable, address: str) -> Callable[[float], None]:
        names = self.host.settings.osc if table.osc is None else [table.osc]
        if not names:
            raise SurpriseError(f"mapping: {address} has no OSC target; set its osc, or --osc")
        for name in map(str, names):
            if name not in self._targets:
                self._targets[name] = Target(name, self.host)
        targets = [self._targets[str(name)] for name in names]
        pack = template(address, table.type[0])
        self.host.announce(f"sending {table.signal} to {address}")

        def deliver(value: float) -> None:
            for target in targets:
                target.send(pack(value))

        return deliver
