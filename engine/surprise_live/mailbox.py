"""The one way that work passes between threads: a bounded mailbox, and a thread that empties it."""

import math
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from surprise_live.errors import reason

Item = TypeVar("Item")

CAPACITY = 16_384
# Patience is counted in looks and not by the clock, so a laptop's sleep uses up just one.
LOOK_SECONDS = 0.1
STALL_LOOKS = 20


class Mailbox(Generic[Item]):
    """Any thread may post, and never waits: a full mailbox drops and counts."""

    def __init__(self) -> None:
        self.dropped = 0
        self._queue: SimpleQueue[Item | None] = SimpleQueue()

    @property
    def backlog(self) -> int:
        return self._queue.qsize()

    def post(self, item: Item, count: int = 1) -> None:
        """`count` is how many things are lost if the item is."""
        if self.backlog < CAPACITY:
            self._queue.put(item)
        else:
            self.dropped += count

    def wake(self) -> None:
        """End a `take` that is waiting."""
        self._queue.put(None)

    def take(self, seconds: float = 0) -> Item | None:
        """The oldest item, or None if there is none within `seconds` or it is woken."""
        try:
            return self._queue.get(timeout=min(max(seconds, 0), threading.TIMEOUT_MAX))
        except Empty:
            return None


class Worker(Mailbox[Item]):
    """A mailbox with a thread of its own, which calls `receive` with each item.

    Whenever the mailbox is empty it calls `tick`, which returns the seconds until it next wants a
    call. If either raises, the worker is set aside. Its last act, either way, is `finish`.
    """

    def __init__(
        self,
        name: str,
        report: Callable[[str], None],
        receive: Callable[[Item], object],
        tick: Callable[[], float] = lambda: math.inf,
        finish: Callable[[], object] = lambda: None,
        *,
        patience: int = STALL_LOOKS,
    ) -> None:
        super().__init__()
        self.name, self.has_failed, self.is_busy = name, False, False
        self._report, self._patience = report, patience
        self._is_closing = False
        self._jobs = self._jobs_seen = self._looks = 0
        self._thread = threading.Thread(
            target=self._run, args=(receive, tick, finish), name=name, daemon=True
        )
        self._thread.start()

    def post(self, item: Item, count: int = 1) -> None:
        if self.has_failed:
            self.dropped += count
        else:
            super().post(item, count)

    def check(self) -> bool:
        """Say so if it lags. Call it every LOOK_SECONDS. Returns whether it is stalled."""
        is_stuck = self.is_busy and self._jobs == self._jobs_seen
        self._jobs_seen, self._looks = self._jobs, self._looks + 1 if is_stuck else 0
        is_stalled = self._looks >= self._patience
        if not self.has_failed and (is_stalled or self.dropped):
            self._report(lagging(self.name))
        return is_stalled

    def stop(self) -> None:
        """Have it finish once the mailbox is empty."""
        self._is_closing = True
        self.wake()

    def close(self, seconds: float = math.inf) -> None:
        """Stop it, and wait for as long as it gets on, up to `seconds`."""
        self.stop()
        while self._thread.is_alive() and seconds > 0 and not self.check():
            self._thread.join(LOOK_SECONDS)
            seconds -= LOOK_SECONDS
        if self._thread.is_alive():
            self.dropped += max(0, self.backlog - 1)
            self._report(lagging(self.name))

    def _run(
        self,
        receive: Callable[[Item], object],
        tick: Callable[[], float],
        finish: Callable[[], object],
    ) -> None:
        seconds = math.inf
        try:
            while self.backlog or not self._is_closing:
                self.is_busy = False
                item = self.take(seconds)
                self._jobs, self.is_busy = self._jobs + 1, True
                if item is not None:
                    receive(item)
                seconds = 0 if self.backlog or self._is_closing else tick()
        except Exception as error:  # A plugin can raise anything.
            self._fail(error)
        try:
            finish()
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        if not self.has_failed:
            self.has_failed = True
            self._report(set_aside(self.name, error))


def lagging(name: str) -> str:
    return f"{name} is not keeping up and may miss messages; the rest carry on"


def set_aside(name: str, error: Exception) -> str:
    return f"{name} failed and is set aside: {reason(error)}; the rest carry on"
