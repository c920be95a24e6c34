"""Checks a show's signals, and puts them in the order in which they can be worked out."""

import keyword
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple

from surprise_live import plugins
from surprise_live.errors import SurpriseError, suggest
from surprise_live.plugins import Clock, SignalSpec
from surprise_live.signals.channels import CHANNELS
from surprise_live.signals.clocks import CLOCKS, slowest
from surprise_live.signals.formula import Formula, Request, parse
from surprise_live.signals.operators import OPERATORS
from surprise_live.signals.ready_made import UNSENT, ready_made
from surprise_live.signals.tables import SIGNAL_NAME, SignalTable

MOST_SIGNALS = 256


class Node(NamedTuple):
    kind: Literal["channel", "request", "signal"]
    about: str
    formula: Formula | None = None  # A signal's own, or what a request samples.
    request: Request | None = None
    clock: Clock | None = None  # A constant has none.
    listener: str = ""  # Where a channel comes from one.
    range: tuple[float, float] = (0, 1)  # Its usual values.

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.formula.inputs if self.formula else ()


class Plan:
    """What every voice works out. It holds no state, so they share it.

    `signals` are the show's own, `listeners` gives each listener's name and what it declares, and
    `mapped` names what the mappings read. `asked` has patterns for the listeners' signals that are
    sent only on request. A listener's formula replaces a ready-made one of the same name, and the
    show's own replaces both.
    """

    def __init__(
        self,
        signals: Mapping[str, SignalTable],
        listeners: Mapping[str, Mapping[str, SignalSpec]],
        mapped: Sequence[str] = (),
        *,
        asked: Sequence[str] = (),
        fixed_scales: bool = False,
    ) -> None:
        if len(signals) > MOST_SIGNALS:
            raise SurpriseError(f"a show can define {MOST_SIGNALS} signals; remove some")
        self.nodes = {
            name: Node("channel", about, clock=clock, range=(low, high))
            for clock, channels in CHANNELS.items()
            for name, (low, high, about) in channels.items()
        }
        brought: dict[str, SignalTable] = {}
        for listener, declared in listeners.items():
            brought |= self._add_listener(listener, declared)
        specs = {name: spec for each in listeners.values() for name, spec in each.items()}
        unsent = UNSENT | {n for n, spec in specs.items() if not (spec.is_sent or n in signals)}
        signals = {**ready_made(fixed_scales=fixed_scales), **brought, **signals}
        for name, table in signals.items():
            self._define(name, table)
        for name in signals:
            self._check_inputs(name, name)
        for name in mapped:
            self._check_known(name, "mapping")
            if self.nodes[name].request:
                raise SurpriseError(f"mapping: {name} is a formula; define it as a signal")

        rates = [spec.frame_rate for spec in specs.values() if spec.clock == "frames"]
        self.frame_rate = max(rates, default=SignalSpec("").frame_rate)
        self.labels = [name for name, spec in specs.items() if spec.is_label]
        heard = [name for name, node in self.nodes.items() if node.listener]
        self.heard = [name for name in heard if specs[name].clock != "sound"]  # Through `read`.
        offered = [*(name for name in signals if not name.startswith("_")), *heard]
        unsent -= {name for pattern in asked for name in self._matches(pattern, offered)} - UNSENT
        self.published = list(dict.fromkeys([*(n for n in offered if n not in unsent), *mapped]))
        self.nodes = {name: self.nodes[name] for name in self._order()}
        for name in self.nodes:
            self._set_clock(name)

    def route(self, *names: str) -> list[str]:
        """`names` and everything that they depend on, inputs first."""
        needed = set(names)
        for name, node in reversed(self.nodes.items()):
            if name in needed:
                needed.update(node.inputs)
        return [name for name in self.nodes if name in needed]

    def meaning(self, name: str) -> dict[str, object]:
        """Equal in two plans only if they work `name` out alike."""
        nodes = {step: self.nodes[step] for step in self.route(name)}
        return {step: (n.formula and n.formula.text, n.clock) for step, n in nodes.items()}

    def consumers(self, name: str) -> list[str]:
        """The requests and signals that read `name` directly."""
        return [other for other, node in self.nodes.items() if name in node.inputs]

    def reach(self, name: str) -> list[str]:
        """Everything that a change to `name` can alter."""
        return [other for other in self.nodes if other != name and name in self.route(other)]

    def unknown(self, name: str) -> str:
        """The cause and the remedy, for a name that is not here."""
        names = [other for other in self.nodes if re.fullmatch(SIGNAL_NAME, other)]
        remedy = suggest(name, [other for other in names if other[0] != "_" or name[:1] == "_"])
        listeners = ", ".join(plugins.installed("listener"))
        return (
            f"there is no signal or channel {name!r} (a listener's needs --listen: {listeners}); "
            f"{remedy}"
        )

    def _add_listener(
        self, listener: str, declared: Mapping[str, SignalSpec]
    ) -> dict[str, SignalTable]:
        """Add its channels, and return the formulas that it brings."""
        formulas = {}
        for name, spec in declared.items():
            self._claim(name, f"the {listener} listener", "leave that listener out")
            about, ends = _describe(listener, spec), (spec.low, spec.high)
            if spec.derived:
                formulas[name] = SignalTable(formula=spec.derived, about=about, range=ends)
            else:
                self.nodes[name] = Node(
                    "channel", about, clock=spec.clock, listener=listener, range=ends
                )
        return formulas

    def _matches(self, pattern: str, offered: Sequence[str]) -> list[str]:
        names = [name for name in offered if fnmatchcase(name, pattern)]
        if not names and pattern in self.nodes:
            raise SurpriseError(f"send_signal: {pattern} is no listener's; define a signal for it")
        if not names:
            raise SurpriseError(f"send_signal: {self.unknown(pattern)}")
        return names

    def _claim(self, name: str, owner: str, remedy: str) -> None:
        if name in self.nodes:
            raise SurpriseError(f"{owner}: there is already a channel named {name!r}; {remedy}")

    def _define(self, name: str, table: SignalTable) -> None:
        if not re.fullmatch(SIGNAL_NAME, name) or keyword.iskeyword(name):
            raise SurpriseError(
                f"{name!r} cannot be a signal's name; use up to 48 letters, digits and "
                "underscores, not a digit first, and not a word such as 'if'"
            )
        self._claim(name, f"signal {name}", "rename one of them")
        try:
            formula = parse(table.formula)
        except SurpriseError as error:
            raise SurpriseError(f"signal {name}: {error}") from error
        self.nodes[name] = Node("signal", table.about, formula, range=table.range or (0, 1))
        for request in formula.requests:
            self.nodes[request.name] = Node("request", "", request.source, request)

    def _check_inputs(self, name: str, signal: str) -> None:
        for source in self.nodes[name].inputs:
            self._check_known(source, f"signal {signal}")
            if self.nodes[source].request:
                self._check_inputs(source, signal)

    def _check_known(self, name: str, where: str) -> None:
        if name not in self.nodes:
            raise SurpriseError(f"{where}: {self.unknown(name)}")

    def _set_clock(self, name: str) -> None:
        node = self.nodes[name]
        clock = node.clock or slowest(self.nodes[source].clock for source in node.inputs)
        if request := node.request:
            if (request.clock, clock) != ("frames", "sound"):  # Sound has frames of its own.
                clock = request.clock or clock or "notes"
            assert clock
            about = OPERATORS[request.operator][1].format(request.horizon, CLOCKS[clock])
            node = node._replace(about=about)
        self.nodes[name] = node._replace(clock=clock)

    def _order(self) -> list[str]:
        inputs = {name: node.inputs for name, node in self.nodes.items()}
        try:
            return list(TopologicalSorter(inputs).static_order())
        except CycleError as error:
            cycle = " needs ".join(reversed(error.args[1]))
            raise SurpriseError(f"signals form a cycle: {cycle}; remove one link") from error


def _describe(listener: str, spec: SignalSpec) -> str:
    source = spec.source or "a heuristic"
    ends = f"{spec.low:g} to {spec.high:g} {spec.unit}".rstrip()
    return f"{spec.formula} (from the {listener} listener, {ends}; {source})"
