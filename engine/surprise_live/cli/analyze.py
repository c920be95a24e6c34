"""`analyze`: score files to standard output."""

import io
import sys
from pathlib import Path
from typing import Any

import click

from surprise_live.cli import options
from surprise_live.cli.console import complain, progress_bar


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.FILE)
@click.option(
    "--format", "table", type=click.Choice(["csv", "jsonl"]), default="csv", show_default=True
)
@click.option("--distribution", is_flag=True, help="Add the 128 probabilities after each note.")
@click.option("--jobs", type=click.IntRange(1), help="Processes to use.  [default: one a core]")
@options.track
@options.scoring
def analyze(
    paths: tuple[Path, ...],
    table: str,
    distribution: bool,
    jobs: int | None,
    track: str | None,
    config: Path | None,
    **typed: Any,
) -> int:
    """Score MIDI files, recordings, folders and zips."""
    from surprise_live.analysis import batch, tables
    from surprise_live.live.settings import resolve
    from surprise_live.midi.library import find_sources

    job = batch.Job(options.given(typed), config, track, table == "csv", distribution)
    batch.predictor_for(resolve(job.options, config).model)  # A bad model fails once, not per file.
    sources = find_sources(paths)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if job.csv:
        print(",".join(tables.csv_header(distribution=distribution)))

    failed = False
    with progress_bar(hidden=sys.stdout.isatty()) as bar:
        outcomes = batch.score_all(sources, job, sys.stdout, jobs)
        for outcome in bar.track(outcomes, len(sources), description="Scoring"):
            for problem in [outcome.error] if outcome.error else outcome.warnings:
                complain(f"{outcome.name}: {problem}")
            failed |= bool(outcome.error)
    sys.stdout.flush()
    return int(failed)
