"""One voice's signals: the state behind a Plan."""

from collections.abc import Sequence

from surprise_live.messages import Expectation, Key, Note, Reset
from surprise_live.plugins import Heard, Listener
from surprise_live.signals.channels import Channels
from surprise_live.signals.functions import UNKNOWN
from surprise_live.signals.operators import OPERATORS, Operator
from surprise_live.signals.plan import Plan
from surprise_live.signals.tables import LARGEST


class Graph:
    """Requests sample their inputs once a melody note, never at a reading.

    That is why the values do not depend on how often they are read. A note arrives as a Note, an
    Expectation and a Key, and is sampled after each Key of that instant, for the listeners' sake.
    """

    _is_mid_note: bool  # Between a Note and its Key.
    _operators: dict[str, Operator]

    def __init__(self, plan: Plan, listeners: Sequence[Listener]) -> None:
        self.listeners = listeners
        self._plan = plan
        self._unheard = dict.fromkeys(plan.heard, UNKNOWN)
        self._forget()

    def hear(self, message: Heard) -> None:
        if self._is_mid_note and not self._continues_note(message):
            self._finish_note()
        for listener in self.listeners:
            listener.hear(message)
        if isinstance(message, Note):
            if not message.replaces:
                for operator in self._operators.values():
                    operator.keep()
            self._channels.hear_note(message)
            self._is_mid_note = True
        elif isinstance(message, Expectation):
            self._channels.hear_expectation(message)
        elif isinstance(message, Key) and self._continues_note(message):
            self._finish_note()
        elif isinstance(message, Reset):
            self._forget()

    def values(self, time: float) -> dict[str, float]:
        """Every channel, request and signal. NaN is unknown."""
        if self._is_mid_note:
            self._evaluate(self._channels.onset, sampling=True)  # Its Key will replace these.
        return self._evaluate(time, sampling=False)

    def _continues_note(self, message: Heard) -> bool:
        if isinstance(message, Key):
            return message.time == self._channels.onset
        return isinstance(message, Expectation)

    def _finish_note(self) -> None:
        self._is_mid_note = False
        self._evaluate(self._channels.onset, sampling=True)

    def _evaluate(self, time: float, *, sampling: bool) -> dict[str, float]:
        values = self._channels.read(time)
        values.update(self._unheard)
        for listener in self.listeners:
            values.update(listener.read(time))
        for name, evaluate, operator in self._steps:
            if operator is None:
                values[name] = evaluate(values)
                continue
            if sampling:
                x = evaluate(values)
                operator.sample(time, x if -LARGEST <= x <= LARGEST else UNKNOWN)
            values[name] = operator.value(time)
        return values

    def _forget(self) -> None:
        nodes = self._plan.nodes
        self._channels = Channels()
        self._is_mid_note = False
        self._operators = {
            name: OPERATORS[node.request.operator][0](node.request.horizon)
            for name, node in nodes.items()
            if node.request
        }
        self._steps = [
            (name, node.formula.evaluate, self._operators.get(name))
            for name, node in nodes.items()
            if node.formula
        ]
