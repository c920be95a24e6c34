"""The key as it is believed to be after each note, for models that count from the tonic."""

import numpy as np
from numpy.typing import NDArray

from surprise_live import plugins
from surprise_live.toolkit.models import UsesKernels
from surprise_plugins.listeners.key import KeyFinder


class RunningKey(UsesKernels, KeyFinder):
    """A KeyFinder that is pickled along with its predictor."""

    def _specialise(self) -> None:
        self._advance = KeyFinder()._advance


def running_keys(pitches: NDArray[np.int64], times: NDArray[np.float64]) -> NDArray[np.int64]:
    """For each note of a melody: the tonic's pitch class, plus 12 if the key is minor."""
    finder, keys = plugins.load("finder", "key")(), np.empty_like(pitches)
    for note, pitch in enumerate(pitches.tolist()):
        finder.observe(pitch, times.item(note))
        keys[note] = finder.key
    return keys
