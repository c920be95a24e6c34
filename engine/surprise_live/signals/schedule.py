"""The least that must be worked out for a tick or a reading."""

import math
from collections.abc import Collection
from typing import NamedTuple

from surprise_live.plugins import SOUND_FRAME_RATE, Clock
from surprise_live.signals.formula import Evaluate
from surprise_live.signals.operators import OPERATORS, WINDOW_SAMPLES, Operator
from surprise_live.signals.plan import Plan

Clocks = tuple[Clock, ...]


class Step(NamedTuple):
    name: str
    evaluate: Evaluate | None  # A signal's formula, or the input of a request that is to sample.
    clock: Clock | None  # Of a request only.


class Work(NamedTuple):
    listeners: list[str]  # Those to read.
    steps: list[Step]  # Inputs first.


class SoundWork(NamedTuple):
    """For each frame of sound."""

    channels: dict[str, list[str]]  # By listener.
    sampled: list[tuple[str, int]]  # Those that the steps read, each with its place in `names`.
    steps: list[tuple[str, Evaluate, bool]]  # Inputs first, each with whether it is a request.
    names: list[str]  # The channels, and then the requests.


class Schedule:
    """Serves readings of `names`. A request that none of them rests on is never sampled."""

    def __init__(self, plan: Plan, names: Collection[str]) -> None:
        self.plan, self.names = plan, names
        self.requests: dict[Clock, list[str]] = {}
        for name in plan.route(*names):
            node = plan.nodes[name]
            if node.request and node.clock:
                self.requests.setdefault(node.clock, []).append(name)
        self.sound = self._trace_sound(self.requests.pop("sound", []))
        self._work: dict[tuple[Clocks, Clocks, bool], Work] = {}

    def operators(self, clock: Clock) -> dict[str, Operator]:
        """A new one for each request on that clock."""
        rate = {"frames": self.plan.frame_rate, "sound": SOUND_FRAME_RATE}.get(clock)
        operators = {}
        for name in self.sound.names if clock == "sound" else self.requests[clock]:
            if request := self.plan.nodes[name].request:
                capacity = math.ceil(request.horizon * rate) + 1 if rate else WINDOW_SAMPLES
                operators[name] = OPERATORS[request.operator][0](request.horizon, capacity)
        return operators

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
            if name not in needed or (node.clock == "sound" and node.kind != "signal"):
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

    def _trace_sound(self, requests: list[str]) -> SoundWork:
        nodes = self.plan.nodes
        channels: dict[str, list[str]] = {}
        for name in self.plan.route(*self.names):
            if nodes[name].clock == "sound" and nodes[name].listener:
                channels.setdefault(nodes[name].listener, []).append(name)
        names = [name for each in channels.values() for name in each]
        route = self.plan.route(*requests)
        sampled = [(name, column) for column, name in enumerate(names) if name in route]
        steps = [
            (name, formula.evaluate, name in requests)
            for name in route
            if (formula := nodes[name].formula)
        ]
        return SoundWork(channels, sampled, steps, names + requests)
