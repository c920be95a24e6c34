"""The heart of a show: events from any thread go through the Ensemble and out to the Hub."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

from surprise_live import limits
from surprise_live.ensemble import Ensemble
from surprise_live.errors import SurpriseError, reason
from surprise_live.events import Event, NoteOn
from surprise_live.live.clock import Clock
from surprise_live.live.hub import Hub
from surprise_live.live.settings import Settings
from surprise_live.live.worker import Worker
from surprise_live.messages import PROTOCOL_VERSION, Hello, Message, Status
from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.scoring.engine import Engine
from surprise_live.sources.player import Player

_PROBLEMS_SHOWN = 8
_PROBLEMS_REMEMBERED = 1000


class Session:
    """The Host that plugins see.

    A note is scored on the thread that brought it, under one lock. Handing it to an engine thread
    would cost a wake-up, which takes longer than the model does.
    """

    def __init__(self, settings: Settings, *, speed: float = 1) -> None:
        self.settings = settings
        self.ignored: Counter[str] = Counter()
        self.dropped: Counter[str] = Counter()
        self.clients = 0
        self.passed_on: dict[int, float] = {}
        self.notices: deque[str] = deque(maxlen=_PROBLEMS_REMEMBERED)  # For the user to read.
        self.clock = Clock(speed)
        self.now = self.clock.now
        self.player = Player(self.clock, self.submit)
        self.play = self.player.play
        self.hub = Hub(self.report)
        self.recorder: Worker[Event] | None = None
        self.steer_duet: Callable[[float], None] | None = None

        self._lock = threading.Lock()
        self._is_open = False
        self._time = 0.0
        self._arrived: Counter[str] = Counter()
        self._allowances: dict[str, float] = {}
        self._latency: float | None = None
        self._problems: dict[str, None] = {}
        self._load(settings.model)

    def open(self) -> None:
        """Greet the outputs, and start taking events."""
        with self._lock:
            self._greet()
            self._is_open = True

    def close(self) -> None:
        self.player.stop()
        with self._lock:
            self._is_open = False
        self.hub.close()

    def submit(self, event: Event) -> None:
        arrival = time.perf_counter()
        with self._lock:
            if not self._is_open or (isinstance(event, NoteOn) and not self._admit(event, arrival)):
                return
            # Two threads can stamp their events in one order and get here in the other.
            event.time = self._time = max(event.time, self._time)
            try:
                self.hub.publish(self._ensemble.handle(event))
                if isinstance(event, NoteOn):
                    self._latency = time.perf_counter() - arrival
                self._ensemble.prepare()
            except Exception as error:  # A predictor plugin can raise anything.
                self._recover(event, error)
            if self.recorder:
                self.recorder.offer((event,))

    def publish(self, messages: Iterable[Message]) -> None:
        with self._lock:
            if self._is_open:
                self.hub.publish(messages)

    def tick(self) -> None:
        """Let time pass, so that a silence is noticed while it lasts."""
        with self._lock:
            self._time = max(self.now(), self._time)
            self.hub.publish(self._ensemble.wait(self._time))

    def seal(self) -> float:
        """The time now. Every earlier event has been published, and no later one can be earlier."""
        with self._lock:
            self._time = max(self.now(), self._time)
            return self._time

    def fork(self, voice: str | None) -> Engine:
        """A copy of one voice's Engine, as of the last event that was published."""
        with self._lock:
            return self._ensemble.voices[voice].engine.fork()

    def steer(self, bits: float) -> None:
        if self.steer_duet is None:
            raise SurpriseError("there is no duet to steer; start the show with --duet")
        self.steer_duet(bits)

    def status(self, inputs: list[str], waiting: list[str]) -> Status:
        # dict() copies in one step, so other threads can go on counting.
        return Status(
            inputs=inputs,
            waiting=waiting,
            clients=self.clients,
            arrived=dict(self._arrived),
            ignored=dict(self.ignored) | dict(self._ensemble.ignored),
            dropped=dict(self.dropped) | self.hub.check(),
            latency=self._latency,
            problems=list(self._problems)[-_PROBLEMS_SHOWN:],
        )

    def announce(self, text: str) -> None:
        self.notices.append(text)

    def report(self, problem: str) -> None:
        if problem not in self._problems and len(self._problems) < _PROBLEMS_REMEMBERED:
            self._problems[problem] = None
            self.announce(problem)

    def _admit(self, key: NoteOn, arrival: float) -> bool:
        """Each input may run a second ahead of the note rate, so a flood cannot starve the rest."""
        source = key.port.partition("#")[0]  # Clients come and go, and count as one input.
        allowance = max(self._allowances.get(source, 0), arrival) + 1 / limits.NOTES_PER_SECOND
        if allowance > arrival + 1:
            self.ignored["over the note rate"] += 1
            self.report(
                f"{source} is sending over {limits.NOTES_PER_SECOND:,} notes a second, "
                "and the excess is ignored; look for a MIDI loop"
            )
            return False
        self._allowances[source] = allowance
        self._arrived[source] += 1
        return True

    def _load(self, model: str) -> None:
        predictor = load_predictor(model)
        self._ensemble = Ensemble(self.settings, predictor)
        self.hello = Hello(
            protocol=PROTOCOL_VERSION,
            version=version("surprise-live"),
            model=Path(model).name,
            model_hash=predictor.digest,
            voices=[rule.name for rule in self.settings.voice],
        )

    def _greet(self) -> None:
        expectations = [voice.expectation for voice in self._ensemble.voices.values()]
        self.hub.publish([self.hello, *expectations])

    def _recover(self, event: Event, error: Exception) -> None:
        """The show goes on, with the bundled model. A new `hello` says so."""
        self.report(f"model {self.hello.model} failed: {reason(error)}; playing the bundled model")
        self._load(DEFAULT_MODEL)
        self._greet()
        self.hub.publish(self._ensemble.handle(event))
