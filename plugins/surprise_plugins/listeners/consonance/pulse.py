"""How regular the recent onsets are, from a bank of resonators."""

import cmath
import math

import numpy as np
from numpy.typing import NDArray

from surprise_live.toolkit.models import kernel

# From 0.6 to 12 a second, close enough that a beat between two resonators still rings both.
_SLOWEST, _SPACING, _RESONATORS = 0.6, 0.03, 380
_HALF_LIFE = 2.0
_DOUBT = 1.0  # Pairs of onsets assumed to disagree, so that two or three prove little.


class Pulse:
    """The mean agreement in phase between pairs of onsets, at the rate where it is greatest."""

    def __init__(self) -> None:
        self._resonators = np.zeros(_RESONATORS, complex)
        self._onset = -math.inf
        self._weight = self._squared_weight = self._agreement = 0.0

    def strike(self, time: float) -> None:
        """Take the first key of a chord."""
        gap = float(time - self._onset)
        if gap <= 0:  # It was detected late, and the resonators cannot turn back.
            return
        kept = 0.5 ** (gap / _HALF_LIFE)
        strongest = _strike(self._resonators, gap if kept else 0.0, kept)
        self._weight = self._weight * kept + 1
        self._squared_weight = self._squared_weight * kept**2 + 1
        # Each onset agrees with itself, which says nothing.
        self._agreement = strongest - self._squared_weight
        self._onset = time

    def read(self, time: float) -> float:
        kept = math.pow(0.25, max(time - self._onset, 0) / _HALF_LIFE)
        pairs = self._weight**2 - self._squared_weight
        return max(self._agreement, 0) * kept / (pairs * kept + _DOUBT)


@kernel
def _strike(resonators: NDArray[np.complex128], gap: float, kept: float) -> float:
    """Turn and damp each resonator through `gap`, add an onset, and return the greatest power."""
    turn = kept * cmath.exp(2j * math.pi * _SLOWEST * gap)
    further = cmath.exp(2j * math.pi * _SPACING * gap)
    strongest = 0.0
    for index in range(len(resonators)):
        resonators[index] = state = resonators[index] * turn + 1
        strongest = max(strongest, state.real**2 + state.imag**2)
        turn *= further
    return strongest
