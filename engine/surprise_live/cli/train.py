"""`train`: make a model from MIDI files, or adapt one to them."""

import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import option

from surprise_live.cli import options
from surprise_live.cli.console import complain, progress_bar, say
from surprise_live.errors import SurpriseError
from surprise_live.files import check_new
from surprise_live.training.recipe import ADAPTING, Recipe

if TYPE_CHECKING:
    from surprise_live.training.corpus import Melody
    from surprise_live.training.loop import Standing, Trainer

_SHARE = options.Number(0, 1, max_open=True)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.FILE)
@option("--out", type=options.FILE, required=True, help="The model file to write.")
@option("--from", "base", metavar="NAME|FILE", help="Adapt this model; the bundled one is lstm.")
@option("--resume", is_flag=True, help="Carry on from the checkpoint beside --out.")
@options.overwrite
@option("--minutes", type=options.POSITIVE, help="Finish within this time budget.")
@option(
    "--epochs", type=options.POSITIVE, help=f"Passes over the notes.  [default: {Recipe.epochs}]"
)
@option("--width", type=click.IntRange(4, 2048), help=f"Units a layer.  [default: {Recipe.width}]")
@option("--layers", type=click.IntRange(1, 6), help=f"LSTM layers.  [default: {Recipe.layers}]")
@option(
    "--learning-rate",
    type=options.POSITIVE,
    help=f"At its peak.  [default: {Recipe.learning_rate}]",
)
@option("--dropout", type=_SHARE, help=f"[default: {Recipe.dropout}]")
@option(
    "--validation", type=_SHARE, help="The share of pieces to hold out.  [default: 0.04 to 0.2]"
)
@option("--seed", type=click.IntRange(0, 2**32), help="[default: 0]")
@option("--device", type=click.Choice(["cpu", "cuda"]), help="[default: cuda if there is one]")
@option("--threads", type=click.IntRange(1), help="CPU threads.  [default: torch's choice]")
@option(
    "--bfloat16", is_flag=True, help="Twice as fast on processors that have it, slow on others."
)
def train(
    paths: tuple[Path, ...],
    out: Path,
    base: str | None,
    resume: bool,
    overwrite: bool,
    validation: float | None,
    device: str | None,
    threads: int | None,
    **typed: Any,
) -> None:
    """Train a model on MIDI files, folders and zips."""
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    check_new(out, overwrite=overwrite)
    if checkpoint.exists() and not (resume or overwrite):
        raise SurpriseError(f"{checkpoint} holds an unfinished run; pass --resume or --overwrite")
    if base and (typed["width"] or typed["layers"]):
        raise click.UsageError("A model given with --from keeps its own width and layers.")
    if not find_spec("torch"):
        raise SurpriseError(
            f"training needs torch; add it with: {sys.executable} -m pip install torch"
        )

    from surprise_live.training import run
    from surprise_live.training.corpus import split
    from surprise_live.training.loop import Trainer

    recipe = Recipe(**(ADAPTING if base else {}) | options.given(typed))
    where = run.set_up(device, threads, recipe.seed)
    training, held_out = split(_read(paths), validation)
    say(f"training on {_size(training)}; holding out {_size(held_out)}")
    network = run.first_network(recipe, training, base).to(where)
    trainer = Trainer(network, training, held_out, recipe, checkpoint)
    if resume:
        trainer.resume()
        say(f"resuming at {trainer.standing.done:.0%}")
    try:
        _watch(trainer)
    except KeyboardInterrupt:
        say("stopped; add --resume to the same command to carry on")
        raise
    run.finished_model(network, recipe, trainer.standing, base).save(out)
    checkpoint.unlink(missing_ok=True)
    before, after = trainer.standing.first_bits, trainer.standing.best_bits
    say(f"held-out bits a note: {before:.3f} before, {after:.3f} after; wrote {out}")


def _read(paths: Iterable[Path]) -> "list[Melody]":
    from surprise_live.midi.library import find_sources
    from surprise_live.training.corpus import read_melody

    sources, melodies = find_sources(paths), []
    named = [source for source in sources if source.problem or not source.path.exists()]
    with progress_bar() as bar:
        for source in bar.track(named + sources, description="Reading"):
            try:
                melodies.append(read_melody(source))
            except SurpriseError as error:
                if named or len(sources) == 1:  # A mistyped path, not one bad file among many.
                    raise SurpriseError(f"{source.name}: {error}") from error
                complain(f"{source.name}: left out: {error}")
    return melodies


def _watch(trainer: "Trainer") -> None:
    with progress_bar() as bar:
        task, validations = bar.add_task("Training", total=1), 0

        def report(standing: "Standing") -> None:
            nonlocal validations
            bar.update(task, completed=standing.done)
            if standing.validations > validations:
                validations = standing.validations
                say(
                    f"{standing.done:4.0%} {standing.seconds / 60:6.1f} min  bits a note: training "
                    f"{standing.training_bits:.3f}, held out {standing.validation_bits:.3f}"
                )

        trainer.run(report)


def _size(melodies: "list[Melody]") -> str:
    return f"{len(melodies):,} melodies ({sum(len(m.pitches) for m in melodies):,} notes)"
