"""`train --preset harmony`. Like every preset, it imports torch and numba only when it runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surprise_live.training.preset import NetworkPreset, Recipe

if TYPE_CHECKING:
    from surprise_live.model.store import ModelFile
    from surprise_live.sources.library import MusicFile
    from surprise_live.training.task import Task


class HarmonyPreset(NetworkPreset):
    """The model of every key and chord."""

    examples = "pieces"
    recipe = Recipe(
        width=256, epochs=3, learning_rate=0.006, weight_decay=0.05, dropout=0, lanes=64
    )
    adapting = {"learning_rate": 0.0005, "epochs": 4}

    def read(self, file: "MusicFile") -> Any:
        from surprise_live.training.harmony.pieces import read_piece

        return read_piece(file)

    def check_model(self, model: "ModelFile", name: str) -> None:
        from surprise_live.model.harmony.loading import start_harmony

        start_harmony(model, name)

    def bundled(self) -> Path:
        from surprise_live.model.harmony.loading import BUNDLED

        return BUNDLED

    def task(
        self,
        training: Sequence[Any],
        validation: Sequence[Any],
        recipe: Recipe,
        base: "ModelFile | None",
    ) -> "Task":
        from surprise_live.training.harmony.task import HarmonyTask

        return HarmonyTask(training, validation, recipe, base)
