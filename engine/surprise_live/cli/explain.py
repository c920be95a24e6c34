"""`explain`: how a signal is made, and why it had the value that it had."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from surprise_live.cli import options
from surprise_live.cli.console import complain
from surprise_live.errors import SurpriseError, printable

if TYPE_CHECKING:
    from surprise_live.live.settings import Settings
    from surprise_live.signals.bank import SignalBank
    from surprise_live.signals.explanation import Moment
    from surprise_live.take import Take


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
@options.model
@options.scoring
def explain(
    name: str | None,
    file: Path | None,
    at: float | None,
    of: str | None,
    track: str | None,
    config: Path | None,
    **typed: Any,
) -> None:
    """Show a signal's formula, inputs and consumers.

    With a recording or MIDI FILE and --at, also rebuild its value. With no NAME, list the signals.
    """
    if (file is None) != (at is None) or (file is None and (of or track)):
        raise click.UsageError("To rebuild a value, give a FILE and --at SECONDS.")

    from surprise_live.live.settings import resolve
    from surprise_live.signals import explanation
    from surprise_live.signals.bank import SignalBank
    from surprise_live.take import open_path

    settings = resolve(options.given(typed), config)
    take = open_path(file, track=track, keep_drums=settings.keep_drums) if file else None
    if take:
        settings = resolve(options.given(typed), config, take.scoring)
    bank = SignalBank(settings)  # Never closed: a listener would save what it has just heard again.
    if name is None:
        lines = explanation.catalogue(bank.plan)
    elif name not in bank.plan.nodes:
        raise SurpriseError(bank.plan.unknown(name))
    else:
        moment = _rebuild(take, settings, bank, at or 0, of) if take else None
        lines = explanation.explain(bank.plan, name, settings.mapping, moment)
    for line in lines:
        print(printable(line))
    for warning in sorted(take.warnings) if take else ():
        complain(f"{file}: {warning}")


def _rebuild(
    take: "Take", settings: "Settings", bank: "SignalBank", time: float, voice: str | None
) -> "Moment":
    from surprise_live.ensemble import Ensemble
    from surprise_live.model.loading import load_predictor
    from surprise_live.signals.explanation import rebuild

    settings.check_voice(voice, "--of")
    predictor = load_predictor(settings.model)
    take.check_model(predictor.digest)
    return rebuild(take.events(), Ensemble(settings, predictor), bank, time, voice)
