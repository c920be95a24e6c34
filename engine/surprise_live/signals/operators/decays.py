"""Operators that never forget a sample, but let it fade."""

import math
from abc import abstractmethod

from surprise_live.signals.functions import UNKNOWN, clip
from surprise_live.signals.operators.base import Operator

_LAST_HALVING = 10  # A decay then ends, so that its signal can come to rest.
_GAIN_RANGE = 0.5, 1.5  # Any higher, and plain music would be made to seem surprising.
_GAIN_INERTIA = 24  # Samples of size 1 that are always counted, so that a gain starts slowly.
_LARGEST_SIZE = 3.0  # One wild sample must not turn a gain down.


class _Decay(Operator):
    """The whole past in a few numbers, fading by half with each horizon."""

    _kept = _state = (-math.inf, 0.0, 0.0)  # The last sample's time, an amount and a weight.

    def sample(self, time: float, x: float) -> None:
        then, amount, weight = self._state = self._kept
        if not math.isnan(x):
            left = 0.5 ** ((time - then) / self.horizon)
            self._state = time, self._combine(amount * left, x), weight * left + 1

    def keep(self) -> None:
        self._kept = self._state

    @abstractmethod
    def _combine(self, faded: float, x: float) -> float: ...


class DecayedMean(_Decay):
    """The mean, each sample's weight halving with every horizon. Between samples it holds."""

    def _combine(self, faded: float, x: float) -> float:
        return faded + x

    def value(self, time: float) -> float:
        _, total, weight = self._state
        return total / weight if weight else UNKNOWN


class DecayedPeak(_Decay):
    """Jumps up to a sample's value, halves with every horizon, and is 0 after ten."""

    def _combine(self, faded: float, x: float) -> float:
        return max(faded, x)

    def value(self, time: float) -> float:
        then, peak, _ = self._state
        halvings = (time - then) / self.horizon
        return peak * math.pow(0.5, halvings) if halvings < _LAST_HALVING else 0.0


class AutoGain(_Decay):
    """1 / the root mean square, weighted as `decayed_mean` is, and kept from 0.5 to 1.5.

    A sample counts for 3 at most, beside 24 fixed samples of 1.
    """

    def _combine(self, faded: float, x: float) -> float:
        return faded + min(abs(x), _LARGEST_SIZE) ** 2

    def value(self, time: float) -> float:
        _, squares, weight = self._state
        return clip(math.sqrt((weight + _GAIN_INERTIA) / (squares + _GAIN_INERTIA)), *_GAIN_RANGE)
