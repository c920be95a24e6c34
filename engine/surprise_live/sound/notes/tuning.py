"""The player's own tuning, from which pitches are rounded to notes."""

import cmath
import math

_KEPT = 0.88  # Of the evidence, from one note to the next.
_CONCERT_PITCH = 2.5  # Its pull, in notes.
_STEADY = 0.5  # Agreement among recent notes, from 0 to 1, that shows a tuning and not chance.
_FURTHEST = 1.5  # Semitones that a drift is followed.
_LONG_REST = 10.0  # Seconds.


class Tuning:
    """A circular mean of where recent notes fell between semitones.

    >>> tuning = Tuning()
    >>> [tuning.name(pitch, time=0)[0] for pitch in [60.4, 62.45, 64.4, 65.55, 67.6]]
    [60, 62, 64, 65, 67]
    """

    def __init__(self) -> None:
        self.semitones = 0.0  # Above concert pitch.
        self._pull = 0j
        self._latest = -math.inf

    def name(self, pitch: float, time: float) -> tuple[int, float]:
        """The note that a measured pitch means, and the semitones by which it misses that."""
        if time - self._latest > _LONG_REST:
            self.semitones, self._pull = 0.0, 0j
        self._latest = time
        note = round(pitch - self.semitones)
        miss = abs(pitch - self.semitones - note)

        self._pull = _KEPT * self._pull + cmath.exp(1j * math.tau * pitch)
        nearest = cmath.phase(self._pull + _CONCERT_PITCH) / math.tau
        followed = nearest + round(self.semitones - nearest)
        is_steady = abs(self._pull) * (1 - _KEPT) > _STEADY
        self.semitones = followed if abs(followed) < (_FURTHEST if is_steady else 0.6) else nearest
        return note, miss
