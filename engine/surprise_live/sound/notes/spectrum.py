"""What the network is given every 10 ms, in training and in playing alike.

Three views of the newest sound, each in thirds of a semitone: a long window for pitch, a short one
for timing, and a middling one whose power is moved to its instantaneous frequency, which is sharp
even in the bass. All are in decibels below the recent peak, so gain changes nothing.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surprise_live.jit import kernel
from surprise_live.model.kernels import Floats

Bytes = NDArray[np.uint8]
Spectra = NDArray[np.complexfloating[Any, Any]]

RATE = 16_000
HOP = 160  # Samples from one frame to the next.
SPAN = 1536  # Samples that a frame looks back over.
LOWEST, ROWS = 28, 72  # The pitches that can be found: E1 to Eb7.

_SIZE = 2048
_FIRST_BIN, _BINS = 24, 285  # The pitch of the first bin, and their number.
_LONG, _SHORT, _SHARP = range(_VIEWS := 3)
_BANDS = 47  # Mel bands, which show vowels, consonants and knocks.
_MULTIPLES = np.array([1, 2, 3, 4, 5, 6, 7, 8, 1 / 3, 1 / 2, 3 / 2])
_STEPS = 3  # A frame's bytes count thirds of a decibel,
_PEAK = 228  # and this is the recent peak.
_RELEASE = 10 ** (-0.4 * HOP / RATE)  # The peak falls by 4 dB a second,
SILENCE = 1e-20  # but no further than this power.

OUTLINE = _BANDS + 1  # The bands, and how far the peak has just risen.
FRAME = _VIEWS * _BINS + OUTLINE
PARTIALS = len(_MULTIPLES) * 3 * _VIEWS


def _taper(length: int, fall: int) -> NDArray[np.float64]:
    """A window that rises slowly and falls quickly, so that the newest sound counts at once."""
    phase = np.interp(np.arange(SPAN) + 0.5, [SPAN - length, SPAN - fall, SPAN], [0, 0.5, 1])
    window = np.sin(np.pi * phase) ** 2
    return np.asarray(window / window.sum())


def _in_fft_bins(pitches: NDArray[np.float64]) -> NDArray[np.float64]:
    return 440 * 2 ** ((pitches - 69) / 12) * _SIZE / RATE


_MIDDLING = _taper(800, 240)
_TAPERS = np.array(
    [_taper(SPAN, 320), _taper(448, 128), _MIDDLING, np.gradient(_MIDDLING)], np.float32
)
_CENTRES = _in_fft_bins(_FIRST_BIN + np.arange(_BINS) / 3)
_WIDTHS = np.maximum(_CENTRES * math.log(2) / 36, 1)
_BAND_EDGES = (np.geomspace(700 + 60, 700 + 7800, _BANDS + 1) - 700) * _SIZE / RATE
# For each pitch and multiple, the lowest of the three bins around it.
_AROUND = 3 * (LOWEST - _FIRST_BIN + np.arange(ROWS))[:, None] - 1
_AROUND = _AROUND + np.rint(36 * np.log2(_MULTIPLES)).astype(np.int64)


class Analyser:
    """Turns windows of sound into frames. Its only memory is the recent peak."""

    def __init__(self) -> None:
        self.peak = SILENCE  # A power.
        self._sums = np.zeros((2, _SIZE // 2 + 2))
        self._sharp = np.zeros(_BINS + 1)

    def analyse(self, windows: Floats) -> Bytes:
        """(frames, SPAN) samples, each HOP later than the last, to (frames, FRAME)."""
        centred = windows - windows.mean(axis=1, keepdims=True)
        spectra = np.fft.rfft(centred[:, None] * _TAPERS, _SIZE)
        frames = np.empty((len(windows), FRAME), np.uint8)
        self.peak = _measure(spectra, self.peak, self._sums, self._sharp, frames)
        return frames

    def loudness(self, frame: Bytes, row: int) -> float:
        """Decibels of a pitch's first four partials, in the frame that was analysed last."""
        middles = _AROUND[row, :4] + 1
        steps = frame[_VIEWS * middles[middles < _BINS] + _SHORT].astype(float) - _PEAK
        return 10 * math.log10(self.peak * np.sum(10 ** (steps / (10 * _STEPS))))


