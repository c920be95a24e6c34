"""Messages in, signals out. Shows, `analyze` and `explain` all drive this one object."""

from collections.abc import Callable

from surprise_live.live.settings import Settings
from surprise_live.messages import Message
from surprise_live.plugins import Heard, Listener
from surprise_live.signals.graph import Graph
from surprise_live.signals.listeners import CheckedListener
from surprise_live.signals.plan import Plan
from surprise_live.signals.tables import LARGEST


class SignalBank:
    """Like the Engine, it does no I/O and reads no clock. Use it from one thread at a time.

    A listener that fails raises SurpriseError. A show, which must go on, passes a `start` that
    makes listeners which cannot fail.
    """

    def __init__(
        self, settings: Settings, start: Callable[[str, Settings], Listener] = CheckedListener
    ) -> None:
        listeners = {
            voice: {name: start(name, settings) for name in dict.fromkeys(settings.listen)}
            for voice in (None, *(rule.name for rule in settings.voice))
        }
        self.plan = Plan(settings, {name: each.signals for name, each in listeners[None].items()})
        self.names = self.plan.published
        self.graphs = {
            voice: Graph(self.plan, list(own.values())) for voice, own in listeners.items()
        }

    def hear(self, message: Message) -> None:
        if isinstance(message, Heard):
            self.graphs[message.voice].hear(message)

    def read(self, time: float, voice: str | None = None) -> dict[str, float]:
        """The known signals at `time`, no earlier than the last message. It changes nothing."""
        values = self.graphs[voice].values(time)
        return {name: x for name in self.names if -LARGEST <= (x := values[name]) <= LARGEST}

    def close(self) -> None:
        for graph in self.graphs.values():
            for listener in graph.listeners:
                listener.close()
