"""From a prompt and a generator to a whole piece."""

from collections.abc import Iterable, Sequence
from itertools import chain

from surprise_live.ensemble import Ensemble
from surprise_live.events import SUSTAIN, Control, Event, NoteOff, NoteOn, Unplug
from surprise_live.generation import Cue, Proposal, Target
from surprise_live.generation.chord_scale import ChordScale
from surprise_live.generation.hands import Hands
from surprise_live.messages import Key, Note
from surprise_live.midi.reader import MidiFile
from surprise_live.midi.writer import to_midi_file
from surprise_live.plugins import Predictor
from surprise_live.scoring import NO_HARMONY, Scoring

_AT_REST = {7: 100, 11: 127, SUSTAIN: 0}  # Volume, expression and the pedal.
_SHORTEST_HOLD = 0.25  # Seconds, for a last key that the prompt never releases.
_CHORD_MEMORY = 4.0  # Seconds for which the ear keeps the last chord.


class Prompt:
    """The opening of a piece, heard exactly as `analyze` will hear it in the finished file."""

    def __init__(self, events: Iterable[Event], predictor: Predictor) -> None:
        self.events = list(MidiFile(to_midi_file(_closed(list(events)))).events())
        self.end = self.events[-1].time if self.events else 0.0
        ensemble = Ensemble(Scoring(harmony=NO_HARMONY), predictor)
        heard = [*chain.from_iterable(map(ensemble.handle, self.events)), *ensemble.finish()]
        final = {note.index: note for note in heard if isinstance(note, Note)}
        self.melody = [NoteOn(note.time, note.pitch, note.velocity) for note in final.values()]
        self.engine = ensemble.voices[None].engine
        hands = Hands()
        for key in heard:
            if isinstance(key, Key):
                hands.hear(key)
        self._last_chord = hands.chord

    def cue(self, target: Target | None, notes: int | None, theme: Sequence[NoteOn] = ()) -> Cue:
        """To carry on from the end, at first over the chord that the prompt ends on."""

        def chord(time: float) -> ChordScale | None:
            return self._last_chord if time < self.end + _CHORD_MEMORY else None

        return Cue(self.engine, self.melody, self.end, False, target, notes, theme, chord)

    def followed_by(self, proposals: Iterable[Proposal]) -> bytes:
        """A MIDI file of the prompt and then the new notes, on the channel of its melody."""
        events, channel = self.events.copy(), self._channel()
        for pitch, time, release, velocity, _ in proposals:
            events += [NoteOn(time, pitch, velocity, channel), NoteOff(release, pitch, channel)]
        return to_midi_file(events)

    def _channel(self) -> int:
        ending = [(note.time, note.pitch) for note in self.melody[-1:]]
        keys = (event for event in self.events if isinstance(event, NoteOn))
        return next((key.channel for key in keys if (key.time, key.pitch) in ending), 1)


def _closed(events: list[Event]) -> list[Event]:
    """Cut off after the last key, with every key and pedal up."""
    while events and not isinstance(events[-1], NoteOn | NoteOff):
        events.pop()
    if not events:
        return []
    end = events[-1].time + (_SHORTEST_HOLD if isinstance(events[-1], NoteOn) else 0)
    ports = {event.port for event in events if isinstance(event, NoteOn)}
    # A prompt may end on a fade, which would leave the new notes silent.
    moved = {(e.controller, e.channel) for e in events if isinstance(e, Control)}
    return [
        *events,
        *(Unplug(end, port) for port in sorted(ports)),
        *(Control(end, n, _AT_REST[n], channel) for n, channel in sorted(moved) if n in _AT_REST),
    ]
