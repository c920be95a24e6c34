"""Converts a published SurpriseLSTM checkpoint. Its pickle is read as data and never run."""

import warnings
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from surprise_live import limits
from surprise_live.errors import SurpriseError, reason
from surprise_live.toolkit.models import ModelFile
from surprise_plugins.predictors.thesis.features import Description
from surprise_plugins.presets.thesis.network import ThesisNetwork, thesis_file

# Beyond tensors and plain values, a checkpoint may hold NumPy scalars, from NumPy 1 or 2.
_SCALAR: Any = np.float64(0).__reduce__()[0]
_NUMPY_SCALARS = [
    _SCALAR,
    (_SCALAR, "numpy.core.multiarray.scalar"),
    np.dtype,
    *{type(np.dtype(code)) for code in "?bBhHiIlLqQefdU"},
]
_REMEDY = "give a .pth file saved by SurpriseLSTM's training"


def convert(path: Path, **playing: Any) -> ModelFile:
    """`playing` may set a Description's beat, key and precision."""
    checkpoint = _read(path)
    try:
        found = {name: float(checkpoint[name]) for name in ("max_duration", "max_onset", "max_ioi")}
        features = [str(name) for name in checkpoint["features"]]
        about = msgspec.convert({"features": features, **found, **playing}, Description)
        weights = {
            name.replace("pitch_out.", "readout."): array.detach().float()
            for name, array in checkpoint["model_state_dict"].items()
        }
        width, layers = int(checkpoint["hidden_size"]), int(checkpoint["num_layers"])
        if not 0 < layers < len(weights):
            raise ValueError(f"it does not have {layers} layers")
        with torch.device("meta"):  # No memory is claimed on the strength of `width` alone.
            network = ThesisNetwork(about, width, layers)
        network.load_state_dict(weights, assign=True)
    except KeyError as error:
        raise SurpriseError(f"{path} has no {error}; {_REMEDY}") from error
    except RuntimeError as error:
        raise SurpriseError(
            f"{path} has weights that do not fit its features and sizes; {_REMEDY}"
        ) from error
    except (AttributeError, TypeError, ValueError) as error:
        raise SurpriseError(f"{path} is damaged ({reason(error)}); {_REMEDY}") from error
    if not all(array.isfinite().all() for array in weights.values()):
        raise SurpriseError(f"{path} has weights that are not numbers; use an earlier checkpoint")
    return thesis_file(network, {"imported_from": path.name})


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise SurpriseError(f"there is no file {path}; {_REMEDY}")
    if path.stat().st_size > limits.MODEL_BYTES:
        most = limits.MODEL_BYTES // limits.MEGABYTE
        raise SurpriseError(f"{path} is larger than {most} MB; save it without its optimiser")
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            with torch.serialization.safe_globals(_NUMPY_SCALARS):
                checkpoint = torch.load(file, "cpu", weights_only=True)
        except Exception as error:  # A damaged pickle can end in almost any exception.
            raise SurpriseError(
                f"{path} is damaged, or holds more than weights and plain values; {_REMEDY}"
            ) from error
    if not isinstance(checkpoint, dict):
        raise SurpriseError(f"{path} is not a SurpriseLSTM checkpoint; {_REMEDY}")
    return checkpoint
