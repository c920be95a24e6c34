"""A steady grid for new notes.

The model knows each gap only as a rough ratio to the one before, so following it alone would drift.
Here it chooses among whole numbers of ticks instead.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from surprise_live.plugins import Predictor

Floats = NDArray[np.float64]

PULSE = 12  # Ticks in the commonest gap.
_HALF, _TRIPLET = 6, 8
GAPS = np.array([_HALF, _TRIPLET, PULSE, 18, 24, 36, 48, 72, 96])
OCTAVES = np.log2(GAPS / PULSE)

_SHORTEST, _LONGEST = 0.08, 3.0  # Seconds: wider than a chord, and shorter than a silence.
_SAME_GAP = 0.15  # Octaves.
_SYNCOPATION = 0.15
# For a model that has no sense of time.
_USUAL_SHARES = np.array([0.1, 0.005, 0.6, 0.03, 0.2, 0.03, 0.03, 0.003, 0.002])


class Metre(NamedTuple):
    pulse: float  # Seconds.
    beat: int = 2 * PULSE  # Ticks.
    phase: int = 0  # Ticks from a beat to the last note heard.

    @classmethod
    def of(cls, onsets: Sequence[float], pulse: float) -> "Metre":
        """Group the pulses in twos or threes, whichever puts more long notes on the beat."""
        gaps = _HALF * np.rint(np.diff(onsets) / pulse * 2).astype(np.int64)
        before_last = np.cumsum(gaps[::-1])[::-1]
        weights = np.clip(gaps - PULSE, 0, 2 * PULSE)

        def fit(metre: Metre) -> float:
            on_beat = (metre.phase - before_last) % metre.beat == 0
            return float(weights @ (on_beat - PULSE / metre.beat))

        beats = (2 * PULSE, 3 * PULSE)
        return max((cls(pulse, b, phase) for b in beats for phase in range(0, b, _HALF)), key=fit)

    def seconds(self, ticks: float) -> float:
        return ticks * self.pulse / PULSE

    def next_pulse(self, wait: float) -> int:
        """The tick of the first pulse at least `wait` seconds after the last note heard."""
        return PULSE * math.ceil(self.phase / PULSE + max(wait / self.pulse - 0.02, 0.1))

    def chances(self, predictor: Predictor, tick: int) -> Floats:
        """A weight for each of GAPS after a note at `tick`. Those off the grid have none."""
        seconds = GAPS * (self.pulse / PULSE)
        shares = _USUAL_SHARES
        if distribution := predictor.gap_distribution():
            gaps, probabilities = distribution
            shares = probabilities[np.abs(np.log(gaps / seconds[:, None])).argmin(axis=1)]
        divisible = self.pulse / 2 >= _SHORTEST
        playable = (divisible | (GAPS % PULSE == 0)) & (seconds <= _LONGEST)
        return np.asarray(shares * playable * _grid(tick % self.beat, self.beat))


def pulse_of(onsets: Sequence[float]) -> float | None:
    """The commonest gap, in seconds."""
    gaps = np.diff(onsets)
    gaps = gaps[(gaps >= _SHORTEST) & (gaps <= _LONGEST / 2)]
    if not len(gaps):
        return None
    alike = np.abs(np.log2(gaps / gaps[:, None])) < _SAME_GAP
    return float(gaps[alike[alike.sum(axis=1).argmax()]].mean())


@cache
def _grid(place: int, beat: int) -> Floats:
    if place % PULSE:  # A subdivision, once begun, is finished.
        return np.asarray((_TRIPLET if place % _HALF else _HALF) == GAPS, np.float64)
    ends = place + GAPS
    weights = np.ones(len(GAPS))
    weights[GAPS == _TRIPLET] = place == 0 and beat == 2 * PULSE
    weights[(ends > beat) & (place > 0)] *= _SYNCOPATION
    return weights
