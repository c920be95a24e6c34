"""A preset: one kind of model that `train` can make. docs/training.md has an example.

`train --help` loads every preset to list its options. So this module, and each preset's own,
imports torch and numba only inside its methods.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import click

if TYPE_CHECKING:
    from surprise_live.model.store import ModelFile
    from surprise_live.sources.library import MusicFile
    from surprise_live.training.task import Task


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train a network. A preset with options of its own subclasses it, a field for each."""

    width: int = 320
    layers: int = 2
    epochs: float = 20  # Notes practised, as a multiple of the notes in the corpus.
    minutes: float | None = None  # Ends the run sooner; the learning rate still winds down.
    learning_rate: float = 0.004
    weight_decay: float = 0.1
    dropout: float = 0.2
    lanes: int = 48  # Sequences in a batch.
    gradient_limit: float = 1
    beta2: float = 0.98  # Adam's memory of squared gradients.
    anneal: bool = True  # Warm the learning rate up, then wind it down to nothing.
    seed: int = 0
    bfloat16: bool = False


class Preset:
    """What both sorts of preset share. Subclass `CountingPreset` or `NetworkPreset`.

    The entry point, in `surprise_live.presets`, is called with nothing. Its name is the `--preset`,
    and the `kind` of the model files that it makes.
    """

    options: Sequence[click.Option] = ()
    """Added to `train`. Give them no defaults: only what is typed is passed on."""

    examples = "melodies"
    """What `read` gives, in the plural, for messages."""

    def read(self, file: "MusicFile") -> Any:
        """One `corpus.Example`: by default, the melody. A SurpriseError leaves the file out."""
        from surprise_live.training.corpus import read_melody

        return read_melody(file)

    def without_copies(self, examples: list[Any]) -> list[Any]:
        """The examples to keep, of all that were read."""
        return examples

    def check_model(self, model: "ModelFile", name: str) -> None:
        """Load `model` as playing would, and raise a SurpriseError that calls it `name` if not."""
        from surprise_live.model.loading import start_predictor

        start_predictor(model, name)


class CountingPreset(Preset):
    """A predictor that is made in one pass over melodies, without torch."""

    def fit(self, training: Sequence[Any], **options: Any) -> "ModelFile":
        raise NotImplementedError


class NetworkPreset(Preset):
    """A torch network, which the engine's loop trains, validates and checkpoints."""

    recipe = Recipe()
    """The defaults. Whatever is typed replaces the field of the same name."""

    adapting: Mapping[str, Any] | None = {"learning_rate": 0.0005, "epochs": 10}
    """Changes to the recipe under `--from`, since more than a nudge would make a trained model
    forget. None if its models cannot be trained further."""

    architecture: Sequence[str] = ("width", "layers")
    """The fields of the recipe that a trained model has already decided."""

    calibrates = False
    """Whether its task has `calibrate`, for `--calibrate`."""

    def bundled(self) -> Path | None:
        """The model file that `--from` means by this preset's name."""
        return None

    def check_recipe(self, recipe: Any) -> None:
        """Raise SurpriseError for a recipe that cannot work, before any file is read."""

    def task(
        self,
        training: Sequence[Any],
        validation: Sequence[Any],
        recipe: Any,
        base: "ModelFile | None",
    ) -> "Task":
        """A new network, or the one in `base`, with its examples. torch is already seeded."""
        raise NotImplementedError


class Importer(Protocol):
    """Converts another program's checkpoints, for `surprise-live import`.

    The entry point, in `surprise_live.importers`, is called with nothing.
    """

    options: Sequence[click.Option]

    def convert(self, checkpoint: Path, **options: Any) -> "ModelFile":
        """It must not run any code that the file holds."""


@dataclass(frozen=True, kw_only=True)
class LstmRecipe(Recipe):
    upgrade: bool = False


class Lstm(NetworkPreset):
    """The bundled kind."""

    options = (
        click.Option(
            ["--upgrade"],
            is_flag=True,
            help="lstm: give a --from model of 0.1.0 today's long memory and smooth timing.",
        ),
    )
    recipe = LstmRecipe()
    calibrates = True

    def bundled(self) -> Path:
        from surprise_live.model.store import BUNDLED

        return BUNDLED

    def task(
        self,
        training: Sequence[Any],
        validation: Sequence[Any],
        recipe: LstmRecipe,
        base: "ModelFile | None",
    ) -> "Task":
        from surprise_live.model.features import HEARING
        from surprise_live.training.network import Network
        from surprise_live.training.stream_task import StreamTask

        task = StreamTask(Network, training, validation, recipe, base)
        if base and recipe.upgrade:
            task.network.hearing = HEARING
        return task
