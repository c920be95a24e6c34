"""`train`: make a model from music files, or adapt one to them."""

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import option
from click.core import ParameterSource

from surprise_live.cli import learners, options
from surprise_live.cli.console import complain, progress_bar, say
from surprise_live.cli.learners import Learner
from surprise_live.cli.plugin_options import CommandWithPlugins, refuse
from surprise_live.errors import SurpriseError
from surprise_live.files import check_new
from surprise_live.training.preset import CountingPreset

if TYPE_CHECKING:
    from surprise_live.sources.library import MusicFile
    from surprise_live.training.loop import Progress, Trainer

_END_OF_A_TAKE = 0.2  # The share of it to hold out, by default.
_NOT_RECORDED = "overwrite", "resume"


@click.command(cls=CommandWithPlugins, kind="preset")
@click.argument("paths", nargs=-1, required=True, type=options.FILE)
@option("--out", type=options.FILE, required=True, help="The model file to write.")
@option("--preset", "name", cls=learners.PresetOption, metavar="NAME")
@option("--from", "base", metavar="NAME|FILE", help="Adapt this model: a file, or a bundled one.")
@option("--resume", is_flag=True, help="Carry on from the checkpoint beside --out.")
@options.overwrite
@options.track
@option(
    "--validation",
    type=options.Number(0, 1, max_open=True),
    help="The share of pieces to hold out; 0 trains on all.  [default: 0.04 to 0.2]",
)
@option(
    "--calibrate",
    type=options.FILE,
    multiple=True,
    help="Other music, not trained on, to which its confidence is fitted (repeatable).",
)
@learners.network_options
def train(
    paths: tuple[Path, ...],
    out: Path,
    name: str | None,
    base: str | None,
    resume: bool,
    overwrite: bool,
    track: tuple[str, ...],
    validation: float | None,
    calibrate: tuple[Path, ...],
    **typed: Any,
) -> None:
    """Train a model on files, folders and zips. The defaults shown are the lstm preset's."""
    from surprise_live import plugins

    if str(out) in plugins.installed("predictor"):
        raise SurpriseError(f"--model {out} means a built-in model; write to {out}.safetensors")
    check_new(out, overwrite=overwrite)
    learner = _learner(name, base, resume, options.given(typed))
    if calibrate and not getattr(learner.preset, "calibrates", False):
        refuse({"calibrate"}, f"--preset {learner.name}")
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    is_counting = isinstance(learner.preset, CountingPreset)
    if checkpoint.exists() and not (resume or overwrite or is_counting):
        raise SurpriseError(f"{checkpoint} holds an unfinished run; pass --resume or --overwrite")
    if resume and not checkpoint.exists():
        raise SurpriseError(f"there is no {checkpoint}; start again without --resume")

    files = learners.read_files(paths, track, learner.preset.read)
    training, held_out = _split(learner, files, validation)
    unfamiliar = _unfamiliar(learner, calibrate, files)
    provenance = _provenance(training, learner)
    if is_counting:
        _count(learner, training, held_out, out, provenance)
        return

    from surprise_live.training.corpus import sample_of

    trainer = learner.trainer(training, held_out or sample_of(training), checkpoint)
    if resume:
        trainer.resume(checkpoint)
        say(f"resuming at {trainer.progress.done:.0%}")
    try:
        _watch(trainer, "held out" if held_out else "a sample of it")
    except KeyboardInterrupt:
        say("stopped; add --resume to the same command to carry on")
        raise
    if unfamiliar:
        trainer.calibrate(unfamiliar)
    model = trainer.model_file(base)
    model.details.update(provenance)
    if not held_out:
        model.details["validation_bits"] = None
    learner.write(model, out)
    checkpoint.unlink(missing_ok=True)
    before, after = trainer.progress.first_bits, trainer.progress.best_bits
    music = "held-out" if held_out else "training"
    say(f"{music} bits a note: {before:.3f} before, {after:.3f} after; wrote {out}")
    if after >= before:
        complain(f"it never did better on the {music} music, so the starting weights were kept")


