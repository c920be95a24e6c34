"""A thread and a bounded queue, between the notes and anything that might be slow."""

import threading
import time
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Generic, Protocol, TypeVar

from surprise_live.errors import reason

Item = TypeVar("Item", contravariant=True)
Work = TypeVar("Work")

QUEUE_LENGTH = 16_384
STALL_SECONDS = 2.0
_COURTESY_SECONDS = 0.0004


class Consumer(Protocol[Item]):
    def send(self, item: Item, /) -> None: ...
    def flush(self) -> None: ...
    def close(self) -> None: ...


class Worker(Generic[Item]):
    """When the queue is full it drops and counts, because waiting would hold up the notes."""

    def __init__(self, name: str, consumer: Consumer[Item], report: Callable[[str], None]) -> None:
        self.name = name
        self.dropped = 0
        self._consumer, self._report = consumer, report
        self._queue: SimpleQueue[Sequence[Item] | None] = SimpleQueue()
        self._busy_since: float | None = None
        self._failed = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def offer(self, items: Sequence[Item]) -> None:
        if self._failed or self._queue.qsize() >= QUEUE_LENGTH:
            self.dropped += len(items)
        else:
            self._queue.put(items)

    @property
    def is_stalled(self) -> bool:
        since = self._busy_since
        return since is not None and time.monotonic() - since > STALL_SECONDS

    def check(self) -> None:
        if not self._failed and (self.dropped or self.is_stalled):
            self._report(lagging(self.name))

    def finish(self) -> None:
        """Ask it to close once its queue is empty."""
        self._queue.put(None)

    def join(self, deadline: float) -> None:
        while self._thread.is_alive() and not self.is_stalled and time.monotonic() < deadline:
            self._thread.join(0.05)
        if self._thread.is_alive():
            self.dropped += max(0, self._queue.qsize() - 1)
            self._report(lagging(self.name))

    def _run(self) -> None:
        try:
            while (items := wait_for_work(self._queue)) is not None:
                self._busy_since = time.monotonic()
                for item in items:
                    self._consumer.send(item)
                if self._queue.empty():
                    self._consumer.flush()
                self._busy_since = None
            self._consumer.flush()
            self._consumer.close()
        except Exception as error:  # A plugin can raise anything.
            self._failed, self._busy_since = True, None
            self._report(set_aside(self.name, error))


def wait_for_work(queue: SimpleQueue[Work], timeout: float | None = None) -> Work:
    """Woken by a note, it first leaves the GIL to the outputs that are still sending that note."""
    was_idle = queue.empty()
    work = queue.get(timeout=timeout)
    if was_idle:
        time.sleep(_COURTESY_SECONDS)
    return work


def lagging(name: str) -> str:
    return f"{name} is not keeping up and may miss messages; the rest carry on"


def set_aside(name: str, error: Exception) -> str:
    return f"{name} failed and is set aside: {reason(error)}; the rest carry on"
