"""`train`: make a model from MIDI files, or adapt one to them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click
from click import option

from surprise_live.cli import options
from surprise_live.cli.console import complain, progress_bar, say
from surprise_live.cli.plugin_options import CommandWithPlugins, names_of, refuse
from surprise_live.errors import SurpriseError, require_package, suggest
from surprise_live.files import check_new
from surprise_live.training.preset import CountingPreset, NetworkPreset, Preset, Recipe

if TYPE_CHECKING:
    from surprise_live.model.store import ModelFile
    from surprise_live.sources.library import MusicFile
    from surprise_live.training.loop import Progress, Trainer

_SHARE = options.Number(0, 1, max_open=True)
_DEFAULT_PRESET = "lstm"
_MOST_COMPLAINTS = 20
_RUN_OPTIONS = {"base", "resume", "device", "threads"}  # A network's, besides its recipe's.


class _PresetOption(click.Option):
    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        self.help = f"{', '.join(_preset_names())}.  [default: {_DEFAULT_PRESET}]"
        return super().get_help_record(ctx)


@click.command(cls=CommandWithPlugins, kind="preset")
@click.argument("paths", nargs=-1, required=True, type=options.FILE)
@option("--out", type=options.FILE, required=True, help="The model file to write.")
@option("--preset", "name", cls=_PresetOption, metavar="NAME")
@option("--from", "base", metavar="NAME|FILE", help="Adapt this model: a file, or a bundled one.")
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
def train(
    paths: tuple[Path, ...],
    out: Path,
    name: str | None,
    overwrite: bool,
    validation: float | None,
    **typed: Any,
) -> None:
    """Train a model on MIDI files, folders and zips. The defaults shown are the lstm preset's."""
    from surprise_live import plugins

    if str(out) in plugins.installed("predictor"):
        raise SurpriseError(f"--model {out} means a built-in model; write to {out}.safetensors")
    check_new(out, overwrite=overwrite)
    given, model = options.given(typed), None
    preset = _preset(name or _DEFAULT_PRESET)
    if isinstance(preset, CountingPreset):
        refuse(given.keys() - names_of(preset), f"--preset {name}")
        _count(preset, paths, out, validation, given)
        return
    if "base" in given:
        preset, model = _base_model(given["base"])
        if name not in (None, model.kind):
            raise click.UsageError(f"The model given with --from is of the {model.kind} preset.")
        name = model.kind
    run = {key: given.pop(key) for key in given.keys() & _RUN_OPTIONS}
    recipe = _recipe(preset, name or _DEFAULT_PRESET, given, adapting=model is not None)
    _train_network(preset, recipe, model, paths, out, overwrite, validation, **run)


def _train_network(
    preset: NetworkPreset,
    recipe: Recipe,
    base_model: "ModelFile | None",
    paths: Iterable[Path],
    out: Path,
    overwrite: bool,
    validation: float | None,
    base: str | None = None,
    resume: bool = False,
    device: str | None = None,
    threads: int | None = None,
) -> None:
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    if checkpoint.exists() and not (resume or overwrite):
        raise SurpriseError(f"{checkpoint} holds an unfinished run; pass --resume or --overwrite")
    if resume and not checkpoint.exists():
        raise SurpriseError(f"there is no {checkpoint}; start again without --resume")
    require_package("torch", "training")

    from surprise_live.training.loop import Trainer, seeded_task, set_up

    where = set_up(device, threads)
    task = seeded_task(preset, *_examples(preset, paths, validation), recipe, base_model)
    task.model_file({}).check_storable()  # A network that is too large is refused before its run.
    task.network.to(where)
    trainer = Trainer(task, recipe, checkpoint)
    if resume:
        trainer.resume(checkpoint)
        say(f"resuming at {trainer.progress.done:.0%}")
    try:
        _watch(trainer)
    except KeyboardInterrupt:
        say("stopped; add --resume to the same command to carry on")
        raise
    _write(preset, trainer.model_file(base), out)
    checkpoint.unlink(missing_ok=True)
    before, after = trainer.progress.first_bits, trainer.progress.best_bits
    say(f"held-out bits a note: {before:.3f} before, {after:.3f} after; wrote {out}")
    if after >= before:
        complain("it never did better on the held-out music, so the starting weights were kept")


