"""The melody of a whole take, with no model: what training learns from."""

from collections.abc import Iterable

from surprise_live.events import SUSTAIN, SWITCH_ON, Control, Event, NoteOff, NoteOn
from surprise_live.scoring.chords import Chords
from surprise_live.scoring.melody.tracker import Tracker, Verdict


def melody_of(events: Iterable[Event]) -> list[NoteOn]:
    chords, tracker, line = Chords(), Tracker(), list[NoteOn]()
    for event in events:
        if isinstance(event, NoteOn):
            joins = chords.strike(event.pitch, event.time)
            verdict = tracker.key_down(event.pitch, event.time, event.velocity, joins)
            if verdict is Verdict.REPLACEMENT:
                line[-1] = event
            elif verdict is Verdict.MELODY:
                line.append(event)
        elif isinstance(event, NoteOff):
            chords.lift(event.pitch)
            tracker.key_up(event.pitch, event.time)
        elif isinstance(event, Control) and event.controller == SUSTAIN:
            tracker.pedal(event.value >= SWITCH_ON, event.time)
    return line
