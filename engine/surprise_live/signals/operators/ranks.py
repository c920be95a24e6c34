"""Operators that need to know which samples are the higher."""

import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence
from itertools import pairwise

from surprise_live.signals.functions import UNKNOWN
from surprise_live.signals.operators.base import WINDOW_SAMPLES, Operator, Window

_BINS = 16  # Of `entropy`.


class Maximum(Window):
    """The highest sample.

    Lists the samples that no later one beats. The first inside a window is its maximum.
    """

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
    """The lowest sample."""

    def sample(self, time: float, x: float) -> None:
        super().sample(time, -x)

    def value(self, time: float) -> float:
        return -super().value(time)


class Range(Operator):
    """The highest less the lowest."""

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


class _Sorted:
    """A stretch of a list, in order of size. Moving the stretch costs only what enters or leaves.

    It is a cache: where it last stood changes no result.
    """

    def __init__(self) -> None:
        self.items: list[float] = []
        self._sorted: list[float] = []
        self._start = self._end = 0

    def since(self, start: int) -> list[float]:
        self._move(start, len(self.items))
        return self._sorted

    def pop(self) -> None:
        last = len(self.items) - 1
        self._move(min(self._start, last), min(self._end, last))
        del self.items[-1]

    def _move(self, start: int, end: int) -> None:
        items, ordered = self.items, self._sorted
        if abs(start - self._start) + abs(end - self._end) >= end - start:
            self._sorted = sorted(items[start:end])
        else:
            for x in items[start : self._start] + items[self._end : end]:
                insort(ordered, x)
            for x in items[self._start : start] + items[end : self._end]:
                del ordered[bisect_left(ordered, x)]
        self._start, self._end = start, end


class _Ranked(Window):
    """Keeps each of a sample's `_keys` in a sorted list of its own."""

    _lists = 1

    def __init__(self, horizon: float, capacity: int = WINDOW_SAMPLES) -> None:
        super().__init__(horizon, capacity)
        self._clear()

    def _keys(self, x: float) -> Sequence[float]:
        return (x,)

    def _push(self, time: float, x: float) -> None:
        super()._push(time, x)
        for ranks, key in zip(self._ranks, self._keys(x), strict=True):
            ranks.items.append(key)

    def _pop(self) -> None:
        super()._pop()
        for ranks in self._ranks:
            ranks.pop()

    def _clear(self) -> None:
        super()._clear()
        self._ranks = [_Sorted() for _ in range(self._lists)]


class Median(_Ranked):
    """The middle sample, or the mean of the middle two."""

    def value(self, time: float) -> float:
        xs = self._ranks[0].since(self._start(time))
        return (xs[(len(xs) - 1) // 2] + xs[len(xs) // 2]) / 2 if xs else UNKNOWN


class Entropy(_Ranked):
    """Bits, 0 to 4, of the samples in 16 equal bins between their extremes."""

    def value(self, time: float) -> float:
        xs = self._ranks[0].since(self._start(time))
        if not xs:
            return UNKNOWN
        width = (xs[-1] - xs[0]) / _BINS
        edges = [0, *(bisect_left(xs, xs[0] + edge * width) for edge in range(1, _BINS)), len(xs)]
        counts = [high - low for low, high in pairwise(edges) if high > low]
        return sum(count * math.log2(len(xs) / count) for count in counts) / len(xs)


class Crossings(_Ranked):
    """How many times the samples crossed the window's mean.

    A step crosses the mean if its lower end is not above it, and its higher end is.
    """

    _lists = 2

    def _keys(self, x: float) -> Sequence[float]:
        return sorted((self._xs[-2] if len(self._xs) > 1 else x, x))

    def value(self, time: float) -> float:
        count, sums = self._sums(time)
        if count < 2:
            return 0.0
        lower, higher = (ranks.since(len(self._xs) - count + 1) for ranks in self._ranks)
        return float(bisect_right(lower, sums[0] / count) - bisect_right(higher, sums[0] / count))


class CrossingPeriod(Crossings):
    """Seconds for two crossings of the mean, on average. It needs one."""

    def value(self, time: float) -> float:
        crossings = super().value(time)
        if not crossings:
            return UNKNOWN
        return 2 * (self._times[-1] - self._times[self._start(time)]) / crossings
