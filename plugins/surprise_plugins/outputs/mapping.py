"""Sends signals to whatever OSC addresses and MIDI controllers a show file names."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from surprise_live.errors import SurpriseError
from surprise_live.messages import Hello, Message, SignalInfo, Signals
from surprise_live.midi.port import MidiPort
from surprise_live.plugins import Host, Output
from surprise_live.settings import Settings
from surprise_plugins.outputs.osc import Target, template
from surprise_plugins.outputs.settings import (
    MappingSettings,
    MappingTable,
    MidiOutSettings,
    OscSettings,
)

_ARRIVED = 1e-3  # Of the range: smoothing then ends, so that a mapping falls quiet too.
_CONTROL_CHANGE = 0xB0


class Route:
    """One mapping. A signal is scaled to 0..1, curved, smoothed, and stretched to its range."""

    def __init__(self, table: MappingTable, deliver: Callable[[float], None]) -> None:
        self.table, self._deliver = table, deliver
        is_midi = table.controller is not None
        self._range = table.range or (0.0, 127.0 if is_midi else 1.0)
        self._is_whole = is_midi or table.type == "int"
        self._position = self._goal = 0.0
        self._time = 0.0
        self._sent: float | None = None

    @property
    def is_moving(self) -> bool:
        return self._position != self._goal

    def follow(self, signals: Signals, declared: Mapping[str, SignalInfo], now: float) -> None:
        """While its signal is unknown, a mapping stays where it was."""
        table = self.table
        if signals.voice == table.voice and table.signal in signals.values:
            info = declared.get(table.signal)
            low, high = table.input or ((info.low, info.high) if info else (0, 1))
            share = (signals.values[table.signal] - low) / ((high - low) or 1)
            self._glide(now)
            self._goal = min(max(share, 0.0), 1.0) ** table.curve
            if not table.smoothing or self._sent is None:  # Nothing to glide from, at first.
                self._position = self._goal
                self._send_position()

    def advance(self, now: float) -> None:
        self._glide(now)
        self._send_position()

    def take_over(self, old: "Route") -> None:
        """Carry on from another mapping to the same place, without a jump."""
        self._position = self._goal = old._position
        self._time, self._sent = old._time, old._sent

    def rest(self) -> None:
        """Leave the receiver at rest, unless it was never touched."""
        if self._sent is not None:
            self._send(self._range[0] if self.table.rest is None else self.table.rest)

    def _glide(self, now: float) -> None:
        if self.is_moving:
            left = 0.5 ** ((now - self._time) / self.table.smoothing)
            distance = (self._position - self._goal) * left
            self._position = self._goal + distance * (abs(distance) > _ARRIVED)
        self._time = now

    def _send_position(self) -> None:
        low, high = self._range
        self._send(low * (1 - self._position) + high * self._position)

    def _send(self, value: float) -> None:
        value = round(value) if self._is_whole else value
        if value != self._sent:
            self._sent = value
            self._deliver(value)


class _Wired(NamedTuple):
    destination: tuple[str, ...]  # The place, then the receivers.
    route: Route


class Mappings(Output):
    wants = (Signals, Hello)

    def __init__(self, host: Host) -> None:
        self._host = host
        self._targets: dict[str, Target] = {}
        self._ports: dict[str, MidiPort] = {}
        self._wired: list[_Wired] = []
        self._gliding: list[Route] = []
        self._declared: Mapping[str, SignalInfo] = {}
        self._latest: dict[str | None, Signals] = {}
        self._period = self._due = 0.0
        self.adapt(host.settings)()

    def adapt(self, settings: Settings) -> Callable[[], None]:
        tables = settings[MappingSettings].mapping
        if tables and not settings.signal_rate:
            raise SurpriseError("mappings need signals, which are off; set signal_rate above 0")
        wired = [self._wire(table, settings) for table in tables]
        return partial(self._change, wired, 1 / (settings.signal_rate or 1))

    def send(self, message: Message) -> None:
        if isinstance(message, Hello):
            self._declared = message.signals
        elif isinstance(message, Signals):
            self._latest[message.voice], now = message, time.perf_counter()
            for _, route in self._wired:
                route.follow(message, self._declared, now)
                if route.is_moving and route not in self._gliding:
                    self._gliding.append(route)

    def tick(self) -> float:
        now = time.perf_counter()
        if self._gliding and now >= self._due:
            self._due = max(self._due + self._period, now + self._period / 2)
            for route in self._gliding:
                route.advance(now)
            self._gliding = [route for route in self._gliding if route.is_moving]
        return self._due - now if self._gliding else math.inf

    def close(self) -> None:
        try:
            self._change([], 0)
        finally:
            for opened in (self._targets, self._ports):
                while opened:
                    opened.popitem()[1].close()

    def _change(self, wired: list[_Wired], period: float) -> None:
        """A mapping that has not changed carries on, and one that has gone comes to rest."""
        old, self._wired, self._period = self._wired, [], period
        for destination, route in wired:
            before = [each.route for each in old if each.destination == destination]
            same = [each for each in before if each.table == route.table]
            if not before:
                self._host.announce(f"sending {route.table.signal} to {route.table.place}")
            elif not same:
                route.take_over(before[0])
            self._wired.append(_Wired(destination, same[0] if same else route))
        for destination, route in old:
            if all(each.destination != destination for each in wired):
                route.rest()
        routes = [route for _, route in self._wired]
        self._gliding = [route for route in self._gliding if route in routes]
        for signals in list(self._latest.values()):
            self.send(signals)

    def _wire(self, table: MappingTable, settings: Settings) -> _Wired:
        if table.controller is not None:
            return self._to_controller(table, table.midi or settings[MidiOutSettings].midi_out)
        names = settings[OscSettings].osc if table.osc is None else [table.osc]
        return self._to_address(table, list(map(str, names)))

    def _to_controller(self, table: MappingTable, name: str | None) -> _Wired:
        if not name:
            raise SurpriseError(
                f"mapping: controller {table.controller} has no MIDI output; "
                "set its midi, or --midi-out"
            )
        if name not in self._ports:
            self._ports[name] = MidiPort(self._host, name)
        send = partial(self._ports[name].send, _CONTROL_CHANGE | table.channel - 1)
        route = Route(table, lambda value: send(table.controller or 0, int(value)))
        return _Wired((table.place, name), route)

    def _to_address(self, table: MappingTable, names: list[str]) -> _Wired:
        if not names:
            raise SurpriseError(f"mapping: {table.place} has no OSC target; set its osc, or --osc")
        for name in names:
            if name not in self._targets:
                self._targets[name] = Target(name, self._host)
        targets, pack = (
            [self._targets[name] for name in names],
            template(table.place, table.type[0]),
        )

        def deliver(value: float) -> None:
            for target in targets:
                target.send(pack(value))

        return _Wired((table.place, *names), Route(table, deliver))
