"""The shape of one frame's spectrum."""

import math
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from surprise_live.toolkit.models import kernel
from surprise_plugins.listeners.consonance.spectrum import Reals, dot
from surprise_plugins.listeners.sound.analysis import (
    CRITICAL_BANDS,
    FLOOR,
    HERTZ,
    MEL_BANDS,
    WINDOW,
    Analysis,
    Family,
    channel,
    decibels,
)
from surprise_plugins.listeners.sound.energy import loudness_of
from surprise_plugins.listeners.sound.spectra import Bands, to_mean_square

_BINS = len(HERTZ)
_FACTORS = 5  # Bins that share one logarithm. It divides their number, and cannot overflow.
_BELOW_500, _BELOW_2000, _BELOW_5000 = np.searchsorted(HERTZ, [500, 2000, 5000]).tolist()
_SLOPE = HERTZ[1:_BELOW_500] - HERTZ[1:_BELOW_500].mean()
_SLOPE *= 1000 / (_SLOPE @ _SLOPE)  # Least squares, as a weighted sum of the levels.
_BARKS = np.arange(CRITICAL_BANDS) + 0.5
_SHARPNESS = 0.11 * _BARKS * np.maximum(0.066 * np.exp(0.171 * _BARKS), 1)
_COMB_BINS, _NEAREST_TOOTH, _FARTHEST_TOOTH = 256, 4, 46
_DECIBELS_IN_A_BIT = 10 * math.log10(2)
_QUIETEST = 1e-12  # A mean square.

_CEPSTRA = 13
_OCTAVE_EDGES = [0, *(200 * 2**octave for octave in range(6)), 22_050]
_GEMAPS = "after eGeMAPS (Eyben et al. 2016)"


class Balance(Family):
    """Where the spectrum's weight lies, and how evenly."""

    channels = {
        "centroid": channel(
            "mean frequency, weighted by magnitude",
            "as librosa's `spectral_centroid`",
            0,
            8000,
            "Hz",
        )._replace(is_sent=True),
        "flatness": channel(
            "geometric over arithmetic mean of the power", "as librosa's `spectral_flatness`"
        ),
    }

    def measure(self, analysis: Analysis) -> Reals:
        out = np.empty((analysis.block.frames, len(self.channels)))
        _balance(analysis.magnitude, out)
        return out


class Timbre(Family):
    """The shape of the frame's spectrum."""

    channels = {
        "warmth": channel("share of the power from 100 to 500 Hz"),
        "clarity": channel("share of the power from 2 to 5 kHz"),
        "alpha_ratio": channel(
            "power from 50 Hz to 1 kHz, over 1 to 5 kHz", _GEMAPS, -20, 40, "dB"
        ),
        "a_weighted_level": channel(
            "A-weighted mean square; silence is -120", "IEC 61672", -120, 0, "dB of full scale"
        ),
        "flux": channel("distance from the last frame's magnitudes, each of unit length, over √2"),
        "entropy": channel("entropy of the bins' shares of the power, over its greatest"),
        "concentration": channel("sum of the squares of the bins' shares of the power"),
        "smoothness": channel("1 / (1 + mean step between neighbouring mel bands / 3 dB)"),
        "spectral_autocorrelation": channel(
            "best correlation of the magnitudes below 5.5 kHz with themselves, 86 to 990 Hz higher"
        ),
        "sharpness": channel(
            "0.11 * mean Bark, weighted by loudness and raised above 16 Bark",
            "Zwicker & Fastl",
            high=5,
            unit="acum",
        ),
        "hammarberg_index": channel(
            "strongest bin below 2 kHz, over the strongest from 2 to 5 kHz", _GEMAPS, -20, 60, "dB"
        ),
        "low_slope": channel(
            "slope of a line through the levels below 500 Hz", _GEMAPS, -200, 200, "dB per kHz"
        ),
    }

    def __init__(self) -> None:
        self._last_unit, self._comb = np.zeros(_BINS), np.zeros(_COMB_BINS)

    def measure(self, analysis: Analysis) -> Reals:
        power, magnitude = analysis.power, analysis.magnitude
        out = np.zeros((len(power), len(self.channels)))
        sums, levels = _ranges().of(power), decibels(power)
        mel, specific = analysis.mel_decibels, analysis.specific_loudness
        _timbre(power, magnitude, levels, sums, mel, specific, self._last_unit, self._comb, out)
        return out


class Cepstrum(Family):
    """The outline of the mel spectrum. The first is its level."""

    channels = {
        f"mfcc_{order}": channel(
            "cosine transform of the 128 mel bands' levels",
            "as librosa's `mfcc`",
            *((-200, 200) if order else (-1200, 200)),
            unit="dB",
        )
        for order in range(_CEPSTRA)
    }

    def measure(self, analysis: Analysis) -> Reals:
        return _cosines().of(analysis.mel_decibels)


