"""The model file: arrays and a JSON description in safetensors. It is data, never code."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from surprise_live import limits
from surprise_live.errors import SurpriseError, reason
from surprise_live.files import write_whole

FORMAT_VERSION = 1
BUNDLED = Path(__file__).with_name("bundled.safetensors")
_KEY = "surprise-live"
_REMEDY = "fetch or train it again, or leave out --model to use the bundled one"


@dataclass(frozen=True)
class ModelFile:
    kind: str  # The name of the predictor plugin that plays it.
    arrays: dict[str, NDArray[Any]]
    details: dict[str, Any] = field(default_factory=dict)

    def digest(self) -> str:
        """SHA-256 of the arrays: it names the model in results, and shows up damage."""
        digest = hashlib.sha256()
        for name in sorted(self.arrays):
            digest.update(name.encode())
            digest.update(self.arrays[name].tobytes())
        return digest.hexdigest()

    def save(self, path: Path) -> None:
        description = {
            "version": FORMAT_VERSION,
            "kind": self.kind,
            "sha256": self.digest(),
            "details": self.details,
        }
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        write_whole(path, safetensors.numpy.save(arrays, {_KEY: json.dumps(description)}))

    @classmethod
    def load(cls, path: Path) -> "ModelFile":
        try:
            if path.stat().st_size > limits.MODEL_BYTES:
                raise ValueError(f"larger than {limits.MODEL_BYTES // limits.MEGABYTE} MB")
            with safe_open(path, "numpy") as file:
                description = json.loads((file.metadata() or {})[_KEY])
                if description["version"] > FORMAT_VERSION:
                    raise SurpriseError(f"{path} is from a newer surprise-live; upgrade to play it")
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            model = cls(description["kind"], arrays, description["details"])
            if model.digest() != description["sha256"]:
                raise ValueError("its checksum does not match")
            if not all(np.isfinite(array).all() for array in arrays.values()):
                raise ValueError("some weights are not numbers")
        except (KeyError, TypeError, SafetensorError) as error:
            raise SurpriseError(
                f"{path} is damaged or is not a surprise-live model; {_REMEDY}"
            ) from error
        except (OSError, ValueError) as error:
            raise SurpriseError(f"cannot load model {path}: {reason(error)}; {_REMEDY}") from error
        return model
