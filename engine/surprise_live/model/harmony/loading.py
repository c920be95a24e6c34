"""From what a user calls a harmony model to one that is ready to play."""

from pathlib import Path
from typing import cast

from surprise_live import plugins
from surprise_live.errors import SurpriseError, reason
from surprise_live.model.store import ModelFile
from surprise_live.plugins.harmony import HarmonyModel

DEFAULT_HARMONY = "harmony"
BUNDLED = Path(__file__).with_name("bundled.safetensors")
_PLUGIN_KIND = "harmony_model"


def load_harmony(model: str = DEFAULT_HARMONY) -> HarmonyModel:
    """`model` is the name of a harmony plugin, or the path of a model file."""
    names = plugins.installed(_PLUGIN_KIND)
    if model in names:
        return cast(HarmonyModel, plugins.load(_PLUGIN_KIND, model)())
    if not Path(model).is_file():
        raise SurpriseError(
            f"there is no harmony model {model!r}; name a model file, or one of: {', '.join(names)}"
        )
    return start_harmony(ModelFile.load(Path(model)), model)


def start_harmony(file: ModelFile, name: str) -> HarmonyModel:
    """The harmony model of the file's kind. An error calls the file `name`."""
    if file.kind in plugins.installed("predictor"):
        raise SurpriseError(f"{name} is a model of melody, not of harmony; pass it to --model")
    try:
        return cast(HarmonyModel, plugins.load(_PLUGIN_KIND, file.kind)(file))
    except (KeyError, IndexError, ValueError) as error:
        raise SurpriseError(
            f"{name} is not a whole {file.kind} model ({reason(error)}); train it again"
        ) from error
