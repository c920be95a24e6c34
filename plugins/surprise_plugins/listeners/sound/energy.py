"""How strong the sound is, and how that changes."""

import math

import numpy as np

from surprise_live.plugins import HOP, SOUND_FRAME_RATE
from surprise_live.toolkit.models import kernel
from surprise_plugins.listeners.consonance.spectrum import Reals, dot
from surprise_plugins.listeners.sound.analysis import (
    CRITICAL_BANDS,
    FLOOR,
    MEL_BANDS,
    WINDOW,
    Analysis,
    Family,
    channel,
)


class Energy(Family):
    """Full scale is an amplitude of 1."""

    channels = {
        "amplitude": channel("root mean square of the window", "as librosa's `rms`"),
        "amplitude_velocity": channel(
            "change of amplitude from the last frame", "", -10, 10, "per second"
        ),
        "amplitude_acceleration": channel(
            "change of that velocity from the last frame", "", -1000, 1000, "per second²"
        ),
        "loudness": channel(
            "mean, over 24 critical bands, of (24 * mean square) ^ 0.23", "after Zwicker & Fastl"
        )._replace(is_sent=True),
        "onset_strength": channel(
            "mean rise of the mel bands from the last frame",
            "as librosa's `onset_strength`",
            high=10,
            unit="dB",
        )._replace(is_sent=True),
    }

    def __init__(self) -> None:
        self._last = np.zeros(2)  # Amplitude and velocity.
        self._last_mel = np.full(MEL_BANDS, 10 * math.log10(FLOOR))

    def measure(self, analysis: Analysis) -> Reals:
        out = np.empty((analysis.block.frames, len(self.channels)))
        samples = analysis.block.reaching_back(WINDOW)
        specific, mel = analysis.specific_loudness, analysis.mel_decibels
        _measure(samples, specific, mel, self._last, self._last_mel, out)
        return out


@kernel
def loudness_of(specific: Reals) -> float:
    total = 0.0
    for band in range(CRITICAL_BANDS):
        total += specific[band]
    return total / CRITICAL_BANDS


@kernel
def _measure(
    samples: Reals, specific: Reals, mel: Reals, last: Reals, last_mel: Reals, out: Reals
) -> None:
    for frame in range(len(out)):
        window = samples[frame * HOP : frame * HOP + WINDOW]
        amplitude = math.sqrt(dot(window, window) / WINDOW)
        velocity = (amplitude - last[0]) * SOUND_FRAME_RATE
        rise = 0.0
        for band in range(MEL_BANDS):
            rise += max(mel[frame, band] - last_mel[band], 0.0)
            last_mel[band] = mel[frame, band]
        out[frame, 0], out[frame, 1] = amplitude, velocity
        out[frame, 2] = (velocity - last[1]) * SOUND_FRAME_RATE
        out[frame, 3], out[frame, 4] = loudness_of(specific[frame]), rise / MEL_BANDS
        last[0], last[1] = amplitude, velocity
