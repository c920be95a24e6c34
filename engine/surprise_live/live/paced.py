"""An output with a beat of its own, for values that go on moving between messages."""

import math
import threading
import time
from abc import abstractmethod
from contextlib import suppress
from queue import Empty, SimpleQueue

from surprise_live.live.worker import QUEUE_LENGTH, lagging, set_aside, wait_for_work
from surprise_live.messages import Message
from surprise_live.plugins import Host, Output
from surprise_live.signals.functions import clip

ASLEEP = math.inf

_CLOSING_SECONDS = 10.0


class PacedOutput(Output):
    """The note path only queues the messages that it `wants`. Its thread does the rest.

    That thread calls `take` with each event's messages, and `tick` every `period` seconds for as
    long as `period` is not ASLEEP.
    """

    immediate = True
    period = ASLEEP

    def __init__(self, name: str, host: Host) -> None:
        self.name, self.host = name, host
        self._batch: list[Message] = []
        self._queue: SimpleQueue[list[Message] | None] = SimpleQueue()
        self._is_open = True
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @abstractmethod
    def wants(self, message: Message) -> bool: ...

    @abstractmethod
    def take(self, messages: list[Message]) -> None: ...

    @abstractmethod
    def tick(self) -> None: ...

    @abstractmethod
    def finish(self) -> None:
        """The thread's last act."""

    @property
    def is_behind(self) -> bool:
        return not self._queue.empty()

    def send(self, message: Message) -> None:
        if self.wants(message):
            self._batch.append(message)

    def flush(self) -> None:
        batch, self._batch = self._batch, []
        if not (batch and self._is_open):
            return
        if self._queue.qsize() < QUEUE_LENGTH:
            self._queue.put(batch)
        else:
            self.host.dropped[self.name] += len(batch)
            self.host.report(lagging(self.name))

    def close(self) -> None:
        """Waits for what is queued to be taken, for as long as the queue keeps getting shorter."""
        if not self._is_open:
            return
        self._is_open = False
        self._queue.put(None)
        backlog = math.inf
        while self._thread.is_alive() and self._queue.qsize() < backlog:
            backlog = self._queue.qsize()
            self._thread.join(_CLOSING_SECONDS)
        if self._thread.is_alive():
            self.host.report(lagging(self.name))

    def _run(self) -> None:
        try:
            self._serve()
        except Exception as error:  # A port or a plugin can raise anything.
            self._is_open = False
            self.host.report(set_aside(self.name, error))
        with suppress(Exception):
            self.finish()

    def _serve(self) -> None:
        beat = 0.0  # When the last tick was due.
        while True:
            period = self.period
            wait = clip(beat + period - time.monotonic(), 0, threading.TIMEOUT_MAX)
            try:
                batch = wait_for_work(self._queue, wait)
            except Empty:
                # Lateness neither adds up nor comes out later as a burst.
                beat = max(beat + period, time.monotonic() - period / 2)
                self.tick()
                continue
            if batch is None:
                return
            self.take(batch)
            if period == ASLEEP:
                beat = time.monotonic()
