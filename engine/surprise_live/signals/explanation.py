"""Opens the box: how a signal is made, and what each part of it was at one moment of a take."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan

from surprise_live.events import pitch_name
from surprise_live.messages import Note
from surprise_live.plugins import SOUND_FRAME_RATE
from surprise_live.settings import Reader
from surprise_live.signals.plan import Plan

_Values = Mapping[str, float]


@dataclass(frozen=True)
class Moment:
    time: float
    values: _Values
    notes: Sequence[tuple[Note, _Values]]  # The latest, each with the values just after it.


def catalogue(plan: Plan) -> Iterator[str]:
    """Every name that a formula can use, apart from the steps, with its clock."""
    named = [name for name in plan.nodes if name.isidentifier() and not name.startswith("_")]
    unsent = [name for name in named if name not in plan.published]
    for heading, names in (("Signals", plan.published), ("Channels, for formulas", unsent)):
        yield heading
        yield from _columns(
            [(name, plan.nodes[name].clock or "", plan.nodes[name].about) for name in names]
        )


def explain(
    plan: Plan, name: str, readers: Sequence[Reader], moment: Moment | None = None
) -> Iterator[str]:
    if moment:
        value = moment.values[name]
        yield f"{name} at {moment.time:.10g} s is {'unknown' if isnan(value) else value}"
        yield ""
    yield "Formula and inputs"
    yield from _tree(plan, name, moment.values if moment else None, 1, set())
    if moment and moment.notes:
        yield ""
        yield "Just after each of the last notes"
        yield from _recent_notes(plan, name, moment)
    yield ""
    yield "Consumers"
    yield from _columns(list(_consumers(plan, name, readers)) or [("none", "")])


def _tree(
    plan: Plan, name: str, values: _Values | None, depth: int, shown: set[str]
) -> Iterator[str]:
    node, indent = plan.nodes[name], "  " * depth
    heading = indent + name + (f" = {_figure(values[name])}" if values else "")
    if name in shown:
        yield f"{heading}  (above)"
        return
    shown.add(name)
    rate = {"frames": plan.frame_rate, "sound": SOUND_FRAME_RATE}.get(node.clock or "")
    frames = "frames of sound" if node.clock == "sound" else "frames"
    clock = f"{rate:g} {frames} a second" if rate else node.clock
    kind = f"{node.kind}, on {clock}" if clock else node.kind
    yield f"{heading}  ({kind}) {node.about}".rstrip()
    if node.formula and not node.request:
        yield f"{indent}: {node.formula.text}"
    for source in node.inputs:
        yield from _tree(plan, source, values, depth + 1, shown)


def _recent_notes(plan: Plan, name: str, moment: Moment) -> Iterator[str]:
    """What the requests were given, since the present values alone cannot account for them."""
    requests = [plan.nodes[step] for step in plan.route(name) if plan.nodes[step].request]
    names = list(dict.fromkeys([*(x for node in requests for x in node.inputs), name]))
    rows = [
        [f"{note.time:.3f}", pitch_name(note.pitch), *(_figure(values[x]) for x in names)]
        for note, values in moment.notes
    ]
    return _columns([["time", "note", *names], *rows])


def _consumers(plan: Plan, name: str, readers: Sequence[Reader]) -> Iterator[tuple[str, str]]:
    direct, reached = plan.consumers(name), plan.reach(name)
    yield from ((consumer, "reads it") for consumer in direct)
    further = [other for other in reached if other in plan.published and other not in direct]
    yield from ((signal, "depends on it") for signal in further)
    if name in plan.published:
        yield f"/surprise/signal/{name}", "OSC; also `signals` messages"
    for signal, place in readers:
        if signal in (name, *reached):
            yield place, f"a mapping of {signal}"


def _figure(value: float) -> str:
    return "unknown" if isnan(value) else f"{value:.6g}"


def _columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield ("  " + "  ".join(map(str.ljust, row, widths))).rstrip()
