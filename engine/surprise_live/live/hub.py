"""Hands each message to every output, so that none of them can delay or stop the notes."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from surprise_live.live.worker import Worker, set_aside
from surprise_live.messages import Message
from surprise_live.plugins import Output

_CLOSING_SECONDS = 3.0


class Hub:
    """Not thread-safe: the Session's lock guards it."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._immediate: dict[str, Output] = {}
        self._queued: list[Worker[Message]] = []
        self._workers: list[Worker[Any]] = []

    def add(self, name: str, output: Output) -> None:
        if getattr(output, "immediate", False):
            self._immediate[name] = output
        else:
            self._queued.append(self.watch(Worker(name, output, self._report)))

    def watch(self, worker: Worker[Any]) -> Worker[Any]:
        """Check on a worker and close it with the rest."""
        self._workers.append(worker)
        return worker

    def publish(self, messages: Iterable[Message]) -> None:
        """Immediate outputs get each message before the next is even computed.

        Queued outputs are woken only after the last: awake, they would compete for the GIL.
        """
        sent = []
        for message in messages:
            for name, output in self._immediate.items():
                try:
                    output.send(message)
                except Exception as error:  # A plugin can raise anything.
                    self._set_aside(name, error)
            sent.append(message)
        if not sent:
            return
        for name, output in self._immediate.items():
            try:
                output.flush()
            except Exception as error:
                self._set_aside(name, error)
        for worker in self._queued:
            worker.offer(sent)

    def check(self) -> dict[str, int]:
        """Report any output that lags, and return how many messages each has missed."""
        for worker in self._workers:
            worker.check()
        return {worker.name: worker.dropped for worker in self._workers if worker.dropped}

    def close(self) -> None:
        for worker in self._workers:
            worker.finish()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for worker in self._workers:
            worker.join(deadline)
        for name, output in self._immediate.items():
            try:
                output.close()
            except Exception as error:
                self._report(set_aside(name, error))

    def _set_aside(self, name: str, error: Exception) -> None:
        # A new dict, because the old one is being iterated.
        output = self._immediate[name]
        self._immediate = {other: kept for other, kept in self._immediate.items() if other != name}
        self._report(set_aside(name, error))
        with suppress(Exception):
            output.close()
