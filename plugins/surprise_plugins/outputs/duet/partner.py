"""When the duet plays, and what. Like the Engine, it does no I/O and reads no clock."""

import math
from collections.abc import Callable, Iterator
from itertools import zip_longest

from surprise_live import Engine
from surprise_live.events import DUET_VOICE, NoteOn
from surprise_live.generation import Cue, Generator, Proposal
from surprise_live.messages import Key, Message, Reset
from surprise_live.toolkit.music import Hands, Stroke

NEVER = math.inf

_PAUSE_IN_GAPS = 1.5
_SHORTEST_PAUSE, _USUAL_PAUSE, _LONGEST_PAUSE = 0.5, 1.0, 2.0  # Seconds.
_FEWEST_NOTES, _USUAL_NOTES, _MOST_NOTES = 4, 8, 32
_FORETHOUGHT = 0.1  # Seconds before its entry at which an answer is begun, so that it is ready.
_GLANCE = 0.015  # The same, for choosing its first note over a chord that may yet change.
_LAID_BACK = 0.04  # Seconds behind a comping hand's beat, so that it hears a chord on that beat.
_STUMBLE = 0.03  # Seconds. After a note any later than this, the rest move too, and do not rush.


class Partner:
    """Listens until the melody has paused, then plays, over any comping, until the melody is back.

    Give it each message to `hear`. When the time is `due`, have it `play`, send those keys, and
    then let it `think`. `fork` copies a voice's Engine. With no `generator`, it only listens.
    """

    def __init__(
        self,
        generator: Generator | None,
        fork: Callable[[str | None], Engine],
        *,
        surprise: float,
        alone: bool = False,
        pause: float | None = None,
    ) -> None:
        self.surprise = surprise  # Bits.
        self.generator, self._fork = generator, fork
        self.alone, self.pause = alone, pause

        self._hands = Hands()
        self._touch = 0  # The velocity of the player's last key.
        self._answered = -NEVER  # When it last played a note, or was told to start again.
        self._finished = -NEVER  # When it last released one.
        self._length = _USUAL_NOTES

        self._earliest = NEVER  # For the next answer.
        self._answer: Iterator[Proposal] | None = None
        self._has_entered = False
        self._choice_due = NEVER  # When to ask the answer for its next note.
        self._next: Proposal | None = None
        self._sounding: Proposal | None = None
        self._lateness = 0.0

    @property
    def is_playing(self) -> bool:
        is_under_way = self._has_entered and self._answer is not None
        return bool(self._sounding) or (is_under_way and not self._hands.is_leading)

    @property
    def due(self) -> float:
        """When there is next something to do, if nothing is heard meanwhile."""
        if self._sounding:
            return self._sounding.release + self._lateness
        if self._hands.is_leading:
            return NEVER
        if self._next:
            return self._next.time + self._lateness
        return self._choice_due if self._answer else self._entry() - _FORETHOUGHT

    def hear(self, message: Message, now: float) -> list[Key]:
        """Returns the release of any note that must give way."""
        match message:
            case Key(velocity=0):
                return self._hear_release(message, now)
            case Key():
                return self._hear_key(message, now)
            case Reset():
                self._hands.forget_melody(message.voice)
                if message.cause == "request":
                    self._hands.forget_harmony()
                    return self.start_again(now)
        return []

    def play(self, now: float) -> list[Key]:
        if now < self.due:
            return []
        if self._sounding:
            return self._release(now)
        if not self._next:
            return []
        if now - self.due > _STUMBLE:
            self._lateness = now - self._next.time
        self._sounding, self._next = self._next, None
        self._has_entered, self._answered = True, now
        # Over chords, each note is chosen as late as it can be, to fit the newest.
        self._choice_due = self.due if self._hands.chord else now
        velocity = self._sounding.velocity
        if velocity == self._touch:  # Then even a keyboard with one velocity is no echo.
            velocity += 1 if velocity < 127 else -1
        return [Key(now, self._sounding.pitch, velocity, DUET_VOICE)]

    def think(self, now: float) -> None:
        """Work out the next note. This is the only slow part, and comes when there is time."""
        if self.generator is None:
            self._earliest = NEVER
        elif not self._hands.is_leading:
            if now >= (entry := self._entry()) - _FORETHOUGHT:
                cue = self._cue(max(entry, now))
                self._earliest, self._lateness, self._has_entered = NEVER, 0.0, False
                self._choice_due = cue.start - _GLANCE if self._hands.chord else now
                self._answer = self.generator.propose(cue)
            if self._answer and not self._next and now >= self._choice_due:
                self._next = next(self._answer, None)
                self._answer = self._answer if self._next else None

    def stop(self, now: float) -> list[Key]:
        self._earliest, self._answer, self._next = NEVER, None, None
        return self._release(now)

    def start_again(self, now: float) -> list[Key]:
        """Drop the phrase and its answer. Alone, it comes back in after a pause."""
        releases, self._answered = self.stop(now), now
        if self.alone:
            self._earliest = now + self._rest()
        return releases

    def _hear_key(self, key: Key, now: float) -> list[Key]:
        before, self._touch = self._hands.chord, key.velocity
        self._hands.hear(key)
        if self._hands.is_leading:
            # The answer is only held up, since this may be the first key of a comping chord.
            return self._release(now)
        if self._earliest == NEVER and not (self._answer or self._sounding):
            is_trading = key.time - self._finished < 2 * _LONGEST_PAUSE
            self._earliest = max((self._finished if is_trading else now) + self._rest(), now)
        if (chord := self._hands.chord) and chord != before:
            if self._next and self._next.pitch % 12 not in chord.scale:
                self._choice_due, self._next = self._next.release + self._lateness, None
            if self._sounding and self._sounding.pitch % 12 not in chord.scale:
                return self._release(now)
        return []

    def _hear_release(self, key: Key, now: float) -> list[Key]:
        stroke = self._hands.hear(key)
        if not (stroke and stroke.is_melody):
            return []
        releases = self.stop(now)
        self._earliest = key.time + self._rest()
        return releases

    def _entry(self) -> float:
        """When the next answer starts: at the end of the pause, or on a comping hand's beat."""
        if self._earliest == NEVER or not (beat := self._hands.beat()):
            return self._earliest
        struck, seconds = beat
        return (
            struck + seconds * max(math.ceil((self._earliest - struck) / seconds), 0) + _LAID_BACK
        )

    def _cue(self, start: float) -> Cue:
        hands, melody = self._hands, self._hands.melody
        if phrase := sum(stroke.key.time >= self._answered for stroke in melody):
            self._length = min(max(phrase, _FEWEST_NOTES), _MOST_NOTES)
        engine = self._fork(melody[-1].key.voice if melody else None)
        if hands.chord:
            _hear_alone(engine, melody[-_MOST_NOTES:])
        beat = hands.beat()
        return Cue(
            engine,
            [NoteOn(key.time, key.pitch, key.velocity) for key in (s.key for s in melody)],
            start=max(start, engine.onset),  # A key may be on its way to us.
            at_once=True,
            target=lambda _index, _seconds: self.surprise,
            notes=None if self.alone else self._length,
            chord=lambda _time: hands.chord,
            beat=beat[1] if beat else None,
        )

    def _rest(self) -> float:
        """How long a silence ends the phrase. A slow player's rests are longer."""
        if self.pause:
            return self.pause
        if (pace := self._hands.pace()) is None:
            return _USUAL_PAUSE
        return min(max(_PAUSE_IN_GAPS * pace, _SHORTEST_PAUSE), _LONGEST_PAUSE)

    def _release(self, now: float) -> list[Key]:
        note, self._sounding = self._sounding, None
        if note is None:
            return []
        self._finished = now
        return [Key(now, note.pitch, 0, DUET_VOICE)]


def _hear_alone(engine: Engine, melody: list[Stroke]) -> None:
    """Have it forget all but this melody. It may have taken the comping for the tune."""
    engine.change_harmony(None)
    engine.sustain(False, engine.onset)
    engine.reset()
    for stroke, following in zip_longest(melody, melody[1:]):
        engine.note_on(stroke.key.pitch, stroke.key.time, stroke.key.velocity)
        end = min(stroke.release, following.key.time) if following else stroke.release
        engine.note_off(stroke.key.pitch, end)
