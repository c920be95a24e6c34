"""How regular the recent onsets are, from a bank of resonators."""

import math

import numpy as np

_HERTZ = np.arange(0.6, 12, 0.03)  # Close enough that a beat between two still rings both.
_TURNS = 2j * np.pi * _HERTZ
_HALF_LIFE = 2.0
_CHORD_SECONDS = 0.05
_DOUBT = 1.0  # Pairs of onsets assumed to disagree, so that two or three prove little.


class Pulse:
    """The mean agreement in phase between pairs of onsets, at the rate where it is greatest."""

    def __init__(self) -> None:
        self._resonators = np.zeros(len(_HERTZ), complex)
        self._onset = -math.inf
        self._weight = self._squared_weight = self._agreement = 0.0

    def strike(self, time: float) -> None:
        gap = time - self._onset
        if gap < _CHORD_SECONDS:
            return
        kept = 0.5 ** (gap / _HALF_LIFE)
        self._resonators *= kept * np.exp(_TURNS * gap) if kept else 0
        self._resonators += 1
        self._weight = self._weight * kept + 1
        self._squared_weight = self._squared_weight * kept**2 + 1
        # Each onset agrees with itself, which says nothing.
        self._agreement = float(np.abs(self._resonators).max()) ** 2 - self._squared_weight
        self._onset = time

    def read(self, time: float) -> float:
        kept = math.pow(0.25, max(time - self._onset, 0) / _HALF_LIFE)
        pairs = self._weight**2 - self._squared_weight
        return max(self._agreement, 0) * kept / (pairs * kept + _DOUBT)
