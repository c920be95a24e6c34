"""Real two-handed playing, for benchmarks to play at its own pace."""

import time
from typing import NamedTuple

from benchmarks.paths import DATA
from surprise_live.events import SUSTAIN, Control, NoteOff, NoteOn
from surprise_live.scoring.chords import Chords
from surprise_live.sources.library import find_files
from surprise_live.take import open_take

PERFORMANCES = DATA / "test" / "performances.zip"


class Burst(NamedTuple):
    """A chord's keys, to be sent all at once, or a release or a move of the pedal."""

    time: float
    events: list

    @property
    def keys(self):
        return self.events if isinstance(self.events[0], NoteOn) else []


def bursts(source):
    chords, chord, timed = Chords(), None, []
    for event in open_take(source).events():
        if isinstance(event, NoteOn):
            if not chords.strike(event.pitch, event.time):
                chord = Burst(event.time, [])
                timed.append(chord)
            event.time = chord.time
            chord.events.append(event)
        elif isinstance(event, NoteOff):
            chords.lift(event.pitch)
            timed.append(Burst(event.time, [event]))
        elif isinstance(event, Control) and event.controller == SUSTAIN:
            timed.append(Burst(event.time, [event]))
    return timed


def passages(seconds, start=20):
    """From each performance: all that comes before `start`, and the `seconds` after it."""
    for source in find_files([PERFORMANCES]):
        timed = bursts(source)
        if passage := [burst for burst in timed if start <= burst.time < start + seconds]:
            yield [burst for burst in timed if burst.time < start], passage


def in_time(passage, between=lambda until: None):
    """Each Burst when it is due. `between` may use the wait, and is given the next one's time."""
    origin = time.perf_counter() - passage[0].time + 0.05
    for burst in passage:
        between(burst.time)
        time.sleep(max(origin + burst.time - time.perf_counter(), 0))
        yield burst
