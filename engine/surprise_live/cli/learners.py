"""What `train` and `evaluate` share: a preset with its options, and the files to learn from."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click
from click import option

from surprise_live.cli import options
from surprise_live.cli.console import complain, progress_bar
from surprise_live.cli.plugin_options import CommandWithPlugins, names_of
from surprise_live.errors import SurpriseError, require_package, suggest
from surprise_live.training.preset import CountingPreset, NetworkPreset, Recipe

if TYPE_CHECKING:
    from surprise_live.model.store import ModelFile
    from surprise_live.sources.library import MusicFile
    from surprise_live.training.loop import Trainer

Read = TypeVar("Read")

DEFAULT_PRESET = "lstm"
_MOST_COMPLAINTS = 20
_MACHINE = {"device", "threads"}  # A network's options, besides its recipe's.

network_options = options.together(
    option("--minutes", type=options.POSITIVE, help="Finish within this time budget."),
    option(
        "--epochs",
        type=options.POSITIVE,
        help=f"Passes over the notes.  [default: {Recipe.epochs}]",
    ),
    option(
        "--width",
        type=click.IntRange(4, 2048),
        help=f"Units a layer.  [default: {Recipe.width}]",
    ),
    option("--layers", type=click.IntRange(1, 6), help=f"[default: {Recipe.layers}]"),
    option(
        "--learning-rate",
        type=options.POSITIVE,
        help=f"At its peak.  [default: {Recipe.learning_rate}]",
    ),
    option(
        "--dropout",
        type=options.Number(0, 1, max_open=True),
        help=f"[default: {Recipe.dropout}]",
    ),
    option("--seed", type=click.IntRange(0, 2**32), help="[default: 0]"),
    option("--device", type=click.Choice(["cpu", "cuda"]), help="[default: cuda if there is one]"),
    option("--threads", type=click.IntRange(1), help="CPU threads.  [default: torch's choice]"),
    option(
        "--bfloat16", is_flag=True, help="Twice as fast on processors that have it, slow on others."
    ),
)


class PresetOption(click.Option):
    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        rest = " (repeatable)." if self.multiple else f".  [default: {DEFAULT_PRESET}]"
        self.help = ", ".join(_preset_names()) + rest
        return super().get_help_record(ctx)


@dataclass(frozen=True)
class Learner:
    """A preset, with whichever of the typed options it has a use for."""

    name: str
    preset: CountingPreset | NetworkPreset
    typed: dict[str, Any]
    base: "ModelFile | None" = None  # The model to adapt.

    @classmethod
    def of_preset(cls, name: str, typed: dict[str, Any]) -> "Learner":
        from surprise_live import plugins

        if name not in _preset_names():
            raise SurpriseError(f"there is no preset {name!r}; {suggest(name, _preset_names())}")
        if name in plugins.installed("preset"):
            return cls(name, plugins.load("preset", name)(), typed)
        return cls(name, _FunctionPreset(plugins.load("trainer", name)), typed)

    @classmethod
    def adapting(cls, base: str, typed: dict[str, Any]) -> "Learner":
        """From what `--from` names."""
        from surprise_live import plugins
        from surprise_live.model.loading import load_model_file

        adaptable = {
            name: preset
            for name, preset in _presets().items()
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
        return cls(model.kind, adaptable[model.kind], typed, model)

    @property
    def options(self) -> dict[str, Any]:
        if isinstance(self.preset, CountingPreset):
            names = names_of(self.preset)
        else:
            names = {field.name for field in fields(self.preset.recipe)} | _MACHINE
            names -= set(self.preset.architecture if self.base else ())
        return {name: value for name, value in self.typed.items() if name in names}

    def check(self) -> None:
        """Refuse what cannot work, before any file is read."""
        if isinstance(self.preset, NetworkPreset):
            self.preset.check_recipe(self._recipe(self.preset))
            require_package("torch", "training")

    def trainer(
        self, training: Sequence[Any], validation: Sequence[Any], checkpoint: Path | None = None
    ) -> "Trainer":
        """For a network."""
        from surprise_live.training.loop import Trainer, seeded_task, set_up

        assert isinstance(self.preset, NetworkPreset)
        recipe = self._recipe(self.preset)
        where = set_up(self.typed.get("device"), self.typed.get("threads"))
        task = seeded_task(self.preset, training, validation, recipe, self.base)
        task.model_file({}).check_storable()  # One that is too large is refused before its run.
        task.network.to(where)
        return Trainer(task, recipe, checkpoint)

    def write(self, model: "ModelFile", out: Path) -> None:
        self.preset.check_model(model.as_stored(), "the trained model")
        model.save(out)

    def _recipe(self, preset: NetworkPreset) -> Recipe:
        chosen = {name: value for name, value in self.options.items() if name not in _MACHINE}
        return replace(preset.recipe, **{**((self.base and preset.adapting) or {}), **chosen})


def read_files(
    paths: Iterable[Path], tracks: Sequence[str], read: "Callable[[MusicFile], Read]"
) -> "list[tuple[MusicFile, Read]]":
    """Each file that can be used, with what was read of it. The others are accounted for."""
    from surprise_live.sources.library import describe_passed_over, find_files

    passed_over = Counter[str]()
    sources = [replace(source, tracks=tuple(tracks)) for source in find_files(paths, passed_over)]
    if passed_over:
        complain(describe_passed_over(passed_over))
    named = [source for source in sources if source.problem or not source.path.exists()]
    usable, left_out = [], 0
    with progress_bar() as bar:
        for source in bar.track(named + sources, description="Reading"):
            try:
                usable.append((source, read(source)))
            except SurpriseError as error:
                if named or len(sources) == 1:  # A mistyped path, not one bad file among many.
                    raise SurpriseError(f"{source.name}: {error}") from error
                left_out += 1
                if left_out <= _MOST_COMPLAINTS:
                    complain(f"{source.name}: left out: {error}")
    if left_out > _MOST_COMPLAINTS:
        complain(f"left out {left_out - _MOST_COMPLAINTS:,} more files")
    if not usable:
        raise SurpriseError("no file could be used; see why above")
    return usable


def _preset_names() -> list[str]:
    from surprise_live import plugins

    return sorted({*plugins.installed("preset"), *plugins.installed("trainer")})


def _presets() -> dict[str, Any]:
    return cast(CommandWithPlugins, click.get_current_context().command).plugins


class _FunctionPreset(CountingPreset):
    """A trainer: a bare `fit`, which may be given the options of any preset that counts."""

    def __init__(self, fit: "Callable[..., ModelFile]") -> None:
        self._fit = fit
        counting = [each for each in _presets().values() if isinstance(each, CountingPreset)]
        self.options = [option for preset in counting for option in preset.options]

    def fit(self, training: Sequence[Any], **options: Any) -> "ModelFile":
        return self._fit(training, **options)
