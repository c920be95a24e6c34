"""The operators of temporal requests: what the past of one input comes to.

Each gets one sample at each tick of its clock. The newest is on trial until `keep`, because a
better note of the same chord may replace it, and the result must then be as if it had not come.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import add, sub

from surprise_live.signals.functions import UNKNOWN, clip

WINDOW_SAMPLES = 4096  # The most notes, chords or keys that a window holds.

_LAST_HALVING = 10  # A decay then ends, so that its signal can come to rest.
_INSTANT = 1e-3  # Seconds. Samples closer than this have no slope.
_CYCLES = range(2, 13)  # The lengths, in samples, of the patterns that `periodicity` looks for.
_FEWEST_PAIRS = 4
_GAIN_RANGE = 0.5, 1.5  # Any higher, and plain music would be made to seem surprising.
_GAIN_INERTIA = 24  # Samples of size 1 that are always counted, so that a gain starts slowly.
_LARGEST_SIZE = 3.0  # One wild sample must not turn a gain down.


class Operator(ABC):
    def __init__(self, horizon: float, capacity: int = WINDOW_SAMPLES) -> None:
        self.horizon, self.capacity = horizon, capacity

    @abstractmethod
    def sample(self, time: float, x: float) -> None:
        """Put a sample on trial, in place of any that is. An unknown one counts as none."""

    @abstractmethod
    def keep(self) -> None:
        """The sample on trial stands."""

    @abstractmethod
    def value(self, time: float) -> float:
        """The result at `time`, which is no earlier than the last sample. It changes nothing."""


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
    def _combine(self, faded: float, x: float) -> float:
        return faded + x

    def value(self, time: float) -> float:
        _, total, weight = self._state
        return total / weight if weight else UNKNOWN


class DecayedPeak(_Decay):
    def _combine(self, faded: float, x: float) -> float:
        return max(faded, x)

    def value(self, time: float) -> float:
        then, peak, _ = self._state
        halvings = (time - then) / self.horizon
        return peak * math.pow(0.5, halvings) if halvings < _LAST_HALVING else 0.0


class AutoGain(_Decay):
    """1 / the root mean square."""

    def _combine(self, faded: float, x: float) -> float:
        return faded + min(abs(x), _LARGEST_SIZE) ** 2

    def value(self, time: float) -> float:
        _, squares, weight = self._state
        return clip(math.sqrt((weight + _GAIN_INERTIA) / (squares + _GAIN_INERTIA)), *_GAIN_RANGE)


class _Window(Operator):
    """The samples of the last `horizon` seconds, with running totals of each one's `_terms`.

    The totals of a window are then one subtraction, however many samples it holds.
    """

    def __init__(self, horizon: float, capacity: int = WINDOW_SAMPLES) -> None:
        super().__init__(horizon, capacity)
        self._times: list[float] = []
        self._xs: list[float] = []
        self._totals: list[Sequence[float]] = []  # Up to and including each sample.
        self._on_trial = False

    def sample(self, time: float, x: float) -> None:
        if self._on_trial:
            self._pop()
        self._on_trial = not math.isnan(x)
        if self._on_trial:
            self._push(time, x)

    def keep(self) -> None:
        self._on_trial = False
        # Starting afresh once half have expired bounds both memory and the totals' rounding.
        if self._times and 2 * (start := self._start(self._times[-1])) > len(self._times):
            survivors = list(zip(self._times[start:], self._xs[start:], strict=True))
            self._clear()
            for time, x in survivors:
                self._push(time, x)

    def _terms(self, age: float, x: float) -> Sequence[float]:
        """What one sample adds to the totals. `age` counts from the oldest that is stored."""
        return (x,)

    def _push(self, time: float, x: float) -> None:
        self._times.append(time)
        self._xs.append(x)
        terms = self._terms(time - self._times[0], x)
        self._totals.append(tuple(map(add, self._totals[-1], terms)) if self._totals else terms)

    def _pop(self) -> None:
        del self._times[-1], self._xs[-1], self._totals[-1]

    def _clear(self) -> None:
        self._times, self._xs, self._totals = [], [], []

    def _start(self, time: float) -> int:
        return max(bisect_right(self._times, time - self.horizon), len(self._times) - self.capacity)

    def _sums(self, time: float) -> tuple[int, Sequence[float]]:
        """How many samples the window holds, and the sums of their terms if there are any."""
        start = self._start(time)
        count = len(self._times) - start
        if not count:
            return 0, ()
        last = self._totals[-1]
        return count, tuple(map(sub, last, self._totals[start - 1])) if start else last


class Latest(_Window):
    def value(self, time: float) -> float:
        return self._xs[-1] if self._start(time) < len(self._xs) else UNKNOWN


class Sum(_Window):
    def value(self, time: float) -> float:
        count, sums = self._sums(time)
        return sums[0] if count else 0.0


class Mean(_Window):
    def value(self, time: float) -> float:
        count, sums = self._sums(time)
        return sums[0] / count if count else UNKNOWN


class HannSum(_Window):
    """A sample's weight falls from 1 to 0 over the horizon, as (1 + cos(angle since it)) / 2.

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


