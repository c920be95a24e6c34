"""Real-time musical expectation: how surprising was that note, and what comes next?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from surprise_live.analysis.arrays import Scores, score
    from surprise_live.errors import SurpriseError
    from surprise_live.messages import Chord, Expectation, Key, Note
    from surprise_live.scoring.engine import Engine

__all__ = ["Chord", "Engine", "Expectation", "Key", "Note", "Scores", "SurpriseError", "score"]

# Imported on first use, so that the command line answers --help without loading numba.
_HOMES = {
    "Chord": "messages",
    "Key": "messages",
    "Engine": "scoring.engine",
    "Expectation": "messages",
    "Note": "messages",
    "Scores": "analysis.arrays",
    "SurpriseError": "errors",
    "score": "analysis.arrays",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
