"""The models that some settings name, loaded once however often they are asked for."""

import os
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from surprise_live.messages import PROTOCOL_VERSION, Hello, SignalInfo
from surprise_live.model.harmony.loading import load_harmony
from surprise_live.model.loading import load_predictor
from surprise_live.plugins import Predictor
from surprise_live.plugins.harmony import HarmonyModel
from surprise_live.scoring import NO_HARMONY, Scoring

Model = TypeVar("Model")


class Models(NamedTuple):
    """Nothing plays on these: every Engine forks them."""

    name: str
    predictor: Predictor
    harmony_name: str | None
    harmony: HarmonyModel | None

    @property
    def digests(self) -> tuple[str, str | None]:
        return self.predictor.digest, self.harmony.digest if self.harmony else None

    def hello(self, voices: list[str], signals: dict[str, SignalInfo]) -> Hello:
        melody, harmony = self.digests
        hello = Hello(PROTOCOL_VERSION, _version(), self.name, melody, voices, signals=signals)
        hello.harmony, hello.harmony_hash = self.harmony_name, harmony
        return hello


def load_models(scoring: Scoring, predictor: Predictor | None = None) -> Models:
    """`predictor` stands in for the one that `scoring` names."""
    name = type(predictor).__name__ if predictor else Path(scoring.model).name
    predictor, harmony = predictor or melody_model(scoring.model), harmony_model(scoring.harmony)
    return Models(name, predictor, Path(scoring.harmony).name if harmony else None, harmony)


def melody_model(name: str | os.PathLike[str]) -> Predictor:
    return _shared(load_predictor, os.fspath(name))


def harmony_model(name: str | os.PathLike[str]) -> HarmonyModel | None:
    if name == NO_HARMONY:
        return None
    return _shared(load_harmony, os.fspath(name))


def _shared(load: Callable[[str], Model], name: str) -> Model:
    """A notebook or a show outlives the model files that it uses, so their age is in the key."""
    path = Path(name)
    version = (path.resolve(), path.stat().st_mtime_ns) if path.is_file() else None
    return cast(Model, _load(load, name, version))


@lru_cache(maxsize=32)
def _load(load: Callable[[str], Any], name: str, version: object) -> Any:
    return load(name)


@cache
def _version() -> str:
    return version("surprise-live")
