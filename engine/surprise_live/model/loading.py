"""From what a user calls a model to a predictor that is ready to play."""

from pathlib import Path
from typing import cast

from surprise_live import plugins
from surprise_live.errors import SurpriseError, reason
from surprise_live.model.store import BUNDLED, ModelFile
from surprise_live.plugins import Predictor

DEFAULT_MODEL = "lstm"


def load_predictor(model: str) -> Predictor:
    """`model` is the name of a predictor plugin, or the path of a model file."""
    if model in plugins.installed("predictor"):
        return cast(Predictor, plugins.load("predictor", model)())
    return start_predictor(load_model_file(model), model)


def start_predictor(file: ModelFile, name: str) -> Predictor:
    """The predictor of the file's kind. An error calls the file `name`."""
    try:
        return cast(Predictor, plugins.load("predictor", file.kind)(file))
    except (KeyError, IndexError, ValueError) as error:
        raise SurpriseError(
            f"{name} is not a whole {file.kind} model ({reason(error)}); train or import it again"
        ) from error


def load_model_file(model: str) -> ModelFile:
    path = BUNDLED if model == DEFAULT_MODEL else Path(model)
    if not path.is_file():
        names = ", ".join(plugins.installed("predictor"))
        raise SurpriseError(f"there is no model {model!r}; name a model file, or one of: {names}")
    return ModelFile.load(path)
