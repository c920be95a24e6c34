"""Roughness, fusion and pleasantness of a set of notes, from every pair of their partials.

Partials are placed on the nearest semitone. That makes each pair's share a look-up, and bounds the
work however many notes the pedal holds.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.toolkit.models import kernel

Reals = NDArray[np.float64]

HARMONICS = np.arange(1, 7)  # The nth has amplitude 1/n.
_STEPS = np.rint(12 * np.log2(HARMONICS)).astype(np.int64)
_BINS = PITCHES + int(_STEPS[-1])
_MISTUNING = 0.2  # Semitones from a ratio at which its quality has fallen to 0.61.

# Bias, square root of roughness, and fusion. `python -m benchmarks.studies.consonance` fits them
# to the 617 chord ratings of Eerola and Lahdelma (2021), by least squares, which needs no seed.
PLEASANTNESS_WEIGHTS = (-2.19, -3.03, 7.47)


def measure(amplitudes: Reals) -> tuple[float, float]:
    """Roughness and fusion, from the amplitude of each pitch. One at least must be sounding."""
    return _sum_pairs(amplitudes, *_pair_tables(), np.zeros(_BINS))


def pleasantness(roughness: float, fusion: float) -> float:
    bias, for_roughness, for_fusion = PLEASANTNESS_WEIGHTS
    return 1 / (1 + math.exp(-bias - for_roughness * math.sqrt(roughness) - for_fusion * fusion))


def frequency(pitch: Reals) -> Reals:
    return 440 * 2 ** ((pitch - 69) / 12)


def beating(one: Reals, other: Reals) -> Reals:
    """How hard two frequencies beat: 1 at a quarter of a critical band (Hutchinson and Knopoff)."""
    bands = np.abs(one - other) / (1.72 * ((one + other) / 2) ** 0.65)
    return np.where(bands > 1.2, 0, (4 * bands * np.exp(1 - 4 * bands)) ** 2)


def dissonance(low: Reals, high: Reals) -> Reals:
    """Sethares's curve for two frequencies, which peaks at 0.9."""
    apart = (high - low) * 0.24 / (0.0207 * low + 18.96)
    return np.asarray(5 * (np.exp(-3.51 * apart) - np.exp(-5.75 * apart)))


def ratio_quality(semitones: Reals) -> Reals:
    """How near an interval is to a simple ratio p:q, times (p + q - 1) / pq for its simplicity."""
    p, q = (terms.ravel() for terms in np.meshgrid(np.arange(1, 33), np.arange(1, 9)))
    mistuning = (semitones[..., None] - 12 * np.log2(p / q)) / _MISTUNING
    return np.asarray(((p + q - 1) / (p * q) * np.exp(-(mistuning**2) / 2)).max(axis=-1))


@cache
def _pair_tables() -> tuple[Reals, Reals]:
    """The beating and the fusion of each pair of semitones."""
    bins = np.arange(_BINS)
    hertz = frequency(bins.astype(np.float64))
    beats = beating(hertz[:, None], hertz)
    fuses = ratio_quality(bins.astype(np.float64))[np.abs(bins[:, None] - bins)] * (1 - beats)
    np.fill_diagonal(fuses, 0)  # A partial makes no pair with itself.
    return beats, fuses


@kernel
def _sum_pairs(
    amplitudes: Reals, beats: Reals, fuses: Reals, partials: Reals
) -> tuple[float, float]:
    for pitch in range(PITCHES):
        if amplitudes[pitch] > 0:
            for index in range(len(HARMONICS)):
                # Partials that meet add in power: their phases are unrelated.
                partials[pitch + _STEPS[index]] += (amplitudes[pitch] / HARMONICS[index]) ** 2
    power = total = 0.0
    for place in range(len(partials)):
        power += partials[place]
        partials[place] = math.sqrt(partials[place])
        total += partials[place]

    beaten = fused = 0.0
    for one in range(len(partials)):
        if partials[one] > 0:
            beaten += partials[one] * dot(beats[one], partials)
            fused += partials[one] * dot(fuses[one], partials)
    return beaten / 2 / power, fused / (total**2 - power)  # Each pair was counted twice.


@kernel
def dot(one: Reals, other: Reals) -> float:
    total = 0.0
    for index in range(len(one)):
        total += one[index] * other[index]
    return total
