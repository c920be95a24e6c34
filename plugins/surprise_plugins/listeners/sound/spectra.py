"""Power spectra of the latest samples, and their sums over bands."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import SOUND_RATE
from surprise_live.plugins import HOP
from surprise_live.toolkit.models import kernel
from surprise_plugins.listeners.consonance.spectrum import Reals, dot

LONGEST_WINDOW = 8192


class Block:
    """Some frames, with the samples before them that their windows reach back to."""

    def __init__(self, samples: Reals | None = None, first: int = 0) -> None:
        self._samples = np.zeros(LONGEST_WINDOW) if samples is None else samples
        self.first = first  # How many frames came before.
        self.frames = (len(self._samples) - LONGEST_WINDOW) // HOP

    def then(self, frames: NDArray[np.float32]) -> "Block":
        samples = np.concatenate([self._samples[-LONGEST_WINDOW:], frames.ravel()])
        return Block(samples, self.first + self.frames)

    def every(self, step: int) -> range:
        """The places in it of every `step`th frame of the sound."""
        return range((-self.first - 1) % step, self.frames, step)

    def reaching_back(self, size: int) -> Reals:
        """The samples from the start of a window of this size that ends with the first frame."""
        return self._samples[LONGEST_WINDOW + HOP - size :]

    def power(self, size: int, step: int = 1) -> Reals:
        """Under a Hann window that ends with every `step`th frame, (steps, size / 2 + 1).

        It is unscaled, as librosa's is.
        """
        places = self.every(step)
        samples = self.reaching_back(size)[places.start * HOP :]
        strides = step * HOP * samples.itemsize, samples.itemsize
        windows = np.ndarray((len(places), size), float, samples, strides=strides)
        spectra = np.fft.rfft(windows * _hann(size))
        power = np.empty(spectra.shape)
        _square(spectra.ravel(), power.ravel())
        return power


class Bands:
    """Weighted sums of a spectrum's bins. Each row of `weights` is one band, and is mostly 0."""

    def __init__(self, weights: Reals) -> None:
        spans = [(bins[0], bins[-1] + 1) for bins in map(np.flatnonzero, weights)]
        self._spans = np.array(spans)
        self._weights = np.concatenate(
            [row[start:end] for row, (start, end) in zip(weights, spans, strict=True)]
        )

    def of(self, power: NDArray[np.floating]) -> Reals:
        """From (frames, bins) to (frames, bands)."""
        sums = np.empty((len(power), len(self._spans)))
        _sum_bands(power, self._spans, self._weights, sums)
        return sums


def hertz_of_bins(size: int) -> Reals:
    return np.asarray(np.fft.rfftfreq(size, 1 / SOUND_RATE), float)


def to_mean_square(size: int) -> float:
    """Times this, a power spectrum sums to the mean square of the samples."""
    return 16 / (3 * size**2)


@cache
def _hann(size: int) -> Reals:
    return np.hanning(size + 1)[:-1]


@kernel
def _square(spectra: NDArray[np.complex128], power: Reals) -> None:
    for index in range(len(power)):
        power[index] = spectra[index].real ** 2 + spectra[index].imag ** 2


@kernel
def _sum_bands(power: Any, spans: NDArray[np.int64], weights: Reals, sums: Reals) -> None:
    for frame in range(len(power)):
        used = 0
        for band in range(len(spans)):
            bins = power[frame][spans[band, 0] : spans[band, 1]]
            sums[frame, band] = dot(bins, weights[used:])
            used += len(bins)
