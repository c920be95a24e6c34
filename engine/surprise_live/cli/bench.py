"""`bench`: how fast it is on this machine."""

from contextlib import ExitStack

import click

from surprise_live.cli.console import say


@click.command()
@click.option(
    "--notes", type=click.IntRange(1), default=200, show_default=True, help="For each row."
)
@click.option("--model", default="lstm", metavar="NAME|FILE", show_default=True)
def bench(notes: int, model: str) -> None:
    """Measure latency on this machine."""
    from surprise_live.bench.library import engine_contender
    from surprise_live.bench.timing import REST_SECONDS, race, table
    from surprise_live.bench.transports import transport_contenders
    from surprise_live.scoring.engine import Engine

    in_process = engine_contender(Engine(model))
    say(f"timing {notes} notes for each row, {REST_SECONDS * 1000:.0f} ms apart")
    with ExitStack() as stack:
        contenders = [in_process, *transport_contenders(stack, "--model", model)]
        click.echo(table(race(contenders, notes)))