class Contrast(Family):
    """How far each octave's peaks stand above its valleys."""

    channels = {
        f"contrast_{band}": channel(
            "10 log₁₀ of a band's top 2% of magnitudes over its bottom 2%; "
            "the bands part at 200, 400 ... 6,400 Hz",
            "Jiang et al. 2002, as librosa's `spectral_contrast`",
            high=60,
        )
        for band in range(len(_OCTAVE_EDGES) - 1)
    }

    def measure(self, analysis: Analysis) -> Reals:
        ordered = analysis.magnitude.astype(np.float32)  # It sorts twice as fast.
        octaves, ends = _octaves()
        for octave in octaves:
            ordered[:, octave].sort()
        levels = decibels(ends.of(ordered))
        return levels[:, 1::2] - levels[:, ::2]


@cache
def _ranges() -> Bands:
    ends = (0, np.inf), (100, 500), (2000, 5000), (50, 1000), (1000, 5000)
    squared = HERTZ**2
    poles = (squared + 20.6**2) * (squared + 12_194**2) / 12_194**2
    a_weights = 10**0.2 * squared**4 / (poles**2 * (squared + 107.7**2) * (squared + 737.9**2))
    rows = [(low <= HERTZ) & (high > HERTZ) for low, high in ends]
    return Bands(np.array([*rows, a_weights * to_mean_square(WINDOW)]))


@cache
def _cosines() -> Bands:
    rows = np.cos(np.outer(np.arange(_CEPSTRA), np.arange(MEL_BANDS) + 0.5) * np.pi / MEL_BANDS)
    return Bands(rows / np.linalg.norm(rows, axis=1, keepdims=True))


@cache
def _octaves() -> tuple[list[slice], Bands]:
    """Each band's bins, and the means of the first and the last few of each."""
    edges: NDArray[np.intp] = np.searchsorted(HERTZ, _OCTAVE_EDGES, "right") - 1
    octaves = [slice(low, high) for low, high in pairwise([*edges[:-1], _BINS])]
    ends = np.zeros((len(octaves), 2, _BINS))
    for (bottom, top), octave in zip(ends, octaves, strict=True):
        count = max(round(0.02 * (octave.stop - octave.start + 1)), 1)
        bottom[octave][:count] = top[octave][-count:] = 1 / count
    return octaves, Bands(ends.reshape(-1, _BINS))


@kernel
def _balance(magnitudes: Reals, out: Reals) -> None:
    for frame in range(len(out)):
        magnitude = magnitudes[frame]
        summed = power = logarithms = 0.0
        for index in range(_BINS):
            summed += magnitude[index]
            power += max(magnitude[index] ** 2, FLOOR)
        for first in range(0, _BINS, _FACTORS):
            product = 1.0
            for offset in range(_FACTORS):
                product *= max(magnitude[first + offset], math.sqrt(FLOOR))
            logarithms += math.log(product)
        out[frame, 0] = dot(magnitude, HERTZ) / (summed + FLOOR)
        out[frame, 1] = min(math.exp(2 * logarithms / _BINS) / (power / _BINS), 1.0)


@kernel
def _timbre(
    powers: Reals,
    magnitudes: Reals,
    bin_levels: Reals,
    range_sums: Reals,
    mel: Reals,
    specific: Reals,
    last_unit: Reals,
    comb: Reals,
    rows: Reals,
) -> None:
    for frame in range(len(rows)):
        power, magnitude, levels = powers[frame], magnitudes[frame], bin_levels[frame]
        sums, out = range_sums[frame], rows[frame]
        total = sums[0] + FLOOR
        to_unit = 1 / math.sqrt(total)
        moved = 0.0
        for index in range(_BINS):
            moved += (magnitude[index] * to_unit - last_unit[index]) ** 2
            last_unit[index] = magnitude[index] * to_unit
        steps = 0.0
        for band in range(1, MEL_BANDS):
            steps += abs(mel[frame, band] - mel[frame, band - 1])
        low = high = levels[0] - 1000
        for index in range(_BELOW_2000):
            low = max(low, levels[index])
        for index in range(_BELOW_2000, _BELOW_5000):
            high = max(high, levels[index])
        information = 10 * math.log10(total) * sums[0] - dot(power, levels)
        loudness = CRITICAL_BANDS * loudness_of(specific[frame])

        out[0], out[1] = sums[1] / total, sums[2] / total
        out[2] = 10 * math.log10((sums[3] + FLOOR) / (sums[4] + FLOOR))
        out[3] = 10 * math.log10(max(sums[5], _QUIETEST))
        out[4] = math.sqrt(moved / 2)
        out[5] = max(information, 0.0) / (total * _DECIBELS_IN_A_BIT * math.log2(_BINS))
        out[6] = dot(power, power) / total**2
        out[7] = 1 / (1 + steps / (MEL_BANDS - 1) / 3)
        out[8] = _combing(magnitude, comb)
        out[9] = dot(specific[frame], _SHARPNESS) / (loudness + FLOOR)
        out[10] = low - high
        out[11] = dot(levels[1:_BELOW_500], _SLOPE)


@kernel
def _combing(magnitude: Reals, comb: Reals) -> float:
    mean = best = 0.0
    for index in range(_COMB_BINS):
        mean += magnitude[index] / _COMB_BINS
    for index in range(_COMB_BINS):
        comb[index] = magnitude[index] - mean
    for lag in range(_NEAREST_TOOTH, _FARTHEST_TOOTH + 1):
        best = max(best, dot(comb[lag:], comb))
    return best / (dot(comb, comb) + FLOOR)
