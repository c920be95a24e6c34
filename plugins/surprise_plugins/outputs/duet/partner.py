"""When the duet plays, and what. Like the Engine, it does no I/O and reads no clock."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import median

from surprise_live import Engine
from surprise_live.events import DUET_VOICE, NoteOn
from surprise_live.generation import Cue, Generator, Proposal
from surprise_live.messages import Key, Message, Note, Reset

NEVER = math.inf

_REMEMBERED = 64  # Melody notes.
_PACE_NOTES = 9
_PAUSE_IN_GAPS = 1.5
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.5, 2.0  # Seconds.
_FEWEST_NOTES, _MOST_NOTES = 4, 32
_FORETHOUGHT = 0.1  # Seconds before its entry at which an answer is begun, so that it is ready.
_STUMBLE = 0.03  # Seconds. After a note any later than this, the rest move too, and do not rush.


class Partner:
    """Listens until every key has been up for a pause, then plays until a key goes down.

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
        self.is_playing = False
        self.generator, self._fork = generator, fork
        self.alone, self.pause = alone, pause

        self._held: set[tuple[str | None, int]] = set()
        self._melodies: dict[str | None, deque[NoteOn]] = {}
        self._leader: str | None = None  # The voice with the latest melody note.
        self._phrase = 0  # Its notes since the duet last played.
        self._touch = 0  # The velocity of the player's last key.

        self._entry = NEVER
        self._answer: Iterator[Proposal] = iter(())
        self._next: Proposal | None = None
        self._sounding: Proposal | None = None
        self._lateness = 0.0

    @property
    def due(self) -> float:
        """When there is next something to do, if nothing is heard meanwhile."""
        if self._sounding:
            return self._sounding.release + self._lateness
        return self._next.time + self._lateness if self._next else self._entry - _FORETHOUGHT

    def hear(self, message: Message, now: float) -> list[Key]:
        """Returns the release of any note that must give way."""
        match message:
            case Note():
                self._follow(message)
            case Key(velocity=0):
                self._held.discard((message.voice, message.pitch))
                if not self._held:
                    self._entry = message.time + self._rest()
            case Key():
                self._held.add((message.voice, message.pitch))
                self._touch = message.velocity
                return self.stop(now)
            case Reset():
                self._melodies.pop(message.voice, None)
                if message.cause == "request":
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
        self.is_playing, self._phrase = True, 0
        velocity = self._sounding.velocity
        if velocity == self._touch:  # Then even a keyboard with one velocity is no echo.
            velocity += 1 if velocity < 127 else -1
        return [Key(now, self._sounding.pitch, velocity, DUET_VOICE)]

    def think(self, now: float) -> None:
        """Work out the next note. This is the only slow part, and comes when there is time."""
        if self.generator is None:
            self._entry = NEVER
        elif now >= self._entry - _FORETHOUGHT:
            engine = self._fork(self._leader)
            length = min(max(self._phrase, _FEWEST_NOTES), _MOST_NOTES)
            cue = Cue(
                engine,
                list(self._melodies.get(self._leader, ())),
                start=max(self._entry, now, engine.onset),  # A key may be on its way to us.
                at_once=True,
                target=lambda _index, _seconds: self.surprise,
                notes=None if self.alone else length,
            )
            self._entry, self._lateness = NEVER, 0.0
            self._answer = self.generator.propose(cue)
        self._next = self._next or next(self._answer, None)

    def stop(self, now: float) -> list[Key]:
        self._entry, self._answer, self._next = NEVER, iter(()), None
        return self._release(now)

    def start_again(self, now: float) -> list[Key]:
        """Drop the phrase and its answer. Alone, it comes back in after a pause."""
        releases, self._phrase = self.stop(now), 0
        if self.alone and not self._held:
            self._entry = now + self._rest()
        return releases

    def _follow(self, note: Note) -> None:
        melody = self._melodies.setdefault(note.voice, deque(maxlen=_REMEMBERED))
        if note.replaces and melody:
            melody.pop()
        else:
            self._phrase += 1
        melody.append(NoteOn(note.time, note.pitch, note.velocity))
        self._leader = note.voice

    def _rest(self) -> float:
        """How long a silence ends the phrase. A slow player's rests are longer."""
        if self.pause:
            return self.pause
        recent = list(self._melodies.get(self._leader, ()))[-_PACE_NOTES:]
        usual = median([b.time - a.time for a, b in pairwise(recent)] or [_LONGEST_PAUSE / 3])
        return min(max(_PAUSE_IN_GAPS * usual, _SHORTEST_PAUSE), _LONGEST_PAUSE)

    def _release(self, now: float) -> list[Key]:
        note, self._sounding = self._sounding, None
        self.is_playing = self._next is not None
        return [Key(now, note.pitch, 0, DUET_VOICE)] if note else []
