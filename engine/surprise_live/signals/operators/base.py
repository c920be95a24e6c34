"""What every operator does, and the window of samples that most of them keep."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from operator import add, sub

WINDOW_SAMPLES = 4096  # The most notes, chords or keys that a window holds.
INSTANT = 1e-3  # Seconds. Samples closer than this have no slope.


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

    def step(self, time: float, x: float) -> float:
        """All three at once, for a clock whose samples are never replaced."""
        self.sample(time, x)
        self.keep()
        return self.value(time)


class Window(Operator):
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
