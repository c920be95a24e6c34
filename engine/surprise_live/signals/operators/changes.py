"""Operators that turn each step between samples into a sample for another operator."""

import math
from abc import abstractmethod

from surprise_live.signals.functions import UNKNOWN
from surprise_live.signals.operators.base import INSTANT, WINDOW_SAMPLES, Operator
from surprise_live.signals.operators.sums import Deviation, Latest, Mean, Sum


class _Relay(Operator):
    _kept = _state = (UNKNOWN, UNKNOWN, UNKNOWN)  # What it remembers of the samples so far.
    _onward: type[Operator]

    def __init__(self, horizon: float, capacity: int = WINDOW_SAMPLES) -> None:
        super().__init__(horizon, capacity)
        self._operator = self._onward(horizon, capacity)

    def sample(self, time: float, x: float) -> None:
        self._state = self._kept
        self._operator.sample(time, x if math.isnan(x) else self._step(time, x))

    def keep(self) -> None:
        self._kept = self._state
        self._operator.keep()

    def value(self, time: float) -> float:
        return self._operator.value(time)

    @abstractmethod
    def _step(self, time: float, x: float) -> float:
        """Update `_state`, and give the sample to pass on."""


class RateDeviation(_Relay):
    """The standard deviation of the samples' slopes."""

    _onward: type[Operator] = Deviation

    def _step(self, time: float, x: float) -> float:
        then, before, _ = self._kept
        if time - then < INSTANT:
            return UNKNOWN
        self._state = time, x, (x - before) / (time - then)
        return self._state[2]


class Acceleration(RateDeviation):
    """The slope's latest change per second."""

    _onward: type[Operator] = Latest

    def _step(self, time: float, x: float) -> float:
        then, _, rate = self._kept
        change = super()._step(time, x) - rate
        return change if math.isnan(change) else change / (time - then)


class MeanAcceleration(Acceleration):
    """The mean acceleration."""

    _onward = Mean


class AccelerationDeviation(Acceleration):
    """The standard deviation of the accelerations."""

    _onward = Deviation


class Curvature(MeanAcceleration):
    """The mean size of the accelerations."""

    def _step(self, time: float, x: float) -> float:
        return abs(super()._step(time, x))


class Peaks(_Relay):
    """How many times the samples turned from rising to falling.

    A peak counts when the fall from it comes, so a plateau is one peak.
    """

    _onward = Sum

    def _step(self, time: float, x: float) -> float:
        _, before, rise = self._kept
        self._state = time, x, rise if x == before else x - before
        return float(rise > 0 > x - before)
