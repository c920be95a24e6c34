"""The built-in tune: Beethoven's "Ode to Joy" (1824), once straight and once with a wrong note."""

from collections.abc import Iterator

from surprise_live.events import Event, NoteOff, NoteOn

_BEAT = 0.36
_LEAD_IN = 1.5
_C, _D, _E, _F, _G = 60, 62, 64, 65, 67
_OPENING = [(pitch, 1.0) for pitch in (_E, _E, _F, _G, _G, _F, _E, _D, _C, _C, _D, _E)]
TUNE = [*_OPENING, (_E, 1.5), (_D, 0.5), (_D, 2.0), *_OPENING, (_D, 1.5), (_C, 0.5), (_C, 2.0)]

WRONG_INDEX = len(TUNE) + 19
WRONG_PITCH = 68


def demo_events() -> Iterator[Event]:
    time = _LEAD_IN
    for index, (written, beats) in enumerate(2 * TUNE):
        pitch = WRONG_PITCH if index == WRONG_INDEX else written
        yield NoteOn(time, pitch, 84, port="demo")
        yield NoteOff(time + 0.9 * beats * _BEAT, pitch, port="demo")
        time += beats * _BEAT
