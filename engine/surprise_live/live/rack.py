"""The outputs and sources that a show's settings call for."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from surprise_live import plugins
from surprise_live.errors import SurpriseError
from surprise_live.live.hub import Outlet, Step, outlet
from surprise_live.live.sections import Extras
from surprise_live.mailbox import set_aside
from surprise_live.plugins import Health, Host
from surprise_live.settings import Settings

_FIRST_RETRY_LOOKS = 20
_LONGEST_RETRY_LOOKS = 600

_Slot = tuple[str, str]  # A kind of plugin, and a name.


@dataclass(eq=False)
class Unit:
    """One running plugin. An output that also takes commands is a source as well."""

    name: str
    plugin: Any
    basis: object
    outlet: Outlet | None
    is_broken: bool = False  # As a source. An output's outlet knows for itself.
    looks_to_retry: int = _FIRST_RETRY_LOOKS
    last_wait: int = _FIRST_RETRY_LOOKS

    @property
    def is_source(self) -> bool:
        return hasattr(self.plugin, "health")

    @property
    def has_failed(self) -> bool:
        return self.is_broken or bool(self.outlet and self.outlet.has_failed)


@dataclass
class Refit:
    """A change that is ready, but not yet in force."""

    units: dict[_Slot, Unit] = field(default_factory=dict)
    added: list[Unit] = field(default_factory=list)
    steps: list[tuple[Outlet, Step]] = field(default_factory=list)

    @property
    def outlets(self) -> list[Outlet]:
        return [unit.outlet for unit in self.units.values() if unit.outlet]


class Rack:
    """For one thread at a time. Whatever failed is started again, at growing intervals."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._units: dict[_Slot, Unit] = {}

    def prepare(self, settings: Settings) -> Refit:
        """Start what is new, beside what is running. If this raises, nothing has changed."""
        refit = Refit()
        with ExitStack() as undo:
            for slot, basis in wanted(settings):
                unit = self._units.get(slot)
                if unit is None or unit.basis != basis:
                    unit = self._start(slot, basis)
                    undo.callback(self._close, unit)
                    refit.added.append(unit)
                elif step := _adapt(unit, settings):
                    refit.steps.append(step)
                refit.units[slot] = unit
            undo.pop_all()
        return refit

    def rehearse(self, settings: Settings, refit: Refit | None = None) -> None:
        """Have what runs, or is about to, check these settings and do its slow work for them."""
        units = refit.units if refit else self._units
        for slot, basis in wanted(settings):
            plugins.load(*slot)
            if (unit := units.get(slot)) and unit.basis == basis:
                _adapt(unit, settings)

    def repair(self) -> Refit | None:
        """Call it at each look. Returns a Refit if something that failed has started again."""
        for slot, unit in self._units.items():
            unit.looks_to_retry -= unit.has_failed
            if unit.looks_to_retry == 0:
                wait = min(2 * unit.last_wait, _LONGEST_RETRY_LOOKS)
                unit.looks_to_retry = unit.last_wait = wait
                self._close(unit)  # First, since it may hold a port or a file.
                try:
                    fresh = self._start(slot, unit.basis)
                except SurpriseError as error:
                    self._host.report(str(error))
                    continue
                fresh.looks_to_retry = fresh.last_wait = wait
                return Refit(self._units | {slot: fresh}, [fresh])
        return None

    def complete(self, refit: Refit) -> None:
        """Once the Hub has the new outlets: close what has gone, and open the new sources."""
        old, self._units = self._units, refit.units
        for unit in old.values():
            if unit not in refit.units.values():
                self._close(unit)
        for unit in refit.added:
            if unit.is_source:
                self._ask(unit, "open")

    def health(self) -> Health:
        sources = [unit for unit in self._units.values() if unit.is_source and not unit.has_failed]
        each = [self._ask(unit, "health") or Health() for unit in sources]
        return Health(
            [name for health in each for name in health.connected],
            [name for health in each for name in health.waiting],
        )

    def output(self, name: str) -> Unit | None:
        """If it is running. Any thread may ask."""
        unit = self._units.get(("output", name))
        return None if unit is None or unit.has_failed else unit

    def is_ready(self) -> bool:
        return all(getattr(unit.plugin, "is_ready", True) for unit in self._units.values())

    def close_upstream(self) -> None:
        """Close whatever gives events or messages."""
        for slot, unit in list(self._units.items()):
            if unit.outlet is None or getattr(unit.plugin, "publishes", False):
                self._close(self._units.pop(slot))

    def close(self) -> None:
        while self._units:
            self._close(self._units.popitem()[1])

    def abandon(self, refit: Refit) -> None:
        for unit in refit.added:
            self._close(unit)

    def _start(self, slot: _Slot, basis: object) -> Unit:
        kind, name = slot
        plugin = plugins.start(kind, name, self._host)
        title = f"the {name} {kind}"
        way = outlet(title, plugin, self._host.report) if kind == "output" else None
        return Unit(title, plugin, basis, way)

    def _close(self, unit: Unit) -> None:
        if unit.outlet:
            unit.outlet.close()
        else:
            self._ask(unit, "close")

    def _ask(self, unit: Unit, method: str) -> Any:
        try:
            return getattr(unit.plugin, method)()
        except Exception as error:  # A plugin can raise anything.
            unit.is_broken = True
            self._host.report(set_aside(unit.name, error))
            return None


def wanted(settings: Settings) -> Iterator[tuple[_Slot, object]]:
    """Each plugin that should run, with what it is built on."""
    extras = settings[Extras]
    for kind, named in (("source", extras.source), ("output", extras.output)):
        sections = {
            n: settings.sections[n] for n in plugins.installed(kind) if n in settings.sections
        }
        on = [name for name, section in sections.items() if section.is_on(settings)]
        for name in dict.fromkeys([*on, *named]):
            section = sections.get(name)
            yield (kind, name), section.basis(settings) if section else extras.plugin.get(name)


def _adapt(unit: Unit, settings: Settings) -> tuple[Outlet, Step] | None:
    if unit.outlet is None or unit.has_failed or not hasattr(unit.plugin, "adapt"):
        return None
    step = unit.plugin.adapt(settings)
    return (unit.outlet, step) if step else None
