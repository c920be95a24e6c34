"""Runs a listener where it can neither stop the other signals nor hold them up for long."""

import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from surprise_live.live.worker import STALL_SECONDS
from surprise_live.plugins import Heard, Listener
from surprise_live.signals.functions import clip
from surprise_live.signals.listeners import CheckedListener, ListenerError

_FAIR_SECONDS = 0.01  # For one reading. Longer ones use up its patience; shorter ones restore it.

_Values = Mapping[str, float]


class SupervisedListener(Listener):
    """A listener on a thread of its own, since Python cannot interrupt one that hangs.

    Each reading waits for its answer, so the values are exactly those of `analyze`. One that
    raises, or keeps us waiting, is reported and set aside, and its signals become unknown.
    """

    def __init__(self, report: Callable[[str], None], name: str, table: Mapping[str, Any]) -> None:
        self._listener = CheckedListener(name, table)
        self.signals = self._listener.signals
        self._report = report
        self._unheard: list[Heard] = []
        self._patience = STALL_SECONDS
        self._took = 0.0  # Timed on its own thread: a slow wake-up is not its fault.
        self._is_set_aside = False
        self._jobs: SimpleQueue[Callable[[], _Values | None] | None] = SimpleQueue()
        self._answers: SimpleQueue[_Values | ListenerError | None] = SimpleQueue()
        threading.Thread(target=self._run, name=f"the {name} listener", daemon=True).start()

    def hear(self, message: Heard) -> None:
        if not self._is_set_aside:
            self._unheard.append(message)  # They travel with the next reading: one wake-up less.

    def read(self, time: float) -> _Values:
        return self._ask(partial(self._listener.read, time)) or {}

    def close(self) -> None:
        self._ask(self._listener.close)
        self._jobs.put(None)

    def _ask(self, question: Callable[[], _Values | None]) -> _Values | None:
        if self._is_set_aside:
            return None
        messages, self._unheard = self._unheard, []
        allowed = self._patience + _FAIR_SECONDS * (1 + len(messages))
        self._jobs.put(partial(self._answer, messages, question))
        try:
            answer = self._answers.get(timeout=allowed)
        except Empty:
            answer = ListenerError(self._listener.name, "is too slow")
        self._patience = clip(allowed - self._took, 0, STALL_SECONDS)
        if isinstance(answer, ListenerError):
            self._is_set_aside = True
            self._jobs.put(None)
            self._report(f"{answer.fault}; it is set aside and the rest carry on")
            return None
        return answer

    def _answer(
        self, messages: list[Heard], question: Callable[[], _Values | None]
    ) -> _Values | None:
        started = time.monotonic()
        for message in messages:
            self._listener.hear(message)
        answer = question()
        self._took = time.monotonic() - started
        return answer

    def _run(self) -> None:
        while job := self._jobs.get():
            try:
                self._answers.put(job())
            except ListenerError as error:
                self._answers.put(error)
