"""Runs a listener where it can neither stop the other signals nor hold them up for long."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from surprise_live.mailbox import LOOK_SECONDS, STALL_LOOKS, Mailbox, Worker
from surprise_live.messages import Reset
from surprise_live.plugins import Heard, Listener
from surprise_live.signals.listeners import CheckedListener, ListenerError

_PATIENCE = STALL_LOOKS * LOOK_SECONDS
_FAIR_SECONDS = 0.01  # For one reading. Longer ones use up its patience; shorter ones restore it.
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 5.0, 60.0

_Values = Mapping[str, float]
_Answer = tuple[_Values | ListenerError | None, float]  # With the seconds that it took.


class SupervisedListener(Listener):
    """A listener on a thread of its own, since Python cannot interrupt one that hangs.

    Each reading waits for its answer, so the values are exactly those of `analyze`. One that
    raises, or keeps us waiting, is set aside, and its signals are unknown until it is tried again.
    """

    def __init__(self, report: Callable[[str], None], name: str, table: Mapping[str, Any]) -> None:
        self._listener = CheckedListener(name, table)
        self.signals = self._listener.signals
        self._report = report
        self._unheard: list[Heard] = []
        self._patience = _PATIENCE
        self._retry_at: float | None = None  # In show time, while it is set aside.
        self._retry_after = _FIRST_RETRY_SECONDS
        self._worker: Worker[Callable[[], None]] = Worker(
            f"the {name} listener", report, lambda job: job()
        )

    def hear(self, message: Heard) -> None:
        if self._retry_at is not None:
            moment = getattr(message, "time", -math.inf)
            if moment < self._retry_at or self._worker.is_busy:
                return
            self._retry_at, self._patience = None, _PATIENCE
            self._unheard = [Reset(moment, "request", message.voice)]  # It has missed some.
        self._unheard.append(message)  # They travel with the next reading: one wake-up less.

    def read(self, time: float) -> _Values:
        if self._retry_at is not None:
            return {}
        return self._ask(partial(self._listener.read, time), time) or {}

    def close(self) -> None:
        if self._retry_at is None:
            self._ask(self._listener.close, math.inf)
        self._worker.stop()

    def _ask(self, question: Callable[[], _Values | None], moment: float) -> _Values | None:
        messages, self._unheard = self._unheard, []
        answers: Mailbox[_Answer] = Mailbox()
        self._worker.post(partial(self._answer, messages, question, answers))
        allowed = self._patience + _FAIR_SECONDS * (1 + len(messages))
        answer: _Values | ListenerError | None = ListenerError(self._listener.name, "is too slow")
        # The wait is counted in looks, so that a suspended process does not blame the listener.
        for looks in range(1, math.ceil(allowed / LOOK_SECONDS) + 1):
            if reply := answers.take(LOOK_SECONDS):
                self._patience = min(allowed - min(reply[1], looks * LOOK_SECONDS), _PATIENCE)
                answer = reply[0] if self._patience > 0 else answer
                break
        if not isinstance(answer, ListenerError):
            return answer
        self._retry_at = moment + self._retry_after
        self._retry_after = min(2 * self._retry_after, _LONGEST_RETRY_SECONDS)
        self._report(f"{answer.fault}; it is set aside and the rest carry on")
        return None

    def _answer(
        self, messages: list[Heard], question: Callable[[], _Values | None], to: Mailbox[_Answer]
    ) -> None:
        """Timed on its own thread: a slow wake-up is not its fault."""
        started = time.perf_counter()
        try:
            for message in messages:
                self._listener.hear(message)
            to.post((question(), time.perf_counter() - started))
        except ListenerError as error:
            to.post((error, 0))
