"""Hands each message to every output, so that none of them can delay or stop the notes."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Protocol

from surprise_live.mailbox import Worker, set_aside
from surprise_live.messages import Key, Message
from surprise_live.plugins import Output

_CLOSING_SECONDS = 3.0

Step = Callable[[], None]


class Outlet(Protocol):
    """An output, and the way to it. Nothing here raises."""

    name: str
    has_failed: bool
    dropped: int

    def deliver(self, messages: Sequence[Message]) -> None:
        """All that followed from one event, or from several that came together."""

    def run(self, step: Step) -> None:
        """Call `step` where the output is called, after the messages so far."""

    def check(self) -> object:
        """Say so if it lags."""

    def close(self) -> None: ...


class Hub:
    """Not thread-safe: the Session's lock guards it.

    An event's messages go one by one to `send`, and then all together to `hold`. Other threads are
    woken only at `release`, once no more keys are in hand, since they would compete for the GIL.
    """

    def __init__(self) -> None:
        self.outlets: list[Outlet] = []
        self.held: list[Message] = []
        self._immediate: list[_Immediate] = []
        self._queued: list[Outlet] = []

    def connect(self, outlets: Iterable[Outlet]) -> None:
        """In place of those that it had."""
        self.release()
        immediate = [outlet for outlet in outlets if isinstance(outlet, _Immediate)]
        self._immediate = sorted(immediate, key=lambda outlet: -outlet.urgency)
        self._queued = [each for each in outlets if each not in immediate]
        self.outlets = [*self._immediate, *self._queued]

    def send(self, message: Message) -> None:
        for outlet in self._immediate:
            outlet.send(message)

    def send_early(self, key: Key) -> None:
        for outlet in self._immediate:
            outlet.send_early(key)

    def hold(self, messages: Sequence[Message]) -> None:
        if messages:
            for outlet in self._immediate:
                outlet.deliver(messages)
            self.held += messages

    def release(self) -> None:
        if self.held:
            messages, self.held = self.held, []
            for outlet in self._queued:
                outlet.deliver(messages)

    def publish(self, messages: Sequence[Message], only: Iterable[Outlet] | None = None) -> None:
        """All three steps, for messages that are all known."""
        self.release()
        for outlet in self.outlets if only is None else only:
            if isinstance(outlet, _Immediate):
                for message in messages:
                    outlet.send(message)
            outlet.deliver(messages)

    def flash(self, message: Message) -> None:
        """To immediate outputs alone: it is not worth a thread's waking, or a line in a log."""
        self.publish([message], self._immediate)


def outlet(name: str, output: Output, report: Callable[[str], None]) -> Outlet:
    kind = _Immediate if getattr(output, "immediate", False) else _Queued
    return kind(name, output, report)


class _Immediate:
    dropped = 0

    def __init__(self, name: str, output: Output, report: Callable[[str], None]) -> None:
        self.name, self.urgency, self.has_failed = name, getattr(output, "urgency", 0), False
        self._output, self._report = output, report

    def send(self, message: Message) -> None:
        if not self.has_failed:
            try:
                self._output.send(message)
            except Exception as error:  # A plugin can raise anything.
                self._fail(error)

    def send_early(self, key: Key) -> None:
        if hasattr(self._output, "send_early"):
            self.run(lambda: self._output.send_early(key))

    def deliver(self, messages: Sequence[Message]) -> None:
        self.run(self._output.flush)

    def run(self, step: Step) -> None:
        if not self.has_failed:
            try:
                step()
            except Exception as error:
                self._fail(error)

    def check(self) -> None:
        return

    def close(self) -> None:
        if self.has_failed:
            with suppress(Exception):
                self._output.close()
        self.run(self._output.close)

    def _fail(self, error: Exception) -> None:
        self.has_failed = True
        self._report(set_aside(self.name, error))


class _Queued(Worker[Sequence[Message] | Step]):
    def __init__(self, name: str, output: Output, report: Callable[[str], None]) -> None:
        self._output, self._wants = output, getattr(output, "wants", None)
        super().__init__(name, report, self._receive, self._tick, self._finish)

    def deliver(self, messages: Sequence[Message]) -> None:
        wanted = [m for m in messages if isinstance(m, self._wants)] if self._wants else messages
        if wanted:
            self.post(wanted, len(wanted))

    def run(self, step: Step) -> None:
        self.post(step)

    def close(self, seconds: float = _CLOSING_SECONDS) -> None:
        super().close(seconds)

    def _receive(self, item: Sequence[Message] | Step) -> None:
        if callable(item):
            item()
        else:
            for message in item:
                self._output.send(message)

    def _tick(self) -> float:
        self._output.flush()
        return self._output.tick() if hasattr(self._output, "tick") else math.inf

    def _finish(self) -> None:
        try:
            self._output.flush()
        finally:
            self._output.close()
