"""`explain`: how a signal is made, and why it had the value that it had."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from surprise_live.cli import options
from surprise_live.cli.console import complain
from surprise_live.errors import SurpriseError, printable
from surprise_live.events import Event
from surprise_live.live.settings import Layers
from surprise_live.scoring import Scoring


@click.command()
@click.argument("name", required=False)
@click.argument("file", required=False, type=options.FILE)
@click.option(
    "--at",
    type=options.Number(0),
    metavar="SECONDS",
    help="Rebuild its value at this time in FILE.",
)
@click.option("--of", metavar="VOICE", help="Rebuild a named voice's value.")
@options.listen
@options.track
@options.sound
@options.model
@options.scoring
def explain(
    name: str | None,
    file: Path | None,
    at: float | None,
    of: str | None,
    track: tuple[str, ...],
    config: Path | None,
    **typed: Any,
) -> None:
    """Show a signal's formula, inputs and consumers.

    With a FILE of music and --at, also rebuild its value. With no NAME, list the signals.
    """
    if (file is None) != (at is None) or (file is None and (of or track)):
        raise click.UsageError("To rebuild a value, give a FILE and --at SECONDS.")

    from surprise_live.analysis.moment import rebuild
    from surprise_live.analysis.scorer import Scorer
    from surprise_live.signals import explanation
    from surprise_live.sources.settings import SoundSettings
    from surprise_live.take import open_path

    scorer = Scorer(Layers.read(options.given(typed), config), every_signal=True)
    sound = scorer.settings[SoundSettings]
    take = open_path(file, track=track, keep_drums=True, sound=sound) if file else None
    if take:
        scorer = scorer.for_take(take)
    assert scorer.bank
    plan, moment = scorer.bank.plan, None
    if name is None:
        lines = explanation.catalogue(plan)
    elif name not in plan.nodes:
        raise SurpriseError(plan.unknown(name))
    else:
        if take:
            hearing = scorer.start()  # Never closed: a listener would save what it heard again.
            events = _warning_of_an_early_end(take.events(), at or 0, take.warnings)
            moment = rebuild(hearing, events, at or 0, of)
            if of not in hearing.ensemble.voices:
                scorer.settings[Scoring].check_voice(of, "--of")
        lines = explanation.explain(plan, name, scorer.settings.readers(), moment)
    for line in lines:
        print(printable(line))
    for warning in sorted(take.warnings) if take else ():
        complain(f"{file}: {warning}")


def _warning_of_an_early_end(
    events: Iterable[Event], time: float, warnings: set[str]
) -> Iterator[Event]:
    end = 0.0
    for event in events:
        end = max(event.arrival, end)
        yield event
    if round(end, 3) < time:
        warnings.add(f"it ends at {round(end, 3):.10g} s, before --at {time:.10g}")
