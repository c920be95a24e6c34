"""What a generator plugin must do, and the check that it does. docs/generation.md has examples."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, NamedTuple, Protocol

from msgspec import Meta

from surprise_live.errors import require
from surprise_live.events import PITCHES, NoteOn
from surprise_live.generation.chord_scale import ChordScale
from surprise_live.generation.scales import pitch_classes
from surprise_live.scoring import Table
from surprise_live.scoring.engine import Engine
from surprise_live.scoring.melody.rules import REST_SECONDS
from surprise_live.settings import KeyRange

# Bits wanted of a new note, given its number and its seconds, both counted from the first new
# note. It is asked as each note is planned, so it may read a knob.
Target = Callable[[int, float], float]

_BREATH = REST_SECONDS + 0.01
_LOWEST_PIANO_KEY = 21


class Manner(Table, kw_only=True):
    """How to play. Whatever is left out follows the notes that were heard."""

    keys: KeyRange | None = None  # The lowest and the highest.
    scale: str | None = None  # Such as "D dorian".
    style: str | None = None
    tempo: Annotated[float, Meta(ge=20, le=300)] | None = None  # Beats a minute.
    temperature: Annotated[float, Meta(ge=0.01, le=10)] = 1.0
    seed: Annotated[int, Meta(ge=0)] | None = None
    # Notes planned beyond the one proposed. With 0, a proposal costs one note's work, and answers
    # the target as it is at that moment.
    lookahead: Annotated[int, Meta(ge=0, le=64)] = 8

    def __post_init__(self) -> None:
        if not self.pitches():
            raise ValueError("keys must give the lowest pitch first, and hold a note of the scale")

    def pitches(self) -> list[int]:
        """Those that `keys` and `scale` allow."""
        low, high = self.keys or (0, 127)
        classes = pitch_classes(self.scale) if self.scale else range(12)
        return [pitch for pitch in range(low, high + 1) if pitch % 12 in classes]


@dataclass(frozen=True, slots=True)
class Cue:
    """Where to come in, and what to aim for."""

    engine: Engine  # It is forked for the first proposal, and never changed.
    heard: Sequence[NoteOn] = ()  # The melody so far, or the end of it.
    start: float = 0.0  # The first note comes no earlier.
    at_once: bool = False  # True to come in exactly at `start`, not on the next pulse.
    target: Target | None = None  # None leaves the surprise to chance.
    notes: int | None = None  # None never ends.
    theme: Sequence[NoteOn] = ()  # A phrase to vary over and over, in place of new material.
    # The harmony under a note at this time, if any. It is asked as each note is planned.
    chord: Callable[[float], ChordScale | None] = lambda _time: None
    beat: float | None = None  # Seconds in a beat of the accompaniment.


class Proposal(NamedTuple):
    """A note to play. It is released before the next begins."""

    pitch: int
    time: float
    release: float
    velocity: int
    surprisal: float  # What the cue's Engine would say, having heard the earlier proposals.


class Generator(Protocol):
    """Proposes notes from forks of an Engine.

    It is called off the note path, by one thread at a time, and reads no clock. Its entry point, in
    `surprise_live.generators`, is called with a Manner, and does any slow preparation then.
    """

    def propose(self, cue: Cue) -> Iterator[Proposal]:
        """Notes in time order, each worked out as it is asked for."""


def make_way(engine: Engine, time: float) -> float:
    """Lift every key and the pedal, and say when a single line will be heard as the melody.

    Straight after two-handed playing, the melody tracker might take it for the left hand.
    """
    for pitch in range(PITCHES):
        engine.note_off(pitch, time)
    engine.sustain(False, time)
    probe = engine.fork().note_on(_LOWEST_PIANO_KEY, time, velocity=1)
    return time if probe and not probe.replaces else time + _BREATH


def check_generator(make: Callable[[Manner], Generator]) -> None:
    """Raises AssertionError, naming the promise that was broken."""
    manner = Manner(keys=(55, 79), scale="G major", seed=1)
    engine = Engine()
    heard = [NoteOn(0.4 * index, pitch, 80) for index, pitch in enumerate((67, 69, 71, 67, 74))]
    for note in heard:
        engine.note_on(note.pitch, note.time)
        engine.note_off(note.pitch, note.time + 0.3)
    before = engine.expectation.probabilities.tolist()

    cue = Cue(engine, heard, start=2.1, at_once=True, target=lambda index, seconds: 3, notes=12)
    proposals = list(islice(make(manner).propose(cue), 13))
    require(len(proposals) == cue.notes, "propose as many notes as it is asked for")
    require(proposals[0].time == cue.start, "come in at once when it is asked to")
    require(proposals == list(make(manner).propose(cue)), "repeat itself for the same seed")
    endless = make(manner).propose(Cue(engine, heard, cue.start))
    require(len(list(islice(endless, 40))) == 40, "carry on when no length is given")
    require(engine.expectation.probabilities.tolist() == before, "leave the Engine unchanged")

    free = cue.start
    for pitch, time, release, velocity, surprisal in proposals:
        require(pitch in manner.pitches(), "keep to the keys and the scale")
        require(free <= time < release, "play one note at a time")
        scored = engine.note_on(pitch, time, velocity)
        engine.note_off(pitch, free := release)
        same = scored is not None and math.isclose(scored.surprisal, surprisal, abs_tol=1e-6)
        require(same, "give each note the surprisal that the Engine will")
