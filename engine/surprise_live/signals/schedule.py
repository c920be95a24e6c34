"""The least that must be worked out for a tick or a reading."""

from collections.abc import Collection
from typing import NamedTuple

from surprise_live.plugins import Clock
from surprise_live.signals.formula import Evaluate
from surprise_live.signals.plan import Plan

Clocks = tuple[Clock, ...]


class Step(NamedTuple):
    name: str
    evaluate: Evaluate | None  # A signal's formula, or the input of a request that is to sample.
    clock: Clock | None  # Of a request only.


class Work(NamedTuple):
    listeners: list[str]  # Those to read.
    steps: list[Step]  # Inputs first.


class Schedule:
    """Serves readings of `names`. A request that none of them rests on is never sampled."""

    def __init__(self, plan: Plan, names: Collection[str]) -> None:
        self.plan, self.names = plan, names
        self.requests: dict[Clock, list[str]] = {}
        for name in plan.route(*names):
            node = plan.nodes[name]
            if node.request and node.clock:
                self.requests.setdefault(node.clock, []).append(name)
        self._work: dict[tuple[Clocks, Clocks, bool], Work] = {}

    def work(self, due: Clocks, deferred: Clocks, is_reading: bool) -> Work:
        """To sample the requests on the `due` clocks and, for a reading, to find `names`.

        Of those on `deferred` clocks, which are about to tick again, it samples only what it reads.
        """
        key = due, deferred, is_reading
        if key not in self._work:
            self._work[key] = self._trace(*key)
        return self._work[key]

    def _trace(self, due: Clocks, deferred: Clocks, is_reading: bool) -> Work:
        needed = {name for clock in due if clock not in deferred for name in self.requests[clock]}
        needed.update(self.names if is_reading else ())
        listeners, steps = {}, []
        for name, node in reversed(self.plan.nodes.items()):
            if name not in needed:
                continue
            if node.formula is None:
                listeners[node.listener] = True
            elif node.request and node.clock not in due:
                steps.append(Step(name, None, node.clock))  # It has its past, and needs no input.
            else:
                steps.append(
                    Step(name, node.formula.evaluate, node.clock if node.request else None)
                )
                needed.update(node.inputs)
        return Work([name for name in listeners if name], steps[::-1])