def _learner(name: str | None, base: str | None, resume: bool, given: dict[str, Any]) -> Learner:
    learner = Learner.of_preset(name or learners.DEFAULT_PRESET, given)
    if isinstance(learner.preset, CountingPreset):
        refuse(set(options.given({"base": base, "resume": resume})), f"--preset {name}")
    if base is not None:
        learner = Learner.adapting(base, given)
        if name not in (None, learner.name):
            raise click.UsageError(f"The model given with --from is of the {learner.name} preset.")
        refuse(
            given.keys() & getattr(learner.preset, "architecture", ()),
            "--from, whose model keeps its own",
        )
    refuse(given.keys() - learner.options.keys(), f"--preset {learner.name}")
    learner.check()
    return learner


def _split(
    learner: Learner, files: "Sequence[tuple[MusicFile, Any]]", share: float | None
) -> tuple[list[Any], list[Any]]:
    """The examples to train on, and those held out. Every other one is accounted for."""
    from surprise_live.training.corpus import split, split_in_time, unheard

    preset = learner.preset

    def size(examples: list[Any]) -> str:
        notes = sum(len(example.pitches) for example in examples)
        return f"{len(examples):,} {preset.examples} ({notes:,} notes)"

    examples = preset.without_copies([example for _, example in files])
    if len(examples) < len(files):
        say(f"left out {len(files) - len(examples):,} copies")
    if share == 0:
        say(f"training on {size(examples)}; holding out none")
        return examples, []
    if learner.base and len({example.piece for example in examples}) == 1:
        sources = [source for source, _ in files]
        training, held_out = split_in_time(sources, preset.read, share or _END_OF_A_TAKE)
        say(f"training on its start, {size(training)}; holding out its end, {size(held_out)}")
        return training, held_out
    training, held_out = split(examples, share)
    say(f"training on {size(training)}; holding out {size(held_out)}")
    if dropped := len(examples) - len(training) - len(held_out):
        say(f"left out {dropped:,} more, which open as one of those trained on does")
    if not unheard(held_out, training):
        complain("everything held out is a copy of something trained on, so its bits will flatter")
    return training, held_out


def _unfamiliar(
    learner: Learner, paths: Sequence[Path], trained_on: "Sequence[tuple[MusicFile, Any]]"
) -> list[Any]:
    from surprise_live.training.corpus import unheard

    if not paths:
        return []
    examples = [example for _, example in learners.read_files(paths, (), learner.preset.read)]
    if unfamiliar := unheard(examples, [example for _, example in trained_on]):
        return unfamiliar
    raise SurpriseError("all of the music to --calibrate on is trained on too; give it other music")


def _provenance(training: Sequence[Any], learner: Learner) -> dict[str, Any]:
    """What made the model. An absolute path is cut to its name, since model files are shared."""
    context = click.get_current_context()
    words = ["surprise-live", "train"]
    for parameter in context.command.get_params(context):
        name = parameter.name or ""
        is_typed = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if not is_typed or name in _NOT_RECORDED:
            continue
        given = context.params[name]
        for value in given if isinstance(given, tuple) else [given]:
            if isinstance(parameter, click.Option):
                words.append(parameter.opts[0])
            if value is not True:
                words.append(Path(value).name if Path(str(value)).is_absolute() else str(value))
    recipe = getattr(learner.preset, "recipe", None)
    return {
        "command": shlex.join(words),
        "data": Counter(getattr(example, "collection", "") for example in training),
        "seed": learner.options.get("seed", recipe and recipe.seed),
    }


def _count(
    learner: Learner, training: list[Any], held_out: list[Any], out: Path, details: dict[str, Any]
) -> None:
    from surprise_live.model.loading import load_predictor
    from surprise_live.training.played import played_bits

    assert isinstance(learner.preset, CountingPreset)
    model = learner.preset.fit(training, **learner.options)
    model.details.update(details)
    learner.write(model, out)
    if held_out:
        bits = played_bits(load_predictor(str(out.absolute())), held_out)
        say(f"held-out bits a note: {bits:.3f}; wrote {out}")
    else:
        say(f"wrote {out}")


def _watch(trainer: "Trainer", checked_on: str) -> None:
    with progress_bar() as bar:
        task, validations = bar.add_task("Training", total=1), 0

        def report(progress: "Progress") -> None:
            nonlocal validations
            bar.update(task, completed=progress.done)
            if progress.validations > validations:
                validations = progress.validations
                say(
                    f"{progress.done:4.0%} {progress.seconds / 60:6.1f} min  bits a note: training "
                    f"{progress.training_bits:.3f}, {checked_on} {progress.validation_bits:.3f}"
                )

        trainer.run(report)
