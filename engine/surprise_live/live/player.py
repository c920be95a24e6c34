"""Plays a file's events into the show, in time."""

import math
import threading
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import tee

from surprise_live import limits
from surprise_live.errors import SurpriseError
from surprise_live.events import SOUND_RATE, Change, Control, Event, Forget, NoteOn, Sound, Unplug
from surprise_live.live.clock import Clock
from surprise_live.plugins import Health, Source
from surprise_live.scoring import Scoring

_LONGEST_LEAD_IN = 2.0
_FASTEST = 2 / limits.NOTES_PER_SECOND  # Seconds a note, at any speed: outputs can keep up.
_BURST = 100
_FASTEST_SOUND = 10  # Times real time, likewise.


@dataclass
class Playback(Source):
    """One file, once through, on a thread of its own. While it plays, the clock is the file's."""

    name: str
    events: Iterable[Event]
    scoring: Scoring
    clock: Clock
    score: Callable[[Event], None]
    when_over: Callable[[], None] = lambda: None
    damage: Collection[str] = ()  # It may grow as the events are read.

    is_over: bool = False
    was_stopped: bool = False
    is_sound: bool = False
    silence: str | None = None  # Why it plays nothing.
    error: SurpriseError | None = None  # Why it ended early.
    _stop: threading.Event = field(default_factory=threading.Event)
    _thread: threading.Thread | None = None

    @property
    def warnings(self) -> list[str]:
        causes = [*sorted(self.damage), self.silence, self.error]
        return [f"{self.name}: {cause}" for cause in causes if cause]

    def open(self) -> None:
        self._thread = threading.Thread(target=self._run, name="the file", daemon=True)
        self._thread.start()

    def health(self) -> Health:
        return Health([] if self.is_over else [self.name])

    def close(self) -> None:
        self.was_stopped |= not self.is_over
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _run(self) -> None:
        try:
            ahead, events = tee(self.events)
            self.silence = _why_silent(ahead, self.scoring)
            del ahead
            if not self.silence:
                self._play(events)
        except SurpriseError as error:
            self.error = error
        finally:
            if not self.clock.is_running:
                self.clock.start()
            self.is_over = True
            self.when_over()

    def _play(self, events: Iterable[Event]) -> None:
        clock = self.clock
        offset = last = clock.now()
        ports, allowed = set[str](), 0.0
        try:
            for count, event in enumerate(events):
                event.time += offset
                if event.arrived is not None:
                    event.arrived += offset
                clock.horizon = arrival = event.arrival
                if count == 0 and clock.is_running:
                    self.score(Forget(offset))  # What came before is not part of this piece.
                if isinstance(event, Control):
                    ports.add(event.port)
                if not allowed:  # Nothing has sounded yet: cut a long lead-in short.
                    clock.start(max(clock.now(), arrival - _LONGEST_LEAD_IN))
                wait = clock.seconds_until(arrival)
                if isinstance(event, NoteOn | Sound):
                    ports.add(event.port)
                    self.is_sound |= isinstance(event, Sound)
                    now = time.perf_counter()
                    allowed = max(allowed, now - _BURST * _FASTEST) + _least_seconds(event)
                    wait = max(wait, allowed - now)
                if self._stop.wait(min(wait, threading.TIMEOUT_MAX)):
                    last = clock.now()
                    break
                self.score(event)
                last = arrival
        finally:
            for port in ports:
                self.score(Unplug(last, port))
            clock.start(last)
            clock.horizon = math.inf


class Player:
    """One Playback at a time, from any thread."""

    def __init__(
        self, clock: Clock, score: Callable[[Event], None], when_changed: Callable[[], None]
    ) -> None:
        self._clock, self._score, self._when_changed = clock, score, when_changed
        self._latest: Playback | None = None
        self._changing = threading.RLock()

    @property
    def playing(self) -> str | None:
        return next(iter(self._latest.health().connected), None) if self._latest else None

    @property
    def warnings(self) -> list[str]:
        return self._latest.warnings if self._latest else []

    @property
    def is_playing_sound(self) -> bool:
        return bool((latest := self._latest) and latest.is_sound and not latest.is_over)

    def play(
        self, events: Iterable[Event], scoring: Scoring, name: str, damage: Collection[str] = ()
    ) -> Playback:
        with self._changing:
            self.stop()
            self._latest = playback = Playback(
                name, events, scoring, self._clock, self._score, self._when_changed, damage
            )
            playback.open()
        self._when_changed()
        return playback

    def stop(self) -> None:
        with self._changing:
            if self._latest:
                self._latest.close()
            self._latest = None


def _least_seconds(event: NoteOn | Sound) -> float:
    return (
        len(event.samples) / SOUND_RATE / _FASTEST_SOUND if isinstance(event, Sound) else _FASTEST
    )


def _why_silent(events: Iterable[Event], scoring: Scoring) -> str | None:
    causes = set[str]()
    for event in events:
        if isinstance(event, NoteOn) and (cause := scoring.passes_over(event)):
            causes.add(cause)
        elif isinstance(event, NoteOn | Change | Sound):
            return None
    if causes == {"drums"}:
        return "it has only drums; --keep-drums hears them as pitches"
    return "the channel and key filters leave none of its notes" if causes else "it has no notes"
