"""`train --preset transformer`: the bundled model's features and training, with other layers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from surprise_live.errors import SurpriseError
from surprise_live.toolkit.presets import NetworkPreset, Recipe

if TYPE_CHECKING:
    from surprise_live.toolkit.models import ModelFile
    from surprise_live.toolkit.networks import Task


class TransformerPreset(NetworkPreset):
    recipe = Recipe(width=192, layers=3, learning_rate=0.003, dropout=0.1)  # The LSTM's size.
    calibrates = True

    def check_recipe(self, recipe: Recipe) -> None:
        from surprise_plugins.predictors.transformer.sizes import HEAD

        if recipe.width % HEAD:
            raise SurpriseError(
                f"{recipe.width} units do not divide into heads; make --width a multiple of {HEAD}"
            )

    def task(
        self,
        training: Sequence[Any],
        validation: Sequence[Any],
        recipe: Recipe,
        base: "ModelFile | None",
    ) -> "Task":
        from surprise_live.toolkit.networks import StreamTask
        from surprise_plugins.presets.transformer.network import TransformerNetwork

        return StreamTask(TransformerNetwork, training, validation, recipe, base)
