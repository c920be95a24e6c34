"""Changes the rate of a stream. Its blocks may be of any length, and times stay as they were."""

import numpy as np
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]

_SMOOTH_RATIO = 2.5  # From this ratio of rates, a filtered signal is smooth between its samples.
_FILTER_PERIODS = 12  # Of the new rate, on each side of the filter's centre.
_KAISER_BETA = 7.0  # 70 dB down.


class Resampler:
    """soxr's own filters hold back 10 to 40 ms.

    A `prompt` Resampler holds back under 1 ms on the way to a much lower rate, by putting a short
    filter before soxr's cubic interpolation. It is flat up to 0.8 of the new Nyquist frequency.
    """

    def __init__(self, rate: float, new_rate: float, *, prompt: bool = False) -> None:
        ratio = rate / new_rate
        is_filtered = prompt and ratio >= _SMOOTH_RATIO
        quality = "QQ" if is_filtered or ratio == 1 else "HQ"
        self._stream = soxr.ResampleStream(rate, new_rate, 1, quality=quality)
        self._reach = round(_FILTER_PERIODS * ratio) if is_filtered else 0
        taps = np.sinc(np.arange(-self._reach, self._reach + 1) / ratio)
        taps *= np.kaiser(len(taps), _KAISER_BETA)
        self._taps = taps / taps.sum()
        self._tail = np.zeros(self._reach, np.float32)

    def convert(self, samples: Samples, *, is_last: bool = False) -> Samples:
        if self._reach:
            ending = np.zeros(self._reach * is_last, np.float32)
            joined = np.concatenate([self._tail, samples, ending])
            self._tail, samples = joined[-2 * self._reach :], joined[:0]
            if len(joined) >= len(self._taps):
                samples = np.convolve(joined, self._taps, "valid").astype(np.float32)
        converted: Samples = self._stream.resample_chunk(samples, last=is_last)
        return converted