@kernel
def spread(frame: Bytes, partials: Floats, outline: Floats) -> None:
    """A frame as the network takes it: (ROWS, PARTIALS) and (OUTLINE,), from -2 to 2."""
    for row in range(ROWS):
        for multiple in range(len(_MULTIPLES)):
            first = _VIEWS * _AROUND[row, multiple]
            is_heard = 0 <= first <= _VIEWS * (_BINS - 3)
            source, target = frame[first if is_heard else 0 :], partials[row, 9 * multiple :]
            for index in range(9):
                target[index] = source[index] * np.float32(is_heard / 64) - np.float32(2)
    for band in range(OUTLINE):
        outline[band] = frame[_VIEWS * _BINS + band] / 64 - 2


@kernel
def _measure(
    spectra: Spectra,
    peak: float,
    sums: NDArray[np.float64],
    sharp: NDArray[np.float64],
    frames: Bytes,
) -> float:
    for index in range(len(frames)):
        spectrum, frame = spectra[index], frames[index]
        for view in (_LONG, _SHORT):
            for line in range(spectrum.shape[1]):
                sums[view, line + 1] = sums[view, line] + _power(spectrum[view, line])
        _sharpen(spectrum[2], spectrum[3], sharp)

        before = max(peak * _RELEASE, SILENCE)
        peak = max(before, _between(sums[_SHORT], _BAND_EDGES[0], _BAND_EDGES[-1]))
        for place in range(_BINS):
            low, high = _CENTRES[place] - _WIDTHS[place] / 2, _CENTRES[place] + _WIDTHS[place] / 2
            for view in (_LONG, _SHORT):
                frame[_VIEWS * place + view] = _byte(4 * _between(sums[view], low, high) / peak)
            frame[_VIEWS * place + _SHARP] = _byte(sharp[place] / peak)
        for band in range(_BANDS):
            power = _between(sums[_SHORT], _BAND_EDGES[band], _BAND_EDGES[band + 1])
            frame[_VIEWS * _BINS + band] = _byte(power / peak)
        frame[-1] = _byte((before / peak) ** 4)
    return peak


@kernel
def _sharpen(plain: Spectra, sloped: Spectra, sharp: NDArray[np.float64]) -> None:
    """Reassignment (Auger and Flandrin, 1995). `sloped` is through the window's derivative."""
    for place in range(len(sharp)):
        sharp[place] = 0
    for line in range(len(plain)):
        power = _power(plain[line])
        turn = np.complex128(sloped[line]) * np.complex128(plain[line]).conjugate()
        true_line = line - turn.imag / (power + 1e-60) * _SIZE / (2 * math.pi)
        if _CENTRES[0] <= true_line < _CENTRES[-1]:
            position = 36 * math.log2(true_line / _CENTRES[0])
            below = int(position)
            sharp[below] += power * (below + 1 - position)
            sharp[below + 1] += power * (position - below)


@kernel
def _power(value: np.complex64) -> float:
    return np.float64(value.real) ** 2 + np.float64(value.imag) ** 2


@kernel
def _between(sums: NDArray[np.float64], low: float, high: float) -> float:
    """The power between two fractional lines of a spectrum, from its running sums."""
    first, last = int(low + 0.5), int(high + 0.5)
    below = sums[first] + (low + 0.5 - first) * (sums[first + 1] - sums[first])
    return float(sums[last] + (high + 0.5 - last) * (sums[last + 1] - sums[last]) - below)


@kernel
def _byte(power: float) -> int:
    steps = _PEAK + 10 * _STEPS * math.log10(max(power, 1e-12))
    return int(min(max(steps + 0.5, 0), 255))
