"""The models that some settings name, loaded once however often they are asked for."""

from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from surprise_live.messages import PROTOCOL_VERSION, Hello, SignalInfo
from surprise_live.model.loading import load_predictor
from surprise_live.plugins import Predictor
from surprise_live.scoring import Scoring


class Models(NamedTuple):
    """Nothing plays on these: every Engine forks them."""

    name: str
    predictor: Predictor

    @property
    def players(self) -> tuple[Predictor]:
        return (self.predictor,)

    def hello(self, voices: list[str], signals: dict[str, SignalInfo]) -> Hello:
        digest = self.predictor.digest
        return Hello(PROTOCOL_VERSION, _version(), self.name, digest, voices, signals=signals)


def load_models(scoring: Scoring, predictor: Predictor | None = None) -> Models:
    """`predictor` stands in for the one that `scoring` names."""
    if predictor:
        return Models(type(predictor).__name__, predictor)
    return Models(Path(scoring.model).name, _predictor(scoring.model, _last_changed(scoring.model)))


@lru_cache(maxsize=32)
def _predictor(model: str, last_changed: int | None) -> Predictor:
    """A notebook or a show outlives the model files that it uses, so their age is in the key."""
    return load_predictor(model)


def _last_changed(model: str) -> int | None:
    return Path(model).stat().st_mtime_ns if Path(model).is_file() else None


@cache
def _version() -> str:
    return version("surprise-live")
