"""The notes that a listener hears as one harmony: struck, held, pedalled or just arpeggiated."""

import copy
import math
from typing import Self

from surprise_live.scoring.chord_names import classes_of, is_in_a_harmony

_ARPEGGIO_SECONDS = 1.6  # How long after its start a released note may still count.
_PEDAL_SECONDS = 4.0
_STEPS = (-2, -1, 1, 2)
_HIGHEST_BASS = 55
_BASS_MOVES = (1, 2, 5)  # Semitones up. Other rises are an arpeggio's; any fall is a new bass.


class Sounding:
    """Releases are kept with their times, so it does not matter how late a chord is asked about."""

    def __init__(self) -> None:
        self._starts: dict[int, float] = {}  # By pitch, oldest first.
        self._releases: dict[int, float] = {}
        self._pedalled: dict[int, float] = {}  # When the pedal let each go; infinite if it has not.
        self._is_pedal_down = False
        self._lone_key: int | None = None  # The last chord's lowest, if it had only one class.

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin._starts, twin._releases = self._starts.copy(), self._releases.copy()
        twin._pedalled = self._pedalled.copy()
        return twin

    def key_down(self, pitch: int, time: float) -> None:
        self._starts.pop(pitch, None)
        self._pedalled.pop(pitch, None)
        self._starts[pitch], self._releases[pitch] = time, math.inf

    def key_up(self, pitch: int, time: float) -> None:
        if self._releases.get(pitch) == math.inf:
            self._releases[pitch] = time
            if self._is_pedal_down:
                self._pedalled[pitch] = math.inf

    def pedal(self, down: bool, time: float) -> None:
        self._is_pedal_down = down
        if not down:
            self._pedalled = {pitch: min(end, time) for pitch, end in self._pedalled.items()}

    def harmony(self, struck: list[int], time: float) -> set[int]:
        """The pitches that sound at `time` with a chord, lowest first. Ask once for each chord."""
        earlier = [pitch for pitch in reversed(self._starts) if pitch not in struck]
        held = {pitch for pitch in earlier if self._releases[pitch] > time}
        size = classes_of(struck).bit_count()
        if size >= 3:
            # A full chord sweeps away all but a bass beneath it, be that held or just played.
            basses = held | {self._lone_key}
            earlier = [pitch for pitch in earlier if pitch in basses and pitch < struck[0] - 2]
        elif earlier and _is_new_bass(struck[0], min(earlier)):
            # So does a new bass, pedal or no: a pianist changes the pedal only after it.
            earlier = [pitch for pitch in earlier if pitch in held]
        self._lone_key = struck[0] if size == 1 else None

        left = {pitch + step for pitch in struck for step in _STEPS}  # By a line moving on.
        heard, fading = set(struck), []
        for pitch in earlier:
            age = time - self._starts[pitch]
            is_pedalled = self._pedalled.get(pitch, time) > time and age <= _PEDAL_SECONDS
            if pitch in held or (is_pedalled and pitch not in left):
                heard.add(pitch)
            elif age <= _ARPEGGIO_SECONDS and pitch not in left:
                fading.append(pitch)
        for pitch in fading:  # Newest first, for as long as they make one harmony.
            if not is_in_a_harmony(classes_of(heard) | 1 << pitch % 12):
                break
            heard.add(pitch)
        kept = heard | held
        self._starts = {pitch: start for pitch, start in self._starts.items() if pitch in kept}
        return heard


def _is_new_bass(pitch: int, bass: int) -> bool:
    has_fallen = pitch < bass and (bass - pitch) % 12 != 0
    return pitch <= _HIGHEST_BASS and (has_fallen or pitch - bass in _BASS_MOVES)
