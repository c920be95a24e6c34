"""One voice's signals: the state behind a Plan."""

import math
from collections.abc import Mapping

from surprise_live.events import Sound
from surprise_live.messages import Chord, Expectation, Key, Note, Reset
from surprise_live.plugins import Clock, Heard, Listener
from surprise_live.signals.channels import Channels
from surprise_live.signals.clocks import CLOCKS, Frames
from surprise_live.signals.formula import LONGEST_HORIZON
from surprise_live.signals.functions import UNKNOWN
from surprise_live.signals.operators import Operator
from surprise_live.signals.schedule import Clocks, Schedule
from surprise_live.signals.sound import LATEST_NOTE, SoundFrames
from surprise_live.signals.tables import LARGEST


class Graph:
    """Requests sample their inputs at the ticks of their clocks, so reading changes no value.

    A tick's samples are taken only when they are needed: by a reading, which then shares the one
    pass with them, or before a message changes their inputs. A note's samples wait for its
    Expectation and for every Key of its instant, so that listeners have heard those too.
    """

    _awaits_expectation: bool  # Just after a Note or a Reset.
    _channels: Channels
    _operators: dict[str, Operator]
    _kept: dict[Clock, float]
    _ticked: dict[Clock, float]  # When each clock last did.
    _due: Clocks  # The clocks that have ticked and not yet sampled.
    _due_time: float

    def __init__(self, schedule: Schedule, listeners: Mapping[str, Listener]) -> None:
        self.listeners = listeners
        self._schedule = schedule
        self._unheard = dict.fromkeys(schedule.plan.heard, UNKNOWN)
        self._frames = None
        if "frames" in schedule.requests:
            self._frames = Frames(schedule.plan.frame_rate, LONGEST_HORIZON)
        self._sound = SoundFrames(schedule, listeners) if schedule.sound.channels else None
        self._undated: Expectation | None = None
        self._latest = -math.inf  # Of any message. One that was detected late is older.
        self._forget()

    def hear(self, message: Heard) -> None:
        if self._sound:
            self._sound.catch_up()  # So that listeners get sound and messages in their order.
        if self._frames and isinstance(message, Expectation) and not self._awaits_expectation:
            self._undated = (
                message  # The key that caused it follows, and says between which frames.
            )
            return
        continues_note = self._continues_note(message)
        deferred: Clocks = ("notes",) if continues_note else ()
        if self._due and self._due != deferred:
            self._evaluate(self._due_time, deferred, is_reading=False)
        time = _time_of(message)
        if time is not None:
            if self._frames:
                self._tick_frames(self._frames.before_message(time))
            self._latest = max(self._latest, time)

        for each in (self._undated, message) if self._undated else (message,):
            for listener in self.listeners.values():
                listener.hear(each)
            self._channels.hear(each)
        self._undated = None
        self._awaits_expectation = isinstance(message, Note | Reset)

        if continues_note:
            self._tick("notes", self._channels.onset, replaces=True)
        match message:
            case Note():
                self._tick("notes", message.time, replaces=message.replaces)
            case Key() if message.velocity:
                self._tick("keys", message.time)
                if message.surprisal is None:  # With no harmony model, no Chord will follow.
                    self._tick("chords", message.time, replaces=message.joins)
            case Chord():
                self._tick("chords", message.complete)
            case Reset():
                self._forget()
                if self._sound and message.cause == "request":  # Sound goes on between notes.
                    self._sound.forget()

    def hear_sound(self, sound: Sound) -> None:
        if not self._sound:
            return
        past = sound.time - LATEST_NOTE  # What is due before this needs frames that will now go.
        if self._due and self._due_time < past:
            self._evaluate(self._due_time, is_reading=False)
        if self._frames:
            self._tick_frames(self._frames.before_reading(past))
            self._frames.rouse(sound.time)
        self._sound.hear(sound)

    def values(self, time: float) -> dict[str, float]:
        """What the schedule names, with whatever it took to find them. NaN is unknown."""
        frames = self._frames.before_reading(time) if self._frames else None
        if self._due and (frames or time != self._due_time):
            self._evaluate(self._due_time, is_reading=False)
        if frames:
            self._tick_frames(frames)
        return self._evaluate(time, is_reading=True)

    def take_over(self, old: "Graph") -> None:
        """Carry on from a graph of another plan. A request that means the same keeps its past."""
        if old._due:
            old._evaluate(old._due_time, is_reading=False)
        self._channels, self._ticked, self._kept = old._channels, old._ticked, old._kept
        self._awaits_expectation, self._latest = old._awaits_expectation, old._latest
        if self._sound and old._sound:
            self._sound.take_over(old._sound)
        plan, old_plan = self._schedule.plan, old._schedule.plan
        if self._frames and old._frames and plan.frame_rate == old_plan.frame_rate:
            self._frames = old._frames
        for name in self._operators.keys() & old._operators.keys():
            if plan.meaning(name) == old_plan.meaning(name):
                self._operators[name] = old._operators[name]

    def _continues_note(self, message: Heard) -> bool:
        if isinstance(message, Key):
            return message.time == self._channels.onset
        has_note = not math.isnan(self._channels.onset)
        return isinstance(message, Expectation) and self._awaits_expectation and has_note

    def _tick(self, clock: Clock, time: float, *, replaces: bool = False) -> None:
        """With `replaces`, this tick's samples take the place of the last one's."""
        if clock not in self._schedule.requests:
            return
        if not replaces:
            for name in self._schedule.requests[clock]:
                self._operators[name].keep()
            self._kept[clock] = self._ticked[clock]
        self._ticked[clock] = max(time, self._kept[clock])  # A clock never runs backwards.
        self._due_time = time
        if clock not in self._due:
            self._due += (clock,)

    def _tick_frames(self, frames: range) -> None:
        if frames and self._due:
            self._evaluate(self._due_time, is_reading=False)
        for frame in frames:
            self._tick("frames", frame / self._schedule.plan.frame_rate)
            self._evaluate(self._due_time, is_reading=False)

    def _evaluate(
        self, time: float, deferred: Clocks = (), *, is_reading: bool
    ) -> dict[str, float]:
        """Take the samples that are due, on the way through the graph."""
        due, self._due = self._due, ()
        work = self._schedule.work(due, deferred, is_reading)
        values = self._channels.read(time)
        values.update(self._unheard)
        if self._sound:
            values.update(self._sound.read(time))
        for name in work.listeners:
            values.update(self.listeners[name].read(max(time, self._latest)))
        ticked = self._ticked
        # No operator is asked about a time before its last sample.
        times = {clock: max(time, ticked[clock]) for clock in self._schedule.requests}
        if self._frames and "frames" not in due:
            times["frames"] = max(self._frames.reach(time), ticked["frames"])
        for name, evaluate, clock in work.steps:
            x = evaluate(values) if evaluate else UNKNOWN
            if clock:
                operator = self._operators[name]
                if evaluate:
                    operator.sample(ticked[clock], x if -LARGEST <= x <= LARGEST else UNKNOWN)
                x = operator.value(times[clock])
            values[name] = x
        return values

    def _forget(self) -> None:
        self._channels = Channels()
        self._awaits_expectation = True
        self._due, self._due_time = (), UNKNOWN
        self._ticked = dict.fromkeys(CLOCKS, -math.inf)
        self._kept = self._ticked.copy()  # Likewise, of the ticks that cannot be replaced.
        self._operators = {}
        for clock in self._schedule.requests:
            self._operators |= self._schedule.operators(clock)


def _time_of(message: Heard) -> float | None:
    if isinstance(message, Chord):
        return message.complete
    return None if isinstance(message, Expectation) else message.time
