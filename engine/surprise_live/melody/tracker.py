"""The melody tracker."""

import copy
from enum import Enum, auto
from typing import Self

CHORD_SECONDS = 0.035


class Verdict(Enum):
    ACCOMPANIMENT = auto()
    MELODY = auto()
    REPLACEMENT = auto()  # Melody, in place of the last melody note, which was in the same chord.


class Tracker:
    """Follows the top note of each chord."""

    def __init__(self, *, pedal: bool = False) -> None:
        self._held: set[int] = set()
        self._pitch, self._time = -1, float("-inf")

    def key_down(self, pitch: int, time: float, velocity: int) -> Verdict:
        together = time - self._time <= CHORD_SECONDS and self._pitch in self._held
        self._held.add(pitch)
        if together and pitch <= self._pitch:
            return Verdict.ACCOMPANIMENT
        self._pitch, self._time = pitch, time
        return Verdict.REPLACEMENT if together else Verdict.MELODY

    def key_up(self, pitch: int, time: float) -> None:
        self._held.discard(pitch)

    def pedal(self, down: bool, time: float) -> None:
        pass

    def fork(self) -> Self:
        return copy.deepcopy(self)
