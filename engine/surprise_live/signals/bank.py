"""Messages in, signals out. Shows, `analyze` and `explain` all drive this one object."""

import copy
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple, Self

from surprise_live.events import Sound
from surprise_live.messages import Expectation, Key, Message, Pedal, SignalInfo
from surprise_live.plugins import Heard, Listener
from surprise_live.scoring import Scoring
from surprise_live.settings import Settings
from surprise_live.signals.graph import Graph
from surprise_live.signals.listeners import CheckedListener
from surprise_live.signals.plan import Plan
from surprise_live.signals.schedule import Schedule
from surprise_live.signals.tables import LARGEST, SignalSettings, SignalTable

_Table = Mapping[str, Any]
Start = Callable[[str, _Table], Listener]  # From its name and `[plugin.NAME]` table.
_Reuse = Callable[[str | None, str, _Table], Listener | None]


class _Basis(NamedTuple):
    """All that a bank reads of the settings."""

    signals: Mapping[str, SignalTable]
    tables: Mapping[str, _Table]  # Of each listener.
    voices: list[str | None]
    mapped: list[str]
    asked: list[str]
    fixed_scales: bool


class SignalBank:
    """Like the Engine, it does no I/O and reads no clock. Use it from one thread at a time.

    A listener that fails raises SurpriseError. A show, which must go on, passes a `start` that
    makes listeners which cannot fail. With `sends_all`, it reads even those of the listeners'
    signals that a show sends only on request.
    """

    def __init__(
        self, settings: Settings, start: Start = CheckedListener, *, sends_all: bool = False
    ) -> None:
        self._start, self._sends_all = start, sends_all
        self._build(settings, lambda voice, name, table: None)

    def fresh(self) -> Self:
        """A bank that has heard nothing, with new listeners and the same plan. Close it too."""
        twin = copy.copy(self)
        twin._connect(self._schedule, self._listeners(lambda voice, name, table: None))
        return twin

    def successor(self, settings: Settings) -> Self:
        """The bank for changed settings: this one, or else one that is to `take_over` from it."""
        if _basis(settings) == self._basis:
            return self
        twin = copy.copy(self)
        twin._build(settings, self._unchanged_listener)
        return twin

    def take_over(self, old: Self) -> None:
        """Inherit the memory of what has not changed, and close the listeners that have gone."""
        for voice, graph in old.graphs.items():
            heir = self.graphs.get(voice)
            if heir:
                heir.take_over(graph)
            for name, listener in graph.listeners.items():
                if not heir or heir.listeners.get(name) is not listener:
                    listener.close()

    def describe(self) -> dict[str, SignalInfo]:
        """Each signal that is read."""
        nodes, labels = self.plan.nodes, self.plan.labels
        return {
            name: SignalInfo(*nodes[name].range, nodes[name].about, name in labels)
            for name in self.names
        }

    def follow(self, names: Collection[str]) -> None:
        """Before any message: read these in place of the signals that a show sends."""
        self.names = list(names)
        listeners = {voice: graph.listeners for voice, graph in self.graphs.items()}
        self._connect(Schedule(self.plan, self.names), listeners)

    def hear(self, message: Message) -> None:
        if isinstance(message, Heard):
            self.graphs[message.voice].hear(message)

    def hear_sound(self, sound: Sound, voice: str | None = None) -> None:
        """It may come early: a reading sees only the frames that had ended by its time."""
        self.graphs[voice].hear_sound(sound)

    def read(self, time: float, voice: str | None = None) -> dict[str, float]:
        """The known signals at `time`. It changes no later value.

        `time` may be that of a note which was sent late, and so a little before other messages.
        """
        values = self.graphs[voice].values(time)
        return {name: x for name in self.names if -LARGEST <= (x := values[name]) <= LARGEST}

    def close(self) -> None:
        for graph in self.graphs.values():
            for listener in graph.listeners.values():
                listener.close()

    def _build(self, settings: Settings, reuse: _Reuse) -> None:
        self._basis = basis = _basis(settings)
        listeners = self._listeners(reuse)
        declared = {name: listener.signals for name, listener in listeners[None].items()}
        asked = [*basis.asked, "*"] if self._sends_all else basis.asked
        self.plan = Plan(
            basis.signals, declared, basis.mapped, asked=asked, fixed_scales=basis.fixed_scales
        )
        self.names = self.plan.published
        self._connect(Schedule(self.plan, self.names), listeners)

    def _listeners(self, reuse: _Reuse) -> dict[str | None, dict[str, Listener]]:
        return {
            voice: {
                name: reuse(voice, name, table) or self._start(name, table)
                for name, table in self._basis.tables.items()
            }
            for voice in self._basis.voices
        }

    def _unchanged_listener(self, voice: str | None, name: str, table: _Table) -> Listener | None:
        is_same = voice in self.graphs and self._basis.tables.get(name) == table
        return self.graphs[voice].listeners[name] if is_same else None

    def _connect(
        self, schedule: Schedule, listeners: Mapping[str | None, Mapping[str, Listener]]
    ) -> None:
        self._schedule, self.hears_sound = schedule, bool(schedule.sound.channels)
        self.graphs = {voice: Graph(schedule, own) for voice, own in listeners.items()}


def comes_after(message: Heard, time: float) -> bool:
    """Whether a reading at `time`, that of a note or key, must be taken before this is heard."""
    if isinstance(message, Key | Pedal):
        return message.time > time
    return not isinstance(message, Expectation)


def _basis(settings: Settings) -> _Basis:
    section = settings[SignalSettings]
    tables = {name: settings.plugin.get(name, {}) for name in section.listen}
    mapped = [reader.signal for reader in settings.readers()]
    voices = settings[Scoring].voice_names()
    return _Basis(section.signal, tables, voices, mapped, section.send_signal, section.fixed_scales)
