"""Events in, messages out, for any number of voices. Shows, replays and `analyze` all drive it."""

import copy
import math
from collections import Counter
from collections.abc import Callable
from typing import Self

from surprise_live.events import SWITCH_ON, Control, Event, Forget, NoteOff, NoteOn, Tempo, Unplug
from surprise_live.messages import Key, Message
from surprise_live.plugins import Predictor
from surprise_live.scoring import Scoring
from surprise_live.scoring.engine import Engine
from surprise_live.scoring.models import harmony_model
from surprise_live.scoring.voice import Voice


class Ensemble:
    """Like the Engine, it does no I/O and reads no clock. Give it events in order of arrival.

    A note goes to the first voice whose rule it fits, or else to the unnamed voice. Each method
    returns the messages that follow from it. `at_once` is given each of them earlier, before the
    next is worked out. `early` is as for a Voice.
    """

    def __init__(
        self,
        scoring: Scoring,
        predictor: Predictor,
        *,
        at_once: Callable[[Message], None] | None = None,
        early: Callable[[Key], None] | None = None,
    ) -> None:
        self.keys = 0  # How many have been heard going down.
        self.ignored: Counter[str] = Counter()
        self._scoring, self._predictor, self._at_once = scoring, predictor, at_once
        self._early, self._harmony = early, harmony_model(scoring.harmony)
        self._messages: list[Message] = []
        self._reset_held = False
        self.voices = {name: self._new_voice(name) for name in scoring.voice_names()}

    @property
    def due(self) -> float:
        """When to `wait`, if no event comes first: a chord or a doubt will be over."""
        return min([voice.due for voice in self.voices.values()])

    def handle(self, event: Event) -> list[Message]:
        arrival = event.arrival
        for voice in self.voices.values():
            voice.wait(arrival)
        if type(event) is NoteOn and event.velocity:
            self._press(event)
        elif type(event) is NoteOff or type(event) is NoteOn:  # Velocity 0 is a release.
            for voice in self.voices.values():  # The rules may have changed since it went down.
                voice.release(event)
        elif isinstance(event, Control):
            self._control(event)
        elif isinstance(event, Unplug):
            for voice in self.voices.values():
                voice.let_go(event.time, event.port)
        elif isinstance(event, Forget):
            self._reset(event.time, event.voice)
        elif isinstance(event, Tempo):
            for voice in self.voices.values():
                voice.engine.set_beat(event.beat)
        return self._collect()

    def wait(self, time: float) -> list[Message]:
        """No event arrived before `time`. It changes no value, but says sooner what is known."""
        for voice in self.voices.values():
            voice.wait(time)
            voice.notice_silence(time)
        return self._collect()

    def finish(self) -> list[Message]:
        """The piece is over: send whatever was waiting."""
        return self.end_chords(math.inf)

    def end_chords(self, time: float) -> list[Message]:
        for voice in self.voices.values():
            voice.end_chord(time)
        return self._collect()

    def voice_of_sound(self, port: str) -> str | None:
        return self._scoring.voice_of_sound(port)

    def prepare(self) -> None:
        for voice in self.voices.values():
            voice.engine.prepare()

    def change(self, time: float, scoring: Scoring, predictor: Predictor) -> list[Message]:
        """Carry on under other settings. A voice that keeps its name and model keeps its memory."""
        harmony = harmony_model(scoring.harmony)
        for name, voice in self.voices.items():
            voice.end_chord(time)
            if name not in scoring.voice_names():
                voice.let_go(time)
                continue
            voice.engine.silence, voice.engine.all_notes = scoring.silence, scoring.all_notes
            if predictor is not self._predictor:
                voice.engine.change_model(predictor)
                voice.send_expectation()
            if harmony is not self._harmony:
                voice.engine.change_harmony(harmony)
        self._scoring, self._predictor, self._harmony = scoring, predictor, harmony
        self.voices = {
            name: self.voices.get(name) or self._new_voice(name) for name in scoring.voice_names()
        }
        return self._collect()

    def abandon(self, time: float) -> list[Message]:
        """A model has failed: release every key and pedal, without its help."""
        for voice in self.voices.values():
            voice.abandon(time)
        return self._collect()

    def afresh(self, at_once: Callable[[Message], None] | None = None) -> Self:
        """A new Ensemble like this unplayed one, at a fraction of the cost."""
        twin = copy.copy(self)
        twin.ignored, twin._messages, twin._at_once = Counter(), [], at_once or self._at_once
        twin.voices = {name: Voice(v.engine.fork(), twin._send) for name, v in self.voices.items()}
        return twin

    def _press(self, key: NoteOn) -> None:
        scoring, voice = self._scoring, self._voice_of(key)
        if cause := scoring.passes_over(key):
            self.ignored[cause] += 1
        elif not scoring.all_notes and voice.is_double(key):
            self.ignored["echo or doubled note"] += 1
        else:
            self.keys += 1
            voice.press(key)

    def _control(self, control: Control) -> None:
        if control.controller == self._scoring.reset_controller:
            # A fader or a half pedal sends many values past the middle: only the first counts.
            was_held, self._reset_held = self._reset_held, control.value >= SWITCH_ON
            if self._reset_held and (not was_held or control.value == 127):
                self._reset(control.time, None)
            return
        # A split keyboard has one pedal for all of its voices.
        rules = [r for r in self._scoring.voice if r.hears(control.port, control.channel)]
        names: list[str | None] = [rule.name for rule in rules]
        if not any(rule.keys == (0, 127) for rule in rules):
            names.append(None)
        is_heard = self._scoring.has_channel(control.channel)
        for name, voice in self.voices.items():
            # Letting go reaches every voice, since the rules may have changed meanwhile.
            if control.value < SWITCH_ON or (is_heard and name in names):
                voice.control(control)

    def _reset(self, time: float, only: str | None) -> None:
        if only not in self.voices:
            self.ignored["reset of an unknown voice"] += 1
        for name, voice in self.voices.items():
            if only in (None, name):
                voice.reset(time)

    def _voice_of(self, key: NoteOn) -> Voice:
        for rule in self._scoring.voice:
            if rule.has_key(key.pitch) and rule.hears(key.port, key.channel):
                return self.voices[rule.name]
        return self.voices[None]

    def _new_voice(self, name: str | None) -> Voice:
        silence, all_notes = self._scoring.silence, self._scoring.all_notes
        engine = Engine(
            self._predictor, harmony=self._harmony, silence=silence, all_notes=all_notes, voice=name
        )
        return Voice(engine, self._send, self._early)

    def _send(self, message: Message) -> None:
        if self._at_once:
            self._at_once(message)
        self._messages.append(message)

    def _collect(self) -> list[Message]:
        messages, self._messages = self._messages, []
        return messages
