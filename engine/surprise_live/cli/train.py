"""`train`: make a model from MIDI files, or adapt one to them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import option

from surprise_live.cli import options
from surprise_live.cli.console import complain, progress_bar, say
from surprise_live.errors import SurpriseError, require_package, suggest
from surprise_live.files import check_new
from surprise_live.training.recipe import ADAPTING, PRESETS, Recipe

if TYPE_CHECKING:
    from surprise_live.model.store import ModelFile
    from surprise_live.sources.library import MusicFile
    from surprise_live.training.corpus import AnyMelody
    from surprise_live.training.loop import Standing, Trainer

_SHARE = options.Number(0, 1, max_open=True)
_MOST_COMPLAINTS = 20
_COUNTING_OPTIONS = {"viewpoints", "memory"}  # For trainer plugins; the rest are for networks.


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.FILE)
@option("--out", type=options.FILE, required=True, help="The model file to write.")
@option("--preset", metavar="NAME", help="lstm, transformer, thesis or idyom.  [default: lstm]")
@option("--from", "base", metavar="NAME|FILE", help="Adapt this model; the bundled one is lstm.")
@option("--resume", is_flag=True, help="Carry on from the checkpoint beside --out.")
@options.overwrite
@option("--minutes", type=options.POSITIVE, help="Finish within this time budget.")
@option(
    "--epochs", type=options.POSITIVE, help=f"Passes over the notes.  [default: {Recipe.epochs}]"
)
@option("--width", type=click.IntRange(4, 2048), help=f"Units a layer.  [default: {Recipe.width}]")
@option("--layers", type=click.IntRange(1, 6), help=f"[default: {Recipe.layers}]")
@option(
    "--learning-rate",
    type=options.POSITIVE,
    help=f"At its peak.  [default: {Recipe.learning_rate}]",
)
@option("--dropout", type=_SHARE, help=f"[default: {Recipe.dropout}]")
@option(
    "--validation",
    type=options.Number(0, 1, min_open=True, max_open=True),
    help="The share of pieces to hold out.  [default: 0.04 to 0.2]",
)
@option("--seed", type=click.IntRange(0, 2**32), help="[default: 0]")
@option("--device", type=click.Choice(["cpu", "cuda"]), help="[default: cuda if there is one]")
@option("--threads", type=click.IntRange(1), help="CPU threads.  [default: torch's choice]")
@option(
    "--bfloat16", is_flag=True, help="Twice as fast on processors that have it, slow on others."
)
@option("--feature", "features", multiple=True, metavar="NAME", help="thesis: an input; repeats.")
@option(
    "--viewpoint", "viewpoints", multiple=True, metavar="A[+B]", help="idyom: a viewpoint; repeats."
)
@option(
    "--memory", type=click.Choice(["both", "long", "short"]), help="idyom: the memories to use."
)
def train(
    paths: tuple[Path, ...],
    out: Path,
    preset: str | None,
    overwrite: bool,
    validation: float | None,
    **typed: Any,
) -> None:
    """Train a model on MIDI files, folders and zips. The defaults shown are the lstm preset's."""
    from surprise_live import plugins

    if str(out) in plugins.installed("predictor"):
        raise SurpriseError(f"--model {out} means a built-in model; write to {out}.safetensors")
    check_new(out, overwrite=overwrite)
    given, known = options.given(typed), [*PRESETS, *plugins.installed("trainer")]
    if preset not in (None, *known):
        raise SurpriseError(f"there is no preset {preset!r}; {suggest(str(preset), known)}")
    if preset is None or preset in PRESETS:
        _refuse(given.keys() & _COUNTING_OPTIONS, "a network")
        _train_network(paths, out, preset, overwrite, validation, **given)
    else:
        _refuse(given.keys() - _COUNTING_OPTIONS, f"--preset {preset}")
        _count(paths, out, partial(plugins.load("trainer", preset), **given), validation)


