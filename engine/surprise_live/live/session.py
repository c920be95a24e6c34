"""The heart of a show: events from any thread go through the Ensemble and out to the Hub."""

import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from surprise_live import limits
from surprise_live.access import Network, is_loopback
from surprise_live.ensemble import Ensemble
from surprise_live.errors import SurpriseError, reason
from surprise_live.events import SOUND_INPUT_PORT, Change, Control, Event, NoteOn, Program, Sound
from surprise_live.live.clock import Clock
from surprise_live.live.hub import Hub, Outlet, Step
from surprise_live.live.meter import Meter
from surprise_live.live.notices import Notices
from surprise_live.live.player import Playback, Player
from surprise_live.live.sections import Presets
from surprise_live.live.settings import Keys, Layers, no_such_preset
from surprise_live.mailbox import Mailbox, Worker
from surprise_live.messages import Hello, Key, Message, Pedal, Pulse, SignalInfo, Status
from surprise_live.model.loading import DEFAULT_MODEL
from surprise_live.plugins.editing import Editing
from surprise_live.scoring import DEFAULT_HARMONY, NO_HARMONY, Scoring
from surprise_live.scoring.echoes import Echoes
from surprise_live.scoring.engine import Engine
from surprise_live.scoring.models import Models, load_models
from surprise_live.settings import Settings

_IDLE_SECONDS = 0.25  # How often a silence is looked for.
_PULSE_SECONDS = 1.0
# A source that scores for itself may have more keys of a chord in hand, behind a slow model.
_BURST_SECONDS = 0.002
_LONGEST_BURST = 32  # Events. A flood must not keep the other outputs waiting.

Wish = Callable[[Layers], Layers]


