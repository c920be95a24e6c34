"""Operators that come from a window's running totals, or from its ends."""

import math
from collections.abc import Sequence
from itertools import pairwise

from surprise_live.signals.functions import UNKNOWN, clip
from surprise_live.signals.operators.base import INSTANT, Window

_CYCLES = range(2, 13)  # The lengths, in samples, of the patterns that `periodicity` looks for.
_FEWEST_PAIRS = 4
_ROUNDING = 1e-7  # Of the stored samples' mean square. A smaller variance may be its error.
_PARTS = 8  # Into which `symmetry` cuts each half of its window.


class Latest(Window):
    """The last known sample."""

    def value(self, time: float) -> float:
        return self._xs[-1] if self._start(time) < len(self._xs) else UNKNOWN


class Sum(Window):
    """The sum; `sum(1, 4)` counts notes."""

    def value(self, time: float) -> float:
        count, sums = self._sums(time)
        return sums[0] if count else 0.0


class Mean(Window):
    """The mean."""

    def value(self, time: float) -> float:
        count, sums = self._sums(time)
        return sums[0] / count if count else UNKNOWN


class HannSum(Window):
    """The sum, each sample fading out along a half Hann window.

    A sample's weight falls from 1 to 0 over the horizon, as (1 + cos(angle since it)) / 2.
    cos(now - then) = cos(now) cos(then) + sin(now) sin(then), so three totals serve any `now`.
    """

    def _terms(self, age: float, x: float) -> Sequence[float]:
        then = math.pi * age / self.horizon
        return x, x * math.cos(then), x * math.sin(then)

    def value(self, time: float) -> float:
        count, sums = self._sums(time)
        if not count:
            return 0.0
        now = math.pi * (time - self._times[0]) / self.horizon
        return (sums[0] + math.cos(now) * sums[1] + math.sin(now) * sums[2]) / 2


class Deviation(Window):
    """The standard deviation."""

    def _terms(self, age: float, x: float) -> Sequence[float]:
        offset = x - self._xs[0]  # Small numbers lose less when their squares are subtracted.
        return offset, offset * offset

    def value(self, time: float) -> float:
        count, sums = self._sums(time)
        if not count:
            return UNKNOWN
        return math.sqrt(max(0.0, sums[1] / count - (sums[0] / count) ** 2))


class Stability(Deviation):
    """The mean's size, over that plus the deviation: 1 for a constant."""

    def value(self, time: float) -> float:
        count, sums = self._sums(time)
        if not count:
            return UNKNOWN
        size, deviation = abs(self._xs[0] + sums[0] / count), super().value(time)
        return size / (size + deviation) if deviation else 1.0


class Smoothness(Deviation):
    """1 less the mean squared step over twice the variance; 0 for noise. It needs three samples."""

    def _terms(self, age: float, x: float) -> Sequence[float]:
        return *super()._terms(age, x), (x - self._xs[-2]) ** 2 if len(self._xs) > 1 else 0.0

    def value(self, time: float) -> float:
        start, totals = self._start(time), self._totals
        if len(totals) - start < 3:
            return UNKNOWN
        step = (totals[-1][2] - totals[start][2]) / (len(totals) - start - 1)
        chance = 2 * super().value(time) ** 2
        return clip(1 - step / chance) if chance else 1.0


class Skewness(Window):
    """The third standard moment. It needs samples that differ."""

    def _terms(self, age: float, x: float) -> Sequence[float]:
        offset = x - self._xs[0]
        return offset, offset**2, offset**3, offset**4

    def value(self, time: float) -> float:
        variance, third, _ = self._moments(time)
        return third / variance / math.sqrt(variance)

    def _moments(self, time: float) -> tuple[float, float, float]:
        """The second to the fourth, about the mean. Unknown unless the samples differ."""
        count, sums = self._sums(time)
        if count:
            a, b, c, d = (total / count for total in sums)
            if b - a * a > _ROUNDING * self._totals[-1][1] / count:
                return b - a * a, c - 3 * a * b + 2 * a**3, d - 4 * a * c + 6 * a * a * b - 3 * a**4
        return UNKNOWN, UNKNOWN, UNKNOWN


class Kurtosis(Skewness):
    """The fourth standard moment, less 3. It needs samples that differ."""

    def value(self, time: float) -> float:
        variance, _, fourth = self._moments(time)
        return fourth / variance / variance - 3


class Symmetry(Deviation):
    """The window's correlation with its reverse, as up to 16 means. It needs four samples."""

    def value(self, time: float) -> float:
        start, totals = self._start(time), self._totals
        half = (len(totals) - start) // 2
        if half < 2:
            return UNKNOWN

        def mean(first: int, last: int) -> float:
            return (totals[last - 1][0] - (totals[first - 1][0] if first else 0)) / (last - first)

        parts, end = min(half, _PARTS), len(totals)
        pairs = [
            (mean(start + near, start + far), mean(end - far, end - near))
            for near, far in pairwise(part * half // parts for part in range(parts + 1))
        ]
        centre = sum(map(sum, pairs)) / parts
        alike = sum((early + late - centre) ** 2 for early, late in pairs)
        unlike = sum((early - late) ** 2 for early, late in pairs)
        is_flat = alike + unlike <= _ROUNDING * totals[-1][1] / end
        return 1.0 if is_flat else (alike - unlike) / (alike + unlike)


class Periodicity(Deviation):
    """1 if a pattern of 2 to 12 samples repeats exactly, towards 0 if none does. It needs six.

    1 less the mean squared difference from one cycle earlier, over what chance would give.
    """

    def _terms(self, age: float, x: float) -> Sequence[float]:
        xs = self._xs
        changes = [(x - xs[-1 - cycle]) ** 2 if cycle < len(xs) else 0.0 for cycle in _CYCLES]
        return *super()._terms(age, x), *changes

    def value(self, time: float) -> float:
        start, totals = self._start(time), self._totals
        count = len(totals) - start
        mismatches = [
            (totals[-1][column] - totals[start + cycle - 1][column]) / (count - cycle)
            for column, cycle in enumerate(_CYCLES, 2)
            if count - cycle >= max(cycle, _FEWEST_PAIRS)
        ]
        if not mismatches:
            return UNKNOWN
        best, chance = min(mismatches), 2 * super().value(time) ** 2
        return clip(1 - best / chance) if chance else 1.0


class Trend(Window):
    """The least-squares slope, per second."""

    def _terms(self, age: float, x: float) -> Sequence[float]:
        return age, x, age * age, age * x

    def value(self, time: float) -> float:
        count, sums = self._sums(time)
        if count < 2 or self._times[-1] - self._times[-count] < INSTANT:
            return UNKNOWN
        t, x, tt, tx = sums
        scatter = count * tt - t * t
        return (count * tx - t * x) / scatter if scatter > 0 else UNKNOWN


class Rate(Window):
    """The change from the first sample to the last, per second."""

    def value(self, time: float) -> float:
        start, times = self._start(time), self._times
        if start == len(times) or times[-1] - times[start] < INSTANT:
            return UNKNOWN
        return (self._xs[-1] - self._xs[start]) / (times[-1] - times[start])
