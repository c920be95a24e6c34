"""Events in, messages out, for any number of voices. Shows, replays and `analyze` all drive it."""

from collections import Counter
from collections.abc import Iterator

from surprise_live.events import SWITCH_ON, Control, Event, Forget, NoteOff, NoteOn, Program, Tempo
from surprise_live.messages import Message
from surprise_live.plugins import Predictor
from surprise_live.scoring import Scoring
from surprise_live.scoring.engine import Engine
from surprise_live.scoring.voice import Voice


class Ensemble:
    """Like the Engine, it does no I/O and reads no clock. Event times must not decrease.

    A note goes to the first voice whose rule it fits, or else to the unnamed voice.
    """

    def __init__(self, scoring: Scoring, predictor: Predictor) -> None:
        self.ignored: Counter[str] = Counter()
        self.voices = {
            name: Voice(
                Engine(predictor, silence=scoring.silence, all_notes=scoring.all_notes, voice=name)
            )
            for name in (None, *(rule.name for rule in scoring.voice))
        }
        self._scoring = scoring
        self._reset_held = False

    def handle(self, event: Event) -> Iterator[Message]:
        """What follows from one event. The work is done as the result is read: read it all."""
        if isinstance(event, NoteOn):
            return self._press(event)
        if isinstance(event, NoteOff):
            return self._voice_of(event).release(event)
        if isinstance(event, Control):
            return self._control(event)
        if isinstance(event, Forget):
            return self._reset(event.time, event.voice)
        if isinstance(event, Tempo):
            for voice in self.voices.values():
                voice.engine.set_beat(event.beat)
            return iter(())
        if isinstance(event, Program):
            return iter(())
        return (m for voice in self.voices.values() for m in voice.unplug(event.port, event.time))

    def wait(self, time: float) -> Iterator[Message]:
        """Announce any reset by silence now. It changes no note's values."""
        for voice in self.voices.values():
            yield from voice.wait(time)

    def prepare(self) -> None:
        for voice in self.voices.values():
            voice.engine.prepare()

    def _press(self, key: NoteOn) -> Iterator[Message]:
        scoring, voice = self._scoring, self._voice_of(key)
        if key.is_drum and not scoring.keep_drums:
            self.ignored["drums"] += 1
        elif not scoring.has_channel(key.channel):
            self.ignored["channel filter"] += 1
        elif not scoring.has_key(key.pitch):
            self.ignored["key filter"] += 1
        elif not scoring.all_notes and voice.is_echo(key):
            self.ignored["echo or doubled note"] += 1
        else:
            return voice.press(key)
        return iter(())

    def _control(self, control: Control) -> Iterator[Message]:
        if control.controller == self._scoring.reset_controller:
            # A fader or a half pedal sends many values past the middle: only the first counts.
            was_held, self._reset_held = self._reset_held, control.value >= SWITCH_ON
            if self._reset_held and (not was_held or control.value == 127):
                yield from self._reset(control.time, None)
        elif self._scoring.has_channel(control.channel):
            # A split keyboard has one pedal for all of its voices.
            rules = [r for r in self._scoring.voice if r.hears(control.port, control.channel)]
            names: list[str | None] = [rule.name for rule in rules]
            if not any(rule.keys == (0, 127) for rule in rules):
                names.append(None)
            for name in names:
                yield from self.voices[name].control(control)

    def _reset(self, time: float, only: str | None) -> Iterator[Message]:
        if only not in self.voices:
            self.ignored["reset of an unknown voice"] += 1
        for name, voice in self.voices.items():
            if only in (None, name):
                yield from voice.reset(time)

    def _voice_of(self, key: NoteOn | NoteOff) -> Voice:
        for rule in self._scoring.voice:
            if rule.has_key(key.pitch) and rule.hears(key.port, key.channel):
                return self.voices[rule.name]
        return self.voices[None]
