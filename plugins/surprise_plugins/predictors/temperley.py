"""Temperley's model of melody: each note is near the last, near a central pitch, and in a key.

Temperley (2008), "A probabilistic model of melody perception", Cognitive Science 32(2), with the
values that he measured on the Essen folk songs. The key and the centre are never decided: a belief
over every pair of them is updated by Bayes' rule at each note.
"""

import copy
import hashlib
from typing import Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.plugins import Predictor
from surprise_live.toolkit.models import FLOOR, UsesKernels, kernel, read_only

Table = NDArray[np.float64]

CENTRE_MEAN, CENTRE_VARIANCE = 68, 13.2
RANGE_VARIANCE = 29.0
PROXIMITY_VARIANCE = 7.2
MAJOR_SHARE = 0.88
MAJOR = (0.184, 0.001, 0.155, 0.003, 0.191, 0.109, 0.005, 0.214, 0.001, 0.078, 0.004, 0.055)
MINOR = (0.192, 0.005, 0.149, 0.179, 0.002, 0.144, 0.002, 0.201, 0.038, 0.012, 0.053, 0.022)

# Ours, not his: the chance at each note that a new tune has begun. Without it the belief would
# harden, and a long set could never change key.
_NEW_TUNE = 1e-4
_NO_NOTE = PITCHES  # As the previous pitch.


def _bell(mean: int | NDArray[np.int64], variance: float) -> Table:
    return np.asarray(np.exp(-(np.subtract.outer(mean, np.arange(PITCHES)) ** 2) / (2 * variance)))


_KEYS = np.array([np.roll(profile, tonic) for profile in (MAJOR, MINOR) for tonic in range(12)])
_RANGE = _bell(np.arange(PITCHES), RANGE_VARIANCE)  # Between a pitch and a centre.
_PROXIMITY = np.vstack([_bell(np.arange(PITCHES), PROXIMITY_VARIANCE), np.ones(PITCHES)])
_PRIOR = np.outer(
    np.repeat([MAJOR_SHARE, 1 - MAJOR_SHARE], 12), _bell(CENTRE_MEAN, CENTRE_VARIANCE)
)
_PRIOR /= _PRIOR.sum()


class Temperley(UsesKernels, Predictor):
    def __init__(self) -> None:
        # What makes the three profiles' product sum to one, by previous pitch, key and centre.
        self._scales = 1 / ((_PROXIMITY[:, None] * _KEYS[:, np.arange(PITCHES) % 12]) @ _RANGE)
        settings = CENTRE_MEAN, CENTRE_VARIANCE, RANGE_VARIANCE, PROXIMITY_VARIANCE, MAJOR_SHARE
        self.digest = hashlib.sha256(repr((settings, MAJOR, MINOR, _NEW_TUNE)).encode()).hexdigest()
        self.reset()

    def reset(self) -> None:
        self._belief, self._previous = _PRIOR, _NO_NOTE
        self._predict()

    def observe(self, pitch: int, time: float, velocity: int) -> None:
        before, self._belief = self._belief, np.empty_like(_PRIOR)
        nearness = _PROXIMITY[self._previous, pitch]
        _update(before, self._scales[self._previous], pitch, nearness, self._belief)
        self._previous = pitch
        self._predict()

    def fork(self) -> Self:
        return copy.copy(self)  # Its arrays are replaced, never written into.

    def _predict(self) -> None:
        self.probabilities = np.empty(PITCHES)
        scales, proximity = self._scales[self._previous], _PROXIMITY[self._previous]
        _average(self._belief, scales, proximity, np.empty(PITCHES), self.probabilities)
        read_only(self.probabilities)


@kernel
def _update(before: Table, scales: Table, pitch: int, nearness: float, after: Table) -> None:
    total = 0.0
    for key in range(len(_KEYS)):
        fit = (1 - FLOOR) * nearness * _KEYS[key, pitch % 12]
        for centre in range(PITCHES):
            likelihood = fit * _RANGE[pitch, centre] * scales[key, centre] + FLOOR / PITCHES
            after[key, centre] = before[key, centre] * likelihood
            total += after[key, centre]
    for key in range(len(_KEYS)):
        for centre in range(PITCHES):
            after[key, centre] *= (1 - _NEW_TUNE) / total
            after[key, centre] += _NEW_TUNE * _PRIOR[key, centre]


@kernel
def _average(
    belief: Table, scales: Table, proximity: Table, by_centre: Table, probabilities: Table
) -> None:
    # P(pitch) = proximity[pitch] * sum of belief * scales * keys[key, pitch] * range[pitch, centre]
    for pitch_class in range(12):
        by_centre[:] = 0
        for key in range(len(_KEYS)):
            for centre in range(PITCHES):
                weight = belief[key, centre] * scales[key, centre]
                by_centre[centre] += weight * _KEYS[key, pitch_class]
        for pitch in range(pitch_class, PITCHES, 12):
            total = 0.0
            for centre in range(PITCHES):
                total += by_centre[centre] * _RANGE[pitch, centre]
            probabilities[pitch] = (1 - FLOOR) * proximity[pitch] * total + FLOOR / PITCHES
