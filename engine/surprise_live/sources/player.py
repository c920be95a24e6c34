"""Plays a file's events into the show, in time."""

import math
import threading
import time
from collections.abc import Callable, Iterable

from surprise_live import limits
from surprise_live.errors import SurpriseError
from surprise_live.events import Event, Forget, NoteOn, Unplug
from surprise_live.live.clock import Clock

_LONGEST_LEAD_IN = 2.0
_FASTEST = 2 / limits.NOTES_PER_SECOND  # Seconds a note, at any speed: outputs can keep up.
_BURST = 100


class Player:
    """One file at a time, on a thread of its own."""

    def __init__(self, clock: Clock, submit: Callable[[Event], None]) -> None:
        self.error: SurpriseError | None = None  # Why the last file stopped early.
        self._clock, self._submit = clock, submit
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()
        self._changing = threading.RLock()

    @property
    def is_playing(self) -> bool:
        with self._changing:
            return self._thread is not None and self._thread.is_alive()

    def play(self, events: Iterable[Event]) -> None:
        with self._changing:
            self.stop()
            self._stop.clear()
            self._thread = threading.Thread(target=self._run, args=[events], daemon=True)
            self._thread.start()

    def stop(self) -> None:
        with self._changing:
            self._stop.set()
            if self._thread:
                self._thread.join()

    def _run(self, events: Iterable[Event]) -> None:
        clock = self._clock
        offset, last, ports = clock.now(), 0.0, set[str]()
        allowed = 0.0
        try:
            for count, event in enumerate(events):
                event.time += offset
                clock.horizon = event.time
                if count == 0 and clock.is_running:
                    self._submit(Forget(offset))  # What came before is not part of this piece.
                if not ports:  # Nothing has sounded yet: cut a long lead-in short.
                    clock.start(max(clock.now(), event.time - _LONGEST_LEAD_IN))
                wait = clock.seconds_until(event.time)
                if isinstance(event, NoteOn):
                    ports.add(event.port)
                    now = time.perf_counter()
                    allowed = max(allowed, now - _BURST * _FASTEST) + _FASTEST
                    wait = max(wait, allowed - now)
                if self._stop.wait(min(wait, threading.TIMEOUT_MAX)):
                    last = clock.now()
                    break
                self._submit(event)
                last = event.time
        except SurpriseError as error:
            self.error = error
        finally:
            for port in ports:
                self._submit(Unplug(last, port))
            clock.start(max(last, offset))
            clock.horizon = math.inf
