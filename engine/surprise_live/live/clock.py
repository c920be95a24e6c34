"""The show's clock: the only place where a note's time comes from."""

import math
import time


class Clock:
    """Stands at zero until started. While a file plays it runs in the file's own seconds."""

    def __init__(self, speed: float = 1) -> None:
        self.speed = speed
        # The next event of the file being played. However late that thread runs, the clock waits
        # here, so that nothing can be stamped, or time out, ahead of it.
        self.horizon = math.inf
        self._origin: float | None = None

    def start(self, at: float = 0) -> None:
        self._origin = time.perf_counter() - at / self.speed

    def return_to_real_time(self) -> None:
        now, self.speed = self.now(), 1
        self.start(now)

    @property
    def is_running(self) -> bool:
        return self._origin is not None

    def now(self) -> float:
        return self.time_at(time.perf_counter())

    def time_at(self, counter: float) -> float:
        """The time that it was when `time.perf_counter`, in any process, read `counter`."""
        elapsed = 0.0 if self._origin is None else (counter - self._origin) * self.speed
        return min(max(elapsed, 0.0), self.horizon)

    def seconds_until(self, moment: float) -> float:
        """In real seconds."""
        return (moment - self._elapsed()) / self.speed

    def _elapsed(self) -> float:
        return 0.0 if self._origin is None else (time.perf_counter() - self._origin) * self.speed
