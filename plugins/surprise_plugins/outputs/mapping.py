"""Sends signals to whatever OSC addresses and MIDI controllers a show file names."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from surprise_live.errors import SurpriseError
from surprise_live.messages import Hello, Message, SignalInfo, Signals
from surprise_live.plugins import Host, Output
from surprise_live.settings import Settings
from surprise_live.toolkit.outputs import CLIENT, MidiPort
from surprise_plugins.outputs.osc import Target, template
from surprise_plugins.outputs.settings import (
    MappingSettings,
    MappingTable,
    MidiOutSettings,
    OscSettings,
)

# macOS lists a port without its client, and this prefix keeps a show from listening to it.
CONTROLS_PORT = f"{CLIENT}: controls"
WIGGLE_SECONDS = 30.0  # A forgotten wiggle must not freeze the other mappings for a whole song.

_SWEEP_SECONDS = 2.0  # Of a wiggle, there and back.
_WIGGLE_PERIOD = 1 / 30
_ARRIVED = 1e-3  # Of the range: smoothing then ends, so that a mapping falls quiet too.
_SPARE_RECEIVERS = 4  # Kept open, unused, for other presets.
_CONTROL_CHANGE = 0xB0


class Route:
    """One mapping, to one receiver.

    A signal is scaled to 0..1, curved, smoothed, and stretched to its range. Time is real time.
    """

    def __init__(self, table: MappingTable, deliver: Callable[[float], None]) -> None:
        self.table, self._deliver = table, deliver
        self.sent: float | None = None
        self.is_held = False  # It then follows its signal without sending.
        is_midi = table.controller is not None
        self._range = table.range or (0.0, 127.0 if is_midi else 1.0)
        self._is_whole = is_midi or table.type == "int"
        self._position = self._goal = 0.0
        self._time = 0.0
        self._has_followed = False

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
            if not (table.smoothing and self._has_followed):  # Nothing to glide from, at first.
                self._position, self._has_followed = self._goal, True
                self.advance(now)

    def advance(self, now: float) -> None:
        """Send where it has got to. With no signal yet, that is its rest."""
        self._glide(now)
        if self.is_held:
            return
        if self._has_followed:
            self.place_at(self._position)
        else:
            self.rest()

    def take_over(self, old: "Route") -> None:
        """Carry on from another mapping to the same place, without a jump."""
        self._position = self._goal = old._position
        self._time, self._has_followed, self.sent = old._time, old._has_followed, old.sent

    def place_at(self, position: float) -> None:
        """From 0 to 1, along its range."""
        low, high = self._range
        self._send(low * (1 - position) + high * position)

    def rest(self) -> None:
        """Leave the receiver at rest, unless it was never touched."""
        if self.sent is not None:
            self._send(self._range[0] if self.table.rest is None else self.table.rest)

    def _glide(self, now: float) -> None:
        if self.is_moving:
            left = 0.5 ** ((now - self._time) / self.table.smoothing)
            distance = (self._position - self._goal) * left
            self._position = self._goal + distance * (abs(distance) > _ARRIVED)
        self._time = now

    def _send(self, value: float) -> None:
        value = round(value) if self._is_whole else value
        if value != self.sent:
            self.sent = value
            self._deliver(value)


class _Wire(NamedTuple):
    number: int  # Of its table, from 0.
    destination: tuple[str, str]  # The place, and the receiver.
    route: Route


class Activity(NamedTuple):
    sent: list[float | None]  # The last value of each mapping, in the order of the settings.
    wiggled: int | None


class Mappings(Output):
    wants = (Signals, Hello)

    def __init__(self, host: Host) -> None:
        self._host = host
        self._receivers = _Receivers(host)
        self._wires: list[_Wire] = []
        self._declared: Mapping[str, SignalInfo] = {}
        self._latest: dict[str | None, Signals] = {}
        self._period = self._due = 0.0
        self._wiggled: int | None = None
        self._wiggled_since = 0.0
        try:
            self.adapt(host.settings)()
        except SurpriseError:
            self._receivers.close()
            raise

    def adapt(self, settings: Settings) -> Callable[[], None]:
        tables = settings[MappingSettings].mapping
        if tables and not settings.signal_rate:
            raise SurpriseError("mappings need signals, which are off; set signal_rate above 0")
        self._receivers.close_spares()
        wires = [
            _Wire(number, (table.place, receiver), route)
            for number, table in enumerate(tables)
            for receiver, route in self._receivers.connect(table, settings).items()
        ]
        return partial(self._change, wires, 1 / (settings.signal_rate or 1))

    def send(self, message: Message) -> None:
        if isinstance(message, Hello):
            self._declared = message.signals
        elif isinstance(message, Signals):
            self._latest[message.voice], now = message, time.perf_counter()
            for wire in self._wires:
                wire.route.follow(message, self._declared, now)
                if wire.route.is_moving:
                    self._due = min(self._due, now + self._period / 2)

    def tick(self) -> float:
        now = time.perf_counter()
        if now >= self._due and self._wiggled is not None:
            self._due = now + _WIGGLE_PERIOD
            self._sweep(now - self._wiggled_since)
        elif now >= self._due:
            self._due = max(self._due + self._period, now + self._period / 2)
            for wire in self._wires:
                wire.route.advance(now)
            if not any(wire.route.is_moving for wire in self._wires):
                self._due = math.inf
        return self._due - now

    def wiggle(self, number: int | None) -> None:
        """Sweep one mapping while the rest hold still, for a learn mode. None ends that."""
        self._wiggled, self._wiggled_since = number, time.perf_counter()
        self._due = self._wiggled_since
        for wire in self._wires:
            wire.route.is_held = number is not None

    def activity(self) -> Activity:
        sent = {wire.number: wire.route.sent for wire in self._wires}
        return Activity(list(sent.values()), self._wiggled)

    def close(self) -> None:
        try:
            self._change([], 0)
        finally:
            self._receivers.close()

    def _sweep(self, seconds: float) -> None:
        if seconds >= WIGGLE_SECONDS:
            self.wiggle(None)
            return
        for wire in self._wiggling():
            wire.route.place_at(0.5 - math.cos(math.tau * seconds / _SWEEP_SECONDS) / 2)

    def _wiggling(self) -> list[_Wire]:
        return [wire for wire in self._wires if wire.number == self._wiggled]

    def _change(self, wires: list[_Wire], period: float) -> None:
        """A mapping that has not changed carries on, and one that has gone comes to rest."""
        wiggling = [wire.destination for wire in self._wiggling()]
        old, self._wires, self._period = self._wires, [], period
        news = []
        for wire in wires:
            table = wire.route.table
            before = [each.route for each in old if each.destination == wire.destination]
            same = [each for each in before if each.table == table]
            if not before:
                news.append(f"sending {table.signal} to {table.place}")
            elif not same:
                wire.route.take_over(before[0])
            self._wires.append(wire._replace(route=same[0]) if same else wire)
        for line in dict.fromkeys(news):
            self._host.announce(line)
        for _, destination, route in old:
            if all(each.destination != destination for each in wires):
                route.rest()
        if wiggling != [wire.destination for wire in self._wiggling()]:
            self._wiggled = None
        for wire in self._wires:
            wire.route.is_held = self._wiggled is not None
        for signals in list(self._latest.values()):
            self.send(signals)
        self._due = time.perf_counter()  # A new range is heard at once, even from a still signal.


class _Receivers:
    """The sockets and ports, which mappings share and which outlast a change of settings."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._targets: dict[str, Target] = {}
        self._ports: dict[str, MidiPort] = {}
        # A route may be in force, or on its way there, for as long as it exists.
        self._in_use: WeakKeyDictionary[Route, Target | MidiPort] = WeakKeyDictionary()

    def connect(self, table: MappingTable, settings: Settings) -> dict[str, Route]:
        """A route to each receiver of this mapping, by the receiver's name."""
        if table.controller is not None:
            name = table.midi or settings[MidiOutSettings].midi_out or CONTROLS_PORT
            port = self._port(name, table)
            send = partial(port.send, _CONTROL_CHANGE | table.channel - 1, table.controller)
            return {name.casefold(): self._route(table, port, lambda value: send(int(value)))}
        names = settings[OscSettings].osc if table.osc is None else [table.osc]
        if not names:
            raise SurpriseError(f"mapping: {table.place} has no OSC target; set its osc, or --osc")
        pack = template(table.place, table.type[0])
        return {
            target.name: self._route(table, target, partial(_send_osc, target, pack))
            for target in map(self._target, map(str, names))
        }

    def close_spares(self) -> None:
        """The oldest, so that trying one receiver after another cannot use up the system's."""
        in_use = list(self._in_use.values())
        for opened in (self._targets, self._ports):
            spare = [
                name for name in opened if opened[name] not in in_use and name != CONTROLS_PORT
            ]
            for name in spare[:-_SPARE_RECEIVERS]:
                opened.pop(name).close()

    def close(self) -> None:
        for opened in (self._targets, self._ports):
            while opened:
                opened.popitem()[1].close()

    def _route(
        self, table: MappingTable, receiver: Target | MidiPort, deliver: Callable[[float], None]
    ) -> Route:
        route = Route(table, deliver)
        self._in_use[route] = receiver
        return route

    def _target(self, name: str) -> Target:
        if name not in self._targets:
            self._targets[name] = Target(name, self._host)
        return self._targets[name]

    def _port(self, name: str, table: MappingTable) -> MidiPort:
        if name not in self._ports:
            try:
                self._ports[name] = MidiPort(self._host, name, virtual=name == CONTROLS_PORT)
            except SurpriseError as error:
                raise SurpriseError(
                    f"mapping: controller {table.controller} has no MIDI output: {error}"
                ) from error
        return self._ports[name]


def _send_osc(target: Target, pack: Callable[..., bytes], value: float) -> None:
    target.send(pack(value))