class Deviation(_Window):
    def _terms(self, age: float, x: float) -> Sequence[float]:
        offset = x - self._xs[0]  # Small numbers lose less when their squares are subtracted.
        return offset, offset * offset

    def value(self, time: float) -> float:
        count, sums = self._sums(time)
        if not count:
            return UNKNOWN
        return math.sqrt(max(0.0, sums[1] / count - (sums[0] / count) ** 2))


class Periodicity(Deviation):
    """1 less the mean squared difference from one cycle earlier, over what chance would give."""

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


class Trend(_Window):
    def _terms(self, age: float, x: float) -> Sequence[float]:
        return age, x, age * age, age * x

    def value(self, time: float) -> float:
        count, sums = self._sums(time)
        if count < 2 or self._times[-1] - self._times[-count] < _INSTANT:
            return UNKNOWN
        t, x, tt, tx = sums
        scatter = count * tt - t * t
        return (count * tx - t * x) / scatter if scatter > 0 else UNKNOWN


class Rate(_Window):
    def value(self, time: float) -> float:
        start, times = self._start(time), self._times
        if start == len(times) or times[-1] - times[start] < _INSTANT:
            return UNKNOWN
        return (self._xs[-1] - self._xs[start]) / (times[-1] - times[start])


class Maximum(_Window):
    """Lists the samples that no later one beats. The first inside a window is its maximum."""

    def __init__(self, horizon: float, capacity: int = WINDOW_SAMPLES) -> None:
        super().__init__(horizon, capacity)
        self._unbeaten: list[int] = []
        self._beaten_by_last: list[int] = []

    def _push(self, time: float, x: float) -> None:
        self._beaten_by_last = []
        while self._unbeaten and self._xs[self._unbeaten[-1]] <= x:
            self._beaten_by_last.append(self._unbeaten.pop())
        self._unbeaten.append(len(self._xs))
        super()._push(time, x)

    def _pop(self) -> None:
        self._unbeaten[-1:] = reversed(self._beaten_by_last)
        super()._pop()

    def _clear(self) -> None:
        self._unbeaten = []
        super()._clear()

    def value(self, time: float) -> float:
        first = bisect_left(self._unbeaten, self._start(time))
        return self._xs[self._unbeaten[first]] if first < len(self._unbeaten) else UNKNOWN


class Minimum(Maximum):
    def sample(self, time: float, x: float) -> None:
        super().sample(time, -x)

    def value(self, time: float) -> float:
        return -super().value(time)


class Range(Operator):
    def __init__(self, horizon: float, capacity: int = WINDOW_SAMPLES) -> None:
        super().__init__(horizon, capacity)
        self._highest, self._lowest = Maximum(horizon, capacity), Minimum(horizon, capacity)

    def sample(self, time: float, x: float) -> None:
        self._highest.sample(time, x)
        self._lowest.sample(time, x)

    def keep(self) -> None:
        self._highest.keep()
        self._lowest.keep()

    def value(self, time: float) -> float:
        return self._highest.value(time) - self._lowest.value(time)


# Each with its meaning, to be completed by the horizon and by what a tick is called.
OPERATORS: dict[str, tuple[type[Operator], str]] = {
    "decayed_mean": (DecayedMean, "The mean over {1}s, each one's weight halving every {0:g} s"),
    "decayed_peak": (DecayedPeak, "Jumps to a {1}'s value if that is higher; halves every {0:g} s"),
    "auto_gain": (AutoGain, "Slowly scales recent {1}s to a size of 1; half-life {0:g} s"),
    "latest": (Latest, "The last known value at a {1} of the last {0:g} s"),
    "mean": (Mean, "The mean over the {1}s of the last {0:g} s"),
    "sum": (Sum, "The sum over the {1}s of the last {0:g} s"),
    "hann_sum": (HannSum, "The sum over {1}s, each fading along a half Hann window of {0:g} s"),
    "deviation": (Deviation, "The standard deviation over the {1}s of the last {0:g} s"),
    "maximum": (Maximum, "The highest at any {1} of the last {0:g} s"),
    "minimum": (Minimum, "The lowest at any {1} of the last {0:g} s"),
    "range": (Range, "The highest less the lowest, over the {1}s of the last {0:g} s"),
    "trend": (Trend, "The slope, per second, of a line fitted to the {1}s of the last {0:g} s"),
    "rate": (Rate, "The change per second from the first to the last {1} of the last {0:g} s"),
    "periodicity": (Periodicity, "How exactly a pattern has repeated in the last {0:g} s, 0 to 1"),
}
