"""Messages in, signals out. Shows, `analyze` and `explain` all drive this one object."""

import copy
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, Self

from surprise_live.live.settings import Settings
from surprise_live.messages import Message
from surprise_live.plugins import Heard, Listener
from surprise_live.signals.graph import Graph
from surprise_live.signals.listeners import CheckedListener
from surprise_live.signals.plan import Plan
from surprise_live.signals.schedule import Schedule
from surprise_live.signals.tables import LARGEST

Start = Callable[[str, Mapping[str, Any]], Listener]  # From its name and `[plugin.NAME]` table.


class SignalBank:
    """Like the Engine, it does no I/O and reads no clock. Use it from one thread at a time.

    A listener that fails raises SurpriseError. A show, which must go on, passes a `start` that
    makes listeners which cannot fail.
    """

    def __init__(self, settings: Settings, start: Start = CheckedListener) -> None:
        tables = {name: settings.plugin.get(name, {}) for name in settings.listen}
        voices = [None, *(rule.name for rule in settings.voice)]
        signals, mapped = settings.signal, [mapping.signal for mapping in settings.mapping]

        self._start_listeners = partial(_start_listeners, start, tables, voices)
        listeners = self._start_listeners()
        declared = {name: listener.signals for name, listener in listeners[None].items()}
        self.plan = Plan(signals, declared, mapped)
        self.names = self.plan.published
        self._connect(Schedule(self.plan, self.names), listeners)

    def fresh(self) -> Self:
        """A bank that has heard nothing, with new listeners and the same plan. Close it too."""
        twin = copy.copy(self)
        twin._connect(self._schedule, self._start_listeners())
        return twin

    def follow(self, names: Collection[str]) -> None:
        """Before any message: read these in place of the signals that a show sends."""
        self.names = list(names)
        listeners = {voice: graph.listeners for voice, graph in self.graphs.items()}
        self._connect(Schedule(self.plan, self.names), listeners)

    def hear(self, message: Message) -> None:
        if isinstance(message, Heard):
            self.graphs[message.voice].hear(message)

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

    def _connect(
        self, schedule: Schedule, listeners: Mapping[str | None, Mapping[str, Listener]]
    ) -> None:
        self._schedule = schedule
        self.graphs = {voice: Graph(schedule, own) for voice, own in listeners.items()}


def _start_listeners(
    start: Start, tables: Mapping[str, Mapping[str, Any]], voices: list[str | None]
) -> dict[str | None, dict[str, Listener]]:
    return {voice: {name: start(name, table) for name, table in tables.items()} for voice in voices}
