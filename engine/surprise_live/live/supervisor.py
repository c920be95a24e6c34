"""Runs a listener where it can neither stop the other signals nor hold them up for long."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from surprise_live.mailbox import LOOK_SECONDS, STALL_LOOKS, Mailbox, Worker
from surprise_live.messages import Reset
from surprise_live.plugins import SOUND_FRAME_RATE, Heard, Listener
from surprise_live.signals.listeners import CheckedListener, ListenerError

_PATIENCE = STALL_LOOKS * LOOK_SECONDS
_FAIR_SECONDS = 0.01  # For one reading. Longer ones use up its patience; shorter ones restore it.
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 5.0, 60.0
_MOST_UNHEARD = 256  # Messages that wait for a listener which nothing reads.

_Answer = TypeVar("_Answer")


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
        self._voice: str | None = None
        self._time = 0.0  # Of the show, as far as the messages and the sound have told it.
        self._patience = _PATIENCE
        self._retry_at: float | None = None  # In show time, while it is set aside.
        self._retry_after = _FIRST_RETRY_SECONDS
        self._worker: Worker[Callable[[], None]] = Worker(
            f"the {name} listener", report, lambda job: job()
        )

    def hear(self, message: Heard) -> None:
        self._voice, self._time = message.voice, getattr(message, "time", self._time)
        if self._is_back():
            self._unheard.append(message)  # They travel with the next reading: one wake-up less.
            if len(self._unheard) >= _MOST_UNHEARD:
                self._ask(lambda: None)

    def hear_sound(self, frames: NDArray[np.float32], names: Sequence[str]) -> NDArray[np.float64]:
        seconds = len(frames) / SOUND_FRAME_RATE
        self._time += seconds
        question = partial(self._listener.hear_sound, frames, names)
        values = self._ask(question, seconds) if self._is_back() else None
        return np.full((len(frames), len(names)), np.nan) if values is None else values

    def read(self, time: float) -> Mapping[str, float]:
        if self._retry_at is not None:
            return {}
        self._time = time
        return self._ask(partial(self._listener.read, time)) or {}

    def close(self) -> None:
        if self._retry_at is None:
            self._ask(self._listener.close)
        self._worker.stop()

    def _is_back(self) -> bool:
        """Whether it is to hear what comes now. If it was set aside, it may be tried again."""
        if self._retry_at is not None and self._time >= self._retry_at and not self._worker.is_busy:
            self._retry_at, self._patience = None, _PATIENCE
            self._unheard = [Reset(self._time, "request", self._voice)]  # It has missed some.
        return self._retry_at is None

    def _ask(self, question: Callable[[], _Answer], fair: float = _FAIR_SECONDS) -> _Answer | None:
        messages, self._unheard = self._unheard, []
        answers: Mailbox[tuple[_Answer | ListenerError, float]] = Mailbox()
        self._worker.post(partial(self._answer, messages, question, answers))
        allowed = self._patience + fair + _FAIR_SECONDS * len(messages)
        answer: _Answer | ListenerError = ListenerError(self._listener.name, "is too slow")
        # The wait is counted in looks, so that a suspended process does not blame the listener.
        for looks in range(1, math.ceil(allowed / LOOK_SECONDS) + 1):
            if reply := answers.take(LOOK_SECONDS):
                self._patience = min(allowed - min(reply[1], looks * LOOK_SECONDS), _PATIENCE)
                answer = reply[0] if self._patience > 0 else answer
                break
        if not isinstance(answer, ListenerError):
            return answer
        self._retry_at = self._time + self._retry_after
        self._retry_after = min(2 * self._retry_after, _LONGEST_RETRY_SECONDS)
        self._report(f"{answer.fault}; it is set aside and the rest carry on")
        return None

    def _answer(
        self,
        messages: list[Heard],
        question: Callable[[], _Answer],
        to: Mailbox[tuple[_Answer | ListenerError, float]],
    ) -> None:
        """With the seconds that it took on its own thread: a slow wake-up is not its fault."""
        started = time.perf_counter()
        try:
            for message in messages:
                self._listener.hear(message)
            to.post((question(), time.perf_counter() - started))
        except ListenerError as error:
            to.post((error, 0))
