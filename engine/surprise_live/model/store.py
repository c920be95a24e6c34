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

FORMAT_VERSION = 2  # In version 1 the checksum is the digest, which covers only the arrays.
BUNDLED = Path(__file__).with_name("bundled.safetensors")
_KEY = "surprise-live"
_HEADER_BYTES = limits.MEGABYTE  # Ample for the description and the arrays' names.
_TOO_LARGE = f"larger than {limits.MODEL_BYTES // limits.MEGABYTE} MB"
_REMEDY = "fetch or train it again, or leave out --model to use the bundled one"


@dataclass(frozen=True)
class ModelFile:
    kind: str  # The name of the predictor plugin that plays it.
    arrays: dict[str, NDArray[Any]]
    details: dict[str, Any] = field(default_factory=dict)

    def digest(self) -> str:
        """SHA-256 of the arrays: it names the model in results."""
        digest = hashlib.sha256()
        for name in sorted(self.arrays):
            digest.update(name.encode())
            digest.update(self.arrays[name].tobytes())
        return digest.hexdigest()

    def checksum(self) -> str:
        """SHA-256 of all that can decide a value: kind, details, and arrays with their layouts."""
        layouts = {name: (array.dtype.str, array.shape) for name, array in self.arrays.items()}
        whole = json.dumps([self.kind, self.details, layouts, self.digest()], sort_keys=True)
        return hashlib.sha256(whole.encode()).hexdigest()

    def check_storable(self) -> None:
        """Refuse a model that `load` would."""
        if sum(array.nbytes for array in self.arrays.values()) > limits.MODEL_BYTES - _HEADER_BYTES:
            raise SurpriseError(f"the model would be {_TOO_LARGE}; make it smaller")
        if not self._is_finite():
            raise SurpriseError("some of the model's weights are not numbers; train it again")

    def as_stored(self) -> "ModelFile":
        """What `load` will give back after `save`, with details as JSON has them."""
        self.check_storable()
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        return ModelFile(self.kind, arrays, json.loads(json.dumps(self.details)))

    def save(self, path: Path) -> None:
        model = self.as_stored()
        description = {
            "version": FORMAT_VERSION,
            "kind": model.kind,
            "sha256": model.checksum(),
            "details": model.details,
        }
        write_whole(path, safetensors.numpy.save(model.arrays, {_KEY: json.dumps(description)}))

    @classmethod
    def load(cls, path: Path) -> "ModelFile":
        try:
            if path.stat().st_size > limits.MODEL_BYTES:
                raise ValueError(_TOO_LARGE)
            with safe_open(path, "numpy") as file:
                description = json.loads((file.metadata() or {})[_KEY])
                if description["version"] > FORMAT_VERSION:
                    raise SurpriseError(f"{path} is from a newer surprise-live; upgrade to play it")
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            model = cls(description["kind"], arrays, description["details"])
            checksum = model.digest() if description["version"] == 1 else model.checksum()
            if checksum != description["sha256"]:
                raise ValueError("its checksum does not match")
            if not model._is_finite():
                raise ValueError("some weights are not numbers")
        except (KeyError, TypeError, SafetensorError) as error:
            raise SurpriseError(
                f"{path} is damaged or is not a surprise-live model; {_REMEDY}"
            ) from error
        except (OSError, ValueError) as error:
            raise SurpriseError(f"cannot load model {path}: {reason(error)}; {_REMEDY}") from error
        return model

    def _is_finite(self) -> bool:
        return all(np.isfinite(array).all() for array in self.arrays.values())
