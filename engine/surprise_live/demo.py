"""The built-in tune: Beethoven's "Ode to Joy" (1824), for two hands, twice.

The first time ends on a deceptive chord, and the second has a wrong note.
"""

from collections.abc import Iterator, Sequence

from surprise_live.events import Event, NoteOff, NoteOn

_BEAT = 0.36
_LEAD_IN = 1.5
_BREATH = 0.1  # Beats between a release and the next key.
_C, _D, _E, _F, _G = 60, 62, 64, 65, 67
_OPENING = [(pitch, 1.0) for pitch in (_E, _E, _F, _G, _G, _F, _E, _D, _C, _C, _D, _E)]
TUNE = [*_OPENING, (_E, 1.5), (_D, 0.5), (_D, 2.0), *_OPENING, (_D, 1.5), (_C, 0.5), (_C, 2.0)]

WRONG_INDEX = len(TUNE) + 19
WRONG_PITCH = 68

_TONIC, _TONIC_OVER_G, _A_MINOR = (48, 52, 55), (43, 48, 52), (45, 52, 57)
_DOMINANT, _DOMINANT_OVER_B = (43, 47, 50), (47, 50, 55)
DECEPTIVE_CHORD = (44, 48, 51)  # A flat major, under the tune's last C.
_TWO_BARS = [(_TONIC, 4.0), (_DOMINANT_OVER_B, 4.0)]
_HALF_CLOSE = [*_TWO_BARS, (_A_MINOR, 4.0), (_TONIC_OVER_G, 2.0), (_DOMINANT, 2.0)]
_APPROACH = [*_HALF_CLOSE, *_TWO_BARS, (_TONIC_OVER_G, 4.0), (_DOMINANT, 2.0)]
LEFT_HAND = [*_APPROACH, (DECEPTIVE_CHORD, 2.0), *_APPROACH, (_TONIC, 2.0)]


def demo_events() -> Iterator[Event]:
    """In order of time. Keys that go down together come highest first."""
    tune = [((pitch,), beats) for pitch, beats in 2 * TUNE]
    tune[WRONG_INDEX] = (WRONG_PITCH,), tune[WRONG_INDEX][1]
    events = [*_hand(tune, 84), *_hand(LEFT_HAND, 56)]
    yield from sorted(events, key=lambda event: event.time)


def _hand(part: Sequence[tuple[Sequence[int], float]], velocity: int) -> Iterator[Event]:
    beat = 0.0
    for pitches, beats in part:
        for pitch in reversed(pitches):
            yield NoteOn(_LEAD_IN + beat * _BEAT, pitch, velocity, port="demo")
            yield NoteOff(_LEAD_IN + (beat + beats - _BREATH) * _BEAT, pitch, port="demo")
        beat += beats
