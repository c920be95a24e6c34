"""Lissenko's SurpriseLSTM: `train --preset thesis`, and `import` for its published checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from surprise_live.errors import SurpriseError, require_package
from surprise_live.toolkit.presets import NetworkPreset, Recipe

if TYPE_CHECKING:
    from surprise_live.toolkit.models import ModelFile
    from surprise_live.toolkit.networks import Task


@dataclass(frozen=True, kw_only=True)
class ThesisRecipe(Recipe):
    features: tuple[str, ...]


class ThesisPreset(NetworkPreset):
    options = (
        click.Option(
            ["--feature", "features"],
            multiple=True,
            metavar="NAME",
            help="thesis: an input; repeats.",
        ),
    )
    recipe = ThesisRecipe(
        width=1024,
        epochs=8,
        learning_rate=0.001,
        weight_decay=0,
        dropout=0.5,
        lanes=128,
        gradient_limit=5,
        beta2=0.999,
        anneal=False,
        features=("pitch", "duration", "symbolic_duration", "onset", "interval", "contour", "ioi"),
    )
    architecture = ("width", "layers", "features")

    def read(self, file: Any) -> Any:
        from surprise_plugins.presets.thesis.corpus import read_line

        return read_line(file)

    def without_copies(self, examples: list[Any]) -> list[Any]:
        from surprise_plugins.presets.thesis.corpus import distinct

        return distinct(examples)

    def check_recipe(self, recipe: ThesisRecipe) -> None:
        from surprise_plugins.predictors.thesis.features import columns

        columns(recipe.features)

    def task(
        self,
        training: Sequence[Any],
        validation: Sequence[Any],
        recipe: ThesisRecipe,
        base: "ModelFile | None",
    ) -> "Task":
        from surprise_plugins.presets.thesis.task import ThesisTask

        return ThesisTask(training, validation, recipe, base)


class ThesisImporter:
    options = (
        click.Option(
            ["--tempo"],
            type=float,
            help="Beats a minute, when no MIDI file gives them.  [default: 120]",
        ),
        click.Option(["--key"], help="Like C or 'F# minor'.  [default: follow the playing]"),
        click.Option(
            ["--precision"], type=click.Choice(["float32", "int8"]), help="[default: float32]"
        ),
    )

    def convert(
        self,
        checkpoint: Path,
        tempo: float = 120,
        key: str | None = None,
        precision: str = "float32",
    ) -> "ModelFile":
        from surprise_plugins.predictors.thesis.features import parse_key

        if not 1 <= tempo <= 1000:
            raise SurpriseError(f"{tempo:g} is no tempo; give 1 to 1000 beats a minute")
        fixed_key = None if key is None else parse_key(key)
        require_package("torch", "importing")

        from surprise_plugins.presets.thesis.published import convert

        return convert(checkpoint, beat=60 / tempo, key=fixed_key, precision=precision)