def _count(
    preset: CountingPreset,
    paths: Iterable[Path],
    out: Path,
    validation: float | None,
    given: dict[str, Any],
) -> None:
    from surprise_live.model.loading import load_predictor
    from surprise_live.training.played import played_bits

    training, held_out = _examples(preset, paths, validation)
    _write(preset, preset.fit(training, **given), out)
    bits = played_bits(load_predictor(str(out.absolute())), held_out)
    say(f"held-out bits a note: {bits:.3f}; wrote {out}")


def _write(preset: Preset, model: "ModelFile", out: Path) -> None:
    preset.check_model(model.as_stored(), "the trained model")
    model.save(out)


def _preset_names() -> list[str]:
    from surprise_live import plugins

    return sorted({*plugins.installed("preset"), *plugins.installed("trainer")})


def _preset(name: str) -> CountingPreset | NetworkPreset:
    from surprise_live import plugins

    if name not in _preset_names():
        raise SurpriseError(f"there is no preset {name!r}; {suggest(name, _preset_names())}")
    if name in plugins.installed("preset"):
        return cast(CountingPreset | NetworkPreset, plugins.load("preset", name)())
    return _FunctionPreset(plugins.load("trainer", name))


class _FunctionPreset(CountingPreset):
    """A trainer: a bare `fit`, which may be given the options of any preset that counts."""

    def __init__(self, fit: "Callable[..., ModelFile]") -> None:
        self._fit = fit
        counting = [each for each in train.plugins.values() if isinstance(each, CountingPreset)]
        self.options = [option for preset in counting for option in preset.options]

    def fit(self, training: Sequence[Any], **options: Any) -> "ModelFile":
        return self._fit(training, **options)


def _base_model(base: str) -> "tuple[NetworkPreset, ModelFile]":
    """What `--from` names, and the preset that trains it."""
    from surprise_live import plugins
    from surprise_live.model.loading import load_model_file

    adaptable = {
        name: preset
        for name, preset in train.plugins.items()
        if isinstance(preset, NetworkPreset) and preset.adapting is not None
    }
    bundled = {name: path for name, preset in adaptable.items() if (path := preset.bundled())}
    has_file = base in bundled or base not in plugins.installed("predictor")
    model = load_model_file(str(bundled.get(base, base))) if has_file else None
    if model is None or model.kind not in adaptable:
        names = ", ".join(bundled)
        raise SurpriseError(
            f"{base} cannot be trained further; give --from {names} or a network's file"
        )
    adaptable[model.kind].check_model(model, base)
    return adaptable[model.kind], model


def _recipe(preset: NetworkPreset, name: str, given: dict[str, Any], *, adapting: bool) -> Recipe:
    refuse(given.keys() - {field.name for field in fields(preset.recipe)}, f"--preset {name}")
    if adapting:
        refuse(given.keys() & preset.architecture, "--from, whose model keeps its own")
        given = {**(preset.adapting or {}), **given}
    recipe = replace(preset.recipe, **given)
    preset.check_recipe(recipe)
    return recipe


def _examples(
    preset: Preset, paths: Iterable[Path], share: float | None
) -> tuple[list[Any], list[Any]]:
    """Those to train on, and those held out."""
    from surprise_live.training.corpus import split, unheard

    def size(examples: list[Any]) -> str:
        notes = sum(len(example.pitches) for example in examples)
        return f"{len(examples):,} {preset.examples} ({notes:,} notes)"

    read = _read(paths, preset.read)
    distinct = preset.without_copies(read)
    if len(distinct) < len(read):
        say(f"left out {len(read) - len(distinct):,} copies")
    training, held_out = split(distinct, share)
    say(f"training on {size(training)}; holding out {size(held_out)}")
    if not unheard(held_out, training):
        complain("everything held out is a copy of something trained on, so its bits will flatter")
    return training, held_out


def _read(paths: Iterable[Path], read: "Callable[[MusicFile], Any]") -> list[Any]:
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
        examples = read_usable(bar.track(named + sources, description="Reading"), read, leave_out)
    if len(left_out) > _MOST_COMPLAINTS:
        complain(f"left out {len(left_out) - _MOST_COMPLAINTS:,} more files")
    return examples


def _watch(trainer: "Trainer") -> None:
    with progress_bar() as bar:
        task, validations = bar.add_task("Training", total=1), 0

        def report(progress: "Progress") -> None:
            nonlocal validations
            bar.update(task, completed=progress.done)
            if progress.validations > validations:
                validations = progress.validations
                say(
                    f"{progress.done:4.0%} {progress.seconds / 60:6.1f} min  bits a note: training "
                    f"{progress.training_bits:.3f}, held out {progress.validation_bits:.3f}"
                )

        trainer.run(report)
