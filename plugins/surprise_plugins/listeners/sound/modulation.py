"""How fast and how deeply the loudness swings."""

import math

import numpy as np
from numpy.typing import NDArray

from surprise_live.plugins import SOUND_FRAME_RATE
from surprise_live.toolkit.models import kernel
from surprise_plugins.listeners.consonance.spectrum import Reals
from surprise_plugins.listeners.sound.analysis import (
    CRITICAL_BANDS,
    Analysis,
    Family,
    channel,
    share,
)
from surprise_plugins.listeners.sound.energy import loudness_of

_OCTAVES = np.arange(-1.0, 5.0)
_RATES = 2**_OCTAVES  # Hertz.
# Each filter is two resonators in a row, a quarter of their rate wide.
_POLES = np.exp(2 * np.pi * _RATES / SOUND_FRAME_RATE * (1j - 0.25))
_GAINS = 1 - np.abs(_POLES)
_AT_4_HZ = 1 - math.exp(-2 * math.pi * 4 / SOUND_FRAME_RATE)
_MEAN_SHARE, _SWING_SHARE = share(1), share(0.5)
_INAUDIBLE = 1e-3  # A loudness.
_SHALLOW = 1e-6  # A squared depth.


class Modulation(Family):
    """Means have a half-life of 1 s. The slowest filter takes some seconds to settle."""

    channels = {
        **{
            f"modulation_{rate:g}".replace(".", "_"): channel(
                f"amplitude of loudness's swing near {rate:g} Hz, over its mean"
            )
            for rate in _RATES
        },
        "modulation_centroid": channel(
            "geometric mean of those six rates, weighted by squared depth", "", 0, 16, "Hz"
        ),
        "modulation_bandwidth": channel(
            "their standard deviation, weighted likewise", high=2.5, unit="octaves"
        ),
        "fluctuation_strength": channel(
            "summed swing of each critical band's loudness, weighted by 2 / (f/4 + 4/f) at f Hz, "
            "over their mean",
            "after Fastl 1982",
        ),
    }

    def __init__(self) -> None:
        self._mean = np.zeros(2)  # Of loudness, and the weight behind it.
        self._resonators = np.zeros((len(_RATES), 2), complex)
        self._bands = np.zeros((CRITICAL_BANDS, 3))

    def measure(self, analysis: Analysis) -> Reals:
        out = np.empty((analysis.block.frames, len(self.channels)))
        _measure(analysis.specific_loudness, self._mean, self._resonators, self._bands, out)
        return out


@kernel
def _measure(
    specific: Reals, mean: Reals, resonators: NDArray[np.complex128], bands: Reals, rows: Reals
) -> None:
    for frame in range(len(rows)):
        out, loudness = rows[frame], loudness_of(specific[frame])
        mean[1] += _MEAN_SHARE * (1 - mean[1])
        mean[0] += _MEAN_SHARE / mean[1] * (loudness - mean[0])
        size = max(mean[0], _INAUDIBLE)

        weight, first, second = _SHALLOW, 0.0, 0.0
        for rate in range(len(_RATES)):
            swing = complex(loudness - mean[0])
            for stage in range(2):
                swing = _POLES[rate] * resonators[rate, stage] + _GAINS[rate] * swing
                resonators[rate, stage] = swing
            out[rate] = 2 * math.sqrt(swing.real**2 + swing.imag**2) / size
            weight += out[rate] ** 2
            first += out[rate] ** 2 * _OCTAVES[rate]
            second += out[rate] ** 2 * _OCTAVES[rate] ** 2
        out[6] = 2 ** (first / weight) if weight > 2 * _SHALLOW else 0.0
        out[7] = math.sqrt(max(second / weight - (first / weight) ** 2, 0.0))

        # A high pass and a low pass at 4 Hz have just Fastl's curve between them.
        swings = 0.0
        for band in range(CRITICAL_BANDS):
            filters = bands[band]
            filters[0] += _AT_4_HZ * (specific[frame, band] - filters[0])
            filters[1] += _AT_4_HZ * (specific[frame, band] - filters[0] - filters[1])
            filters[2] += _SWING_SHARE * (filters[1] ** 2 - filters[2])
            swings += 2 * math.sqrt(2 * filters[2])
        out[8] = swings / CRITICAL_BANDS / size