def _train_network(
    paths: Iterable[Path],
    out: Path,
    preset: str | None,
    overwrite: bool,
    validation: float | None,
    base: str | None = None,
    resume: bool = False,
    device: str | None = None,
    threads: int | None = None,
    **given: Any,
) -> None:
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    if checkpoint.exists() and not (resume or overwrite):
        raise SurpriseError(f"{checkpoint} holds an unfinished run; pass --resume or --overwrite")
    if resume and not checkpoint.exists():
        raise SurpriseError(f"there is no {checkpoint}; start again without --resume")
    require_package("torch", "training")
    model = _base_model(base) if base else None
    recipe = _recipe(preset, model, given)

    from surprise_live.training import corpus, run, thesis_corpus
    from surprise_live.training.loop import Trainer

    where = run.set_up(device, threads)
    melodies: Sequence[corpus.Melody]
    if recipe.kind == "thesis":
        lines = _read(paths, thesis_corpus.read_line)
        melodies = thesis_corpus.distinct(lines)
        say(f"left out {len(lines) - len(melodies):,} copies")
    else:
        melodies = _read(paths, corpus.read_melody)
    course = run.first_course(*_split(melodies, validation), recipe, model)
    course.network.to(where)
    trainer = Trainer(course, recipe, checkpoint)
    if resume:
        trainer.resume(checkpoint)
        say(f"resuming at {trainer.standing.done:.0%}")
    try:
        _watch(trainer)
    except KeyboardInterrupt:
        say("stopped; add --resume to the same command to carry on")
        raise
    run.finished_model(course, recipe, trainer.standing, base).save(out)
    checkpoint.unlink(missing_ok=True)
    before, after = trainer.standing.first_bits, trainer.standing.best_bits
    say(f"held-out bits a note: {before:.3f} before, {after:.3f} after; wrote {out}")
    if after >= before:
        complain("it never did better on the held-out music, so the starting weights were kept")


def _count(
    paths: Iterable[Path], out: Path, fit: "Callable[..., ModelFile]", validation: float | None
) -> None:
    from surprise_live.model.loading import load_predictor
    from surprise_live.training.corpus import read_melody
    from surprise_live.training.played import played_bits

    training, held_out = _split(_read(paths, read_melody), validation)
    fit(training).save(out)
    bits = played_bits(load_predictor(str(out.absolute())), held_out)
    say(f"held-out bits a note: {bits:.3f}; wrote {out}")


def _base_model(base: str) -> "ModelFile":
    from surprise_live import plugins
    from surprise_live.model.loading import DEFAULT_MODEL, load_model_file, load_predictor

    has_file = base == DEFAULT_MODEL or base not in plugins.installed("predictor")
    model = load_model_file(base) if has_file else None
    if model is None or model.kind not in PRESETS:
        raise SurpriseError(
            f"{base} cannot be trained further; give --from {DEFAULT_MODEL} or a network's file"
        )
    load_predictor(base)  # Refuses one that is not whole.
    return model


def _recipe(preset: str | None, base: "ModelFile | None", given: dict[str, Any]) -> Recipe:
    from surprise_live.model import layout, thesis

    if base:
        _refuse(given.keys() & {"width", "layers", "features"}, "--from, whose model keeps its own")
        if preset not in (None, base.kind):
            raise click.UsageError(f"The model given with --from is of the {base.kind} preset.")
        return replace(PRESETS[base.kind], **ADAPTING | given)
    recipe = replace(PRESETS[preset or "lstm"], **given)
    if recipe.kind != thesis.KIND:
        _refuse(given.keys() & {"features"}, f"--preset {recipe.kind}")
    if recipe.kind == "transformer" and recipe.width % layout.HEAD:
        raise click.UsageError(f"A transformer's --width must be a multiple of {layout.HEAD}.")
    thesis.columns(recipe.features)  # Refuses a mistyped one before the files are read.
    return recipe


def _refuse(names: set[str], what: str) -> None:
    if flags := [parameter.opts[0] for parameter in train.params if parameter.name in names]:
        raise click.UsageError(f"{flags[0]} does not go with {what}.")


def _read(paths: Iterable[Path], read: "Callable[[MusicFile], AnyMelody]") -> "list[AnyMelody]":
    from surprise_live.sources.library import find_files
    from surprise_live.training.corpus import read_usable

    sources, left_out = find_files(paths), []
    named = [source for source in sources if source.problem or not source.path.exists()]

    def leave_out(source: "MusicFile", error: SurpriseError) -> None:
        if named or len(sources) == 1:  # A mistyped path, not one bad file among many.
            raise SurpriseError(f"{source.name}: {error}") from error
        left_out.append(source)
        if len(left_out) <= _MOST_COMPLAINTS:
            complain(f"{source.name}: left out: {error}")

    with progress_bar() as bar:
        melodies = read_usable(bar.track(named + sources, description="Reading"), read, leave_out)
    if len(left_out) > _MOST_COMPLAINTS:
        complain(f"left out {len(left_out) - _MOST_COMPLAINTS:,} more files")
    return melodies


def _split(
    melodies: "Sequence[AnyMelody]", share: float | None
) -> "tuple[list[AnyMelody], list[AnyMelody]]":
    from surprise_live.training.corpus import split, unheard

    training, held_out = split(melodies, share)
    say(f"training on {_size(training)}; holding out {_size(held_out)}")
    if not unheard(held_out, training):
        complain("every held-out melody is a copy of a training one, so its bits will flatter")
    return training, held_out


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


def _size(melodies: "list[AnyMelody]") -> str:
    return f"{len(melodies):,} melodies ({sum(len(m.pitches) for m in melodies):,} notes)"
