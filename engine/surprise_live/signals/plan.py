"""Checks a show's signals, and puts them in the order in which they can be worked out."""

import keyword
import re
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple

from surprise_live import plugins
from surprise_live.errors import SurpriseError, suggest
from surprise_live.live.settings import Settings
from surprise_live.plugins import SignalSpec
from surprise_live.signals.channels import CHANNELS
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

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.formula.inputs if self.formula else ()


class Plan:
    """What every voice works out. It holds no state, so they share it.

    `listeners` gives each listener's name and the signals that it declares.
    """

    def __init__(
        self, settings: Settings, listeners: Mapping[str, Mapping[str, SignalSpec]]
    ) -> None:
        if len(settings.signal) > MOST_SIGNALS:
            raise SurpriseError(f"a show can define {MOST_SIGNALS} signals; remove some")
        self.nodes = {name: Node("channel", about) for name, about in CHANNELS.items()}
        self.heard = [name for declared in listeners.values() for name in declared]
        signals = ready_made(self.heard) | settings.signal
        for listener, declared in listeners.items():
            for name, spec in declared.items():
                self._claim(name, f"the {listener} listener", "leave that listener out")
                self.nodes[name] = Node("channel", _describe(listener, spec))
        for name, table in signals.items():
            self._define(name, table)
        for name in signals:
            self._check_inputs(name, name)
        for mapping in settings.mapping:
            self._check_known(mapping.signal, "mapping")
            if self.nodes[mapping.signal].request:
                raise SurpriseError(
                    f"mapping: {mapping.signal} is a formula; define it as a signal"
                )

        sent = [name for name in signals if not name.startswith("_") and name not in UNSENT]
        mapped = [mapping.signal for mapping in settings.mapping]
        self.published = list(dict.fromkeys(sent + self.heard + mapped))
        self.nodes = {name: self.nodes[name] for name in self._order()}

    def route(self, *names: str) -> list[str]:
        """`names` and everything that they depend on, inputs first."""
        needed = set(names)
        for name, node in reversed(self.nodes.items()):
            if name in needed:
                needed.update(node.inputs)
        return [name for name in self.nodes if name in needed]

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
        self.nodes[name] = Node("signal", table.about, formula)
        for request in formula.requests:
            about = OPERATORS[request.operator][1].format(request.horizon)
            self.nodes[request.name] = Node("request", about, request.source, request)

    def _check_inputs(self, name: str, signal: str) -> None:
        for source in self.nodes[name].inputs:
            self._check_known(source, f"signal {signal}")
            if self.nodes[source].request:
                self._check_inputs(source, signal)

    def _check_known(self, name: str, where: str) -> None:
        if name not in self.nodes:
            raise SurpriseError(f"{where}: {self.unknown(name)}")

    def _order(self) -> list[str]:
        inputs = {name: node.inputs for name, node in self.nodes.items()}
        try:
            return list(TopologicalSorter(inputs).static_order())
        except CycleError as error:
            cycle = " needs ".join(reversed(error.args[1]))
            raise SurpriseError(f"signals form a cycle: {cycle}; remove one link") from error


def _describe(listener: str, spec: SignalSpec) -> str:
    source = spec.source or "a heuristic"
    return f"{spec.formula} (from the {listener} listener, {spec.low:g} to {spec.high:g}; {source})"