class Session:
    """The Host that plugins see. One lock guards scoring and publishing.

    Its own thread scores what is handed over, and sends a chord or a doubtful note when it is due.
    """

    def __init__(self, settings: Settings, *, speed: float = 1) -> None:
        self.settings = settings
        self.ignored: Counter[str] = Counter()
        self.dropped: Counter[str] = Counter()
        self.clients = 0
        self.page: str | None = None
        self.editing: Editing | None = None
        self.token = settings[Network].token
        if self.token is None and not is_loopback(settings[Network].host):
            self.token = secrets.token_urlsafe(12)
        self.notices = Notices()
        self.announce, self.report = self.notices.announce, self.notices.report
        self.retract = self.notices.retract
        self.clock = Clock(speed)
        self.now, self.time_at = self.clock.now, self.clock.time_at
        self.wishes: Mailbox[Wish] = Mailbox()  # For the Show, which changes settings.
        self.is_over = False
        self.player = Player(self.clock, self._play, self.wishes.wake)
        self.recorder: Worker[Event] | None = None
        self.follow_recording: Callable[[Keys], None] = lambda change: None
        self.hear_sound: Callable[[Sound], None] = lambda sound: None
        self.hub = Hub()

        self._lock = threading.Lock()
        self._is_open = False
        self._settled = 0.0  # No event will count as having arrived before this.
        self._alarm = 0.0  # When the Session's thread will next wake by itself.
        self._scored = self._pulsed = 0.0  # By the real clock.
        self._unrecorded: list[Event] = []  # Answered, and not yet caught up with.
        self._echoes, self._echo_lock = Echoes(), threading.Lock()
        self._meter = Meter()
        self._arrived: Counter[str] = Counter()
        self._allowances: dict[str, float] = {}
        self._latency: float | None = None
        self._signals: dict[str, SignalInfo] = {}
        self._scoring, self.models = settings[Scoring], load_models(settings[Scoring])
        self._ensemble = self._new_ensemble(self._scoring)
        self._inbox: Worker[tuple[Event, float]] = Worker(
            "the model", self.report, lambda item: self._hear(*item), self._keep_time
        )

    def seconds_until(self, moment: float) -> float:
        return (moment - self.now()) / self.clock.speed

    def submit(self, event: Event) -> None:
        self._obey(event)
        self._inbox.post((event, time.perf_counter()))

    def score(self, event: Event) -> None:
        self._obey(event)
        self._play(event)

    def answer(self, event: Event) -> None:
        self._obey(event)
        self._hear(event, time.perf_counter())

    def catch_up(self) -> None:
        with self._lock:
            self._catch_up()
        if self._ensemble.due < self._alarm:
            self._alarm = 0.0
            self._inbox.wake()

    def play(
        self, events: Iterable[Event], name: str = "a file", warnings: Collection[str] = ()
    ) -> Playback:
        return self.player.play(events, self._scoring, name, warnings)

    def stop_playing(self) -> None:
        self.player.stop()

    def turn(self, key: str, value: float) -> None:
        parameter = self.settings.parameters().get(key)
        if parameter is None or parameter.refusal:
            raise SurpriseError(parameter.refusal if parameter else f"{key} cannot be turned")
        value = min(max(value, parameter.low), parameter.high)
        self.wishes.post(lambda layers: layers.turning(key, value))

    def choose_preset(self, choice: str | int | None) -> None:
        presets = self.settings[Presets]
        name = presets.programs().get(choice, choice) if isinstance(choice, int) else choice
        if name and name not in presets.preset:
            raise no_such_preset(name, presets.preset)
        self.wishes.post(lambda layers: layers.with_preset(str(name) if name else None))

    def expect_echo(self, message: Key | Pedal, channel: int, *, is_own: bool = False) -> None:
        sent = replace(message, time=self.now())
        with self._echo_lock:
            self._echoes.expect(sent, channel, is_own=is_own, speed=self.clock.speed)

    def is_echo(self, event: Event) -> bool:
        is_player = isinstance(event, NoteOn) and any(
            rule.port and rule.hears(event.port, event.channel) for rule in self._scoring.voice
        )
        with self._echo_lock:
            echo = self._echoes.recognise(event, is_player=is_player)
        if echo and isinstance(event, NoteOn):
            self.ignored[echo] += 1
        return echo is not None

    def fork(self, voice: str | None) -> Engine:
        with self._lock:
            self._catch_up()
            voices = self._ensemble.voices
            return voices.get(voice, voices[None]).engine.fork()

    def publish(self, messages: Sequence[Message]) -> None:
        with self._lock:
            if self._is_open:
                self.hub.publish(messages)

    def end(self) -> None:
        self.is_over = True
        self.wishes.wake()

    def switch(
        self,
        models: Models,
        signals: dict[str, SignalInfo],
        outlets: Sequence[Outlet],
        steps: Iterable[tuple[Outlet, Step]],
        state: Sequence[Message],
    ) -> None:
        """Put `settings` in force between two events. New outlets are greeted; all get `state`."""
        with self._lock:
            self._catch_up()
            greeted, old_hello = self.hub.outlets, self._hello()
            self._rescore(models)
            self._signals, self._is_open = signals, True
            self.hub.connect(outlets)
            for outlet, step in steps:
                outlet.run(step)
            is_news = self._hello() != old_hello
            self._greet([each for each in self.hub.outlets if is_news or each not in greeted])
            self.hub.publish(state)
        self._inbox.wake()

    def settle(self) -> float | None:
        """The time now, if every event that came before has been published."""
        with self._lock:
            if self._inbox.backlog or self._inbox.is_busy or self.hub.held:
                return None
            return max(self.now(), self._settled)

    def drain(self) -> None:
        """Score what has arrived, and send whatever was waiting."""
        self.player.stop()
        self._inbox.close()
        with self._lock:
            self._send(self._ensemble.finish)
            self._catch_up()

    def close(self) -> None:
        with self._lock:
            self._catch_up()
            self._is_open = False
            self.hub.connect(())

    def check(self) -> None:
        """Report whatever lags, and a sound input's level. Call it at each look."""
        for part in self._parts():
            part.check()
        for problem, is_present in self._meter.troubles(self.now()).items():
            (self.report if is_present else self.retract)(problem)

    def status(self) -> Status:
        # dict() copies in one step, so other threads can go on counting.
        return Status(
            clients=self.clients,
            arrived=dict(self._arrived),
            ignored=dict(self.ignored) | dict(self._ensemble.ignored),
            dropped=dict(self.dropped) | {p.name: p.dropped for p in self._parts() if p.dropped},
            latency=self._latency,
            problems=self.notices.latest_problems,
            playing=self.player.playing,
            warnings=self.player.warnings,
        )

    def _parts(self) -> list[Outlet | Worker[Any]]:
        return [self._inbox, *self.hub.outlets, *filter(None, [self.recorder])]

    def _play(self, event: Event) -> None:
        """Score on the calling thread."""
        if isinstance(event, Change):
            self.follow_recording(event.settings)
            return
        self._hear(event, time.perf_counter())
        self.catch_up()

    def _hear(self, event: Event, handed_over: float) -> None:
        """Only what cannot wait for the rest of a chord. `_catch_up` follows."""
        is_from_input = isinstance(event, NoteOn | Sound) and event.port == SOUND_INPUT_PORT
        if is_from_input and self.player.is_playing_sound:
            return  # It would hear that file again, from the loudspeakers.
        if isinstance(event, Sound):
            self._hear_sound(event)
            return
        with self._lock:
            if not self._is_open or (isinstance(event, NoteOn) and not self._admit(event)):
                return
            self._settled = max(event.arrival, self._settled)
            if self._settled > event.arrival:  # Another event, or the end of a chord, came first.
                event.arrived = self._settled
            self._send(lambda: self._ensemble.handle(event))
            if isinstance(event, NoteOn):
                self._latency = time.perf_counter() - handed_over
            self._unrecorded.append(event)
            self._scored = time.perf_counter()
            if len(self._unrecorded) >= _LONGEST_BURST:
                self._catch_up()

    def _catch_up(self) -> None:
        events, self._unrecorded = self._unrecorded, []
        if events:
            self._send(lambda: self._ensemble.prepare())
        self.hub.release()
        if self.recorder:
            for event in events:
                self.recorder.post(event)

    def _hear_sound(self, sound: Sound) -> None:
        self.hear_sound(sound)
        if level := self._meter.hear(sound, self._scoring.voice_of_sound(sound.port)):
            with self._lock:
                self.hub.flash(level)

    def _keep_time(self) -> float:
        """Let time pass. Returns the seconds until there may be more to send."""
        with self._lock:
            real = time.perf_counter()
            if self._is_open and real - self._scored >= _BURST_SECONDS:
                now = max(self.now(), self._settled)
                is_due = self._ensemble.due <= now
                if self._send(lambda: self._ensemble.wait(now)) or is_due:
                    self._settled = now
                if real - self._pulsed >= _PULSE_SECONDS:
                    self._pulsed = real
                    self.hub.flash(Pulse(now))
            self._catch_up()
            seconds = min(
                max(self.seconds_until(self._ensemble.due), _BURST_SECONDS), _IDLE_SECONDS
            )
            self._alarm = self.now() + seconds * self.clock.speed
            return seconds

    def _send(self, work: Callable[[], list[Message] | None]) -> list[Message]:
        """Do some of the Ensemble's work. If a model fails, the bundled ones take over."""
        try:
            messages = work() or []
        except Exception as error:  # A plugin can raise anything.
            self._fall_back(error)
            messages = work() or []
        self.hub.hold(messages)
        return messages

    def _fall_back(self, error: Exception) -> None:
        names = " or ".join(filter(None, [self.models.name, self.models.harmony_name]))
        self.report(f"the model {names} failed: {reason(error)}; playing the bundled ones")
        held = self._ensemble.abandon(self._settled)
        harmony = DEFAULT_HARMONY if self.models.harmony else NO_HARMONY
        bundled = replace(self._scoring, model=DEFAULT_MODEL, harmony=harmony)
        self.models = load_models(bundled)
        self._ensemble = self._new_ensemble(bundled)
        self.hub.hold(held)
        self._greet(self.hub.outlets)

    def _new_ensemble(self, scoring: Scoring) -> Ensemble:
        hub = self.hub
        return Ensemble(scoring, self.models.predictor, at_once=hub.send, early=hub.send_early)

    def _rescore(self, models: Models) -> None:
        old, self._scoring = self._scoring, self.settings[Scoring]
        if self._scoring == old and models == self.models:
            return
        self.models, self._settled = models, max(self.now(), self._settled)
        self._send(
            lambda: self._ensemble.change(self._settled, self._scoring, self.models.predictor)
        )
        if self.recorder:
            before, after = old.portable(), self._scoring.portable()
            changed = {key: value for key, value in after.items() if value != before[key]}
            self.recorder.post(Change(self._settled, changed))

    def _obey(self, event: Event) -> None:
        """A player's Program Change chooses a preset, and a knob may turn a parameter."""
        if isinstance(event, Program) and (name := self.settings[Presets].chosen_by(event)):
            self.wishes.post(lambda layers: layers.with_preset(name))
        elif isinstance(event, Control):
            for key, (low, high, controller, refusal) in self.settings.parameters().items():
                if controller == event.controller and not refusal:
                    self.turn(key, round(low + (high - low) * event.value / 127, 2))

    def _admit(self, key: NoteOn) -> bool:
        """Each input may run a second ahead of the note rate, so a flood cannot starve the rest."""
        source = key.port.partition("#")[0]  # Clients come and go, and count as one input.
        now = time.perf_counter()
        allowance = max(self._allowances.get(source, 0), now) + 1 / limits.NOTES_PER_SECOND
        if allowance > now + 1:
            self.ignored["over the note rate"] += 1
            self.report(
                f"{source} is sending over {limits.NOTES_PER_SECOND:,} notes a second, "
                "and the excess is ignored; look for a MIDI loop"
            )
            return False
        self._allowances[source] = allowance
        self._arrived[source] += 1
        return True

    def _hello(self) -> Hello:
        return self.models.hello([rule.name for rule in self._scoring.voice], self._signals)

    def _greet(self, outlets: Sequence[Outlet]) -> None:
        expectations = [voice.expectation for voice in self._ensemble.voices.values()]
        self.hub.publish([replace(self._hello(), time=self._settled), *expectations], outlets)
