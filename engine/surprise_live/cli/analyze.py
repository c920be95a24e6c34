"""`analyze`: score files to standard output."""

import io
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import option

from surprise_live.cli import options
from surprise_live.cli.console import complain, progress_bar
from surprise_live.errors import SurpriseError, require_package
from surprise_live.files import check_new
from surprise_live.live.settings import Layers

if TYPE_CHECKING:
    from surprise_live.analysis.roll import Roll

PLOT_FILES = 8
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.FILE)
@option(
    "--rows",
    type=click.Choice(["notes", "keys", "chords", "frames"]),
    default="notes",
    show_default=True,
    help="A row for each melody note, key or chord, or evenly spaced in time.",
)
@option("--rate", type=options.POSITIVE, metavar="HZ", help="Frames a second.  [default: 10]")
@option(
    "--format",
    "table",
    type=click.Choice(["csv", "jsonl", "bids"]),
    default="csv",
    show_default=True,
)
@option("--summary", is_flag=True, help="Print a row for each file, with its means.")
@option("--distribution", is_flag=True, help="Add what is expected after each note or chord.")
@option("--memories", is_flag=True, help="Add the long- and short-term values of idyom.")
@options.listen
@option("--plot", type=options.FILE, help="Also draw a piano roll, as .png, .svg or .pdf.")
@options.overwrite
@option("--jobs", type=click.IntRange(1), help="Processes to use.  [default: one a core]")
@options.track
@options.sound
@option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME|FILE",
    help="The predictor; repeat it to compare several.  [default: lstm]",
)
@options.scoring
def analyze(
    paths: tuple[Path, ...],
    rows: str,
    rate: float | None,
    table: str,
    summary: bool,
    distribution: bool,
    memories: bool,
    plot: Path | None,
    overwrite: bool,
    jobs: int | None,
    track: tuple[str, ...],
    models: tuple[str, ...],
    config: Path | None,
    **typed: Any,
) -> int:
    """Score MIDI files, sound, scores, note lists, recordings, folders and zips."""
    if summary and distribution:
        raise click.UsageError("A --summary has no rows to give a --distribution for.")
    if table == "bids" and (summary or rows == "frames"):
        raise click.UsageError("A BIDS events file holds notes, keys or chords.")
    if table == "bids" and len(set(models)) > 1:
        raise click.UsageError("A BIDS events file holds each event once, so give it one model.")
    if plot:
        _check_plot(plot, overwrite)

    from surprise_live.analysis.batch import score_all
    from surprise_live.analysis.job import Job
    from surprise_live.analysis.study import Study
    from surprise_live.sources.library import describe_passed_over, find_files

    passed_over = Counter[str]()
    sources = find_files(paths, passed_over, sound=True)
    if table == "bids" and len(sources) > 1:
        raise click.UsageError("A BIDS events file holds one run, so give it one piece.")
    layers = Layers.read(options.given(typed), config)
    study = Study(layers, list(dict.fromkeys(models)), rows, summary, distribution, rate, memories)
    study.places = any(source.notation for source in sources)
    job = Job(study, table, track, drawn=sources[:PLOT_FILES] if plot else ())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    job.table.write_header(sys.stdout)  # Loads the models, so that a bad one fails only once.

    if passed_over:
        complain(describe_passed_over(passed_over))
    failed, rolls, tally = False, [], Counter[str]()
    with (
        progress_bar(hidden=sys.stdout.isatty()) as bar,
        closing(score_all(sources, job, sys.stdout, jobs)) as outcomes,
    ):
        for outcome in bar.track(outcomes, len(sources), description="Scoring"):
            for problem in [outcome.error] if outcome.error else outcome.warnings:
                complain(f"{outcome.name}: {problem}")
            tally += outcome.tally
            failed |= bool(outcome.error)
            rolls += [outcome.roll] if outcome.roll else []
    sys.stdout.flush()
    _account_for(tally)
    if plot and rolls:
        _draw(rolls, plot, len(sources))
    return int(failed)


def _account_for(tally: Counter[str]) -> None:
    from surprise_live.analysis.study import UNASKED

    for cause in filter(tally.get, UNASKED):
        complain(f"ignored {tally[cause]:,}: {cause}")
    if accompaniment := tally["keys"] - tally["notes"]:
        complain(
            f"left out {accompaniment:,} of {tally['keys']:,} keys as accompaniment; "
            "--rows keys or --all-notes scores them all"
        )


def _check_plot(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in _PLOT_SUFFIXES:
        raise SurpriseError(f"cannot draw {path}; end its name with {', '.join(_PLOT_SUFFIXES)}")
    check_new(path, overwrite=overwrite)
    require_package("matplotlib", "--plot")


def _draw(rolls: Sequence["Roll"], path: Path, files: int) -> None:
    from surprise_live.analysis import plot
    from surprise_live.analysis.roll import MOST_NOTES

    plot.save(rolls, path)
    if files > PLOT_FILES:
        complain(f"{path} shows the first {PLOT_FILES} of {files:,} files; name others to see them")
    for roll in rolls:
        if roll.is_cut:
            complain(f"{roll.name}: only the first {MOST_NOTES:,} notes are drawn")
