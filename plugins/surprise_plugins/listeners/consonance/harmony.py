"""The chroma of the sounding notes, and how far it has turned from what came before."""

import math

import numpy as np

from surprise_live.toolkit.models import kernel
from surprise_plugins.listeners.consonance.spectrum import Reals

_HALF_LIFE = 0.5


class Harmony:
    """Keeps a context: the recent mean of the chroma as a unit vector. Rests leave it as it is."""

    def __init__(self, time: float) -> None:
        self._context, self._settled = np.zeros(12), time

    def settle(self, amplitudes: Reals, time: float) -> None:
        """These notes have been sounding since the last call, and are about to change."""
        _fold(amplitudes, self._kept(time), self._context, np.empty(12))
        self._settled = max(self._settled, time)

    def read(self, amplitudes: Reals, time: float) -> tuple[list[float], float]:
        """The chroma, from C, and the harmonic change."""
        chroma = np.empty(12)
        change = _fold(amplitudes, self._kept(time), self._context.copy(), chroma)
        return chroma.tolist(), change

    def _kept(self, time: float) -> float:
        return math.pow(0.5, max(time - self._settled, 0) / _HALF_LIFE)


@kernel
def _fold(amplitudes: Reals, kept: float, context: Reals, chroma: Reals) -> float:
    """Fill in `chroma`, move `context` towards it, and return the change between them."""
    peak = length = 0.0
    for pitch_class in range(12):
        chroma[pitch_class] = amplitudes[pitch_class::12].sum()
        peak = max(peak, chroma[pitch_class])
        length += chroma[pitch_class] ** 2
    if peak == 0:
        return 0.0
    shared = strength = 0.0
    for pitch_class in range(12):
        unit = chroma[pitch_class] / math.sqrt(length)
        context[pitch_class] = kept * context[pitch_class] + (1 - kept) * unit
        shared += context[pitch_class] * unit
        strength += context[pitch_class] ** 2
        chroma[pitch_class] = min(chroma[pitch_class] / peak, 1)
    # 1 - cosine, times the context's strength: the first chord of all is no change.
    return min(max(math.sqrt(strength) - shared, 0.0), 1.0)
