"""Tempo and pulse, from a running autocorrelation of the rises in loudness, and their peaks."""

import math

import numpy as np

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

_PER_MINUTE = 60 * SOUND_FRAME_RATE
_SHORTEST_BEAT, _LONGEST_BEAT = int(_PER_MINUTE / 240), int(_PER_MINUTE / 40) + 1  # Frames.
_LAGS = 3 * _LONGEST_BEAT + 3
_PREFERENCE = np.exp(-(np.log2(np.arange(0.5, _LAGS) * 120 / _PER_MINUTE) ** 2) / 2)
_FAINTEST_PULSE = 0.1
_STEADY = 0.002  # Of the loudness. Smaller rises are the ripple of a steady sound.
_INAUDIBLE = 1e-3  # A loudness.
_BASS_BANDS = 2  # Up to 200 Hz.
_SMOOTHING, _MEAN_SHARE, _CORRELATION_SHARE, _TEMPO_SHARE = map(share, (0.02, 1, 3, 2))

_ONSET_SECONDS = 4
_SHORTEST_GAP = 11  # Frames.
_MOST_ONSETS = (
    int(_ONSET_SECONDS * SOUND_FRAME_RATE) // _SHORTEST_GAP + 3
)  # With an empty one last.

_RISE, _MEAN, _BASS_RISE, _BASS_MEAN, _LOUDNESS, _WEIGHT, _IS_RISING, _BEAT, _STABILITY = range(9)


class Rhythm(Family):
    """The *rises* are those of the critical bands' loudness from frame to frame, summed.

    The *correlation* is of the rises with their own past, with a half-life of 3 s. An *onset* is a
    peak of the rises at 1.4 times their mean, and at least 64 ms after the last.
    """

    channels = {
        "tempo": channel(
            "the peak of the correlation, weighted towards 120; 0 with no pulse",
            "after Ellis 2007",
            high=240,
            unit="beats a minute",
        )._replace(is_sent=True),
        "pulse_clarity": channel("the correlation at one beat", "after Lartillot et al. 2008"),
        "beat_strength": channel("√(the covariance at one beat) * 10, over the mean loudness"),
        "metricality": channel(
            "mean of the better correlation at ½ or ⅓ beat, and the better at 2 or 3 beats"
        ),
        "bass_groove": channel(
            "the correlation at one or two beats, of the rises below 200 Hz",
            "after Stupacher et al. 2016",
        ),
        "tempo_stability": channel(
            "recent share of the time (half-life 2 s) that the tempo was within 4% of its mean"
        ),
        "event_density": channel("onsets in the last 4 s", high=16, unit="per second"),
        "syncopation": channel(
            "share of their strength that is over ⅛ beat off the beats through the strongest"
        ),
        "isochrony": channel(
            "1 - mean of |a - b| / (a + b), for neighbouring gaps between them",
            "after Grabe & Low 2002",
        ),
        "regularity": channel("1 - standard deviation of those gaps, over their mean"),
    }

    def __init__(self) -> None:
        self._state, self._last = np.zeros(9), np.zeros(CRITICAL_BANDS)
        self._past, self._covariances = np.zeros((2, 2, _LAGS))  # Of all bands, and of the bass.
        self._onsets = np.zeros((_MOST_ONSETS, 2))  # Age in frames, and strength; newest first.

    def measure(self, analysis: Analysis) -> Reals:
        out = np.zeros((analysis.block.frames, len(self.channels)))
        memory = self._state, self._last, self._past, self._covariances, self._onsets
        _measure(analysis.specific_loudness, *memory, out)
        return out


@kernel
def _measure(
    specific: Reals,
    state: Reals,
    last: Reals,
    past: Reals,
    covariances: Reals,
    onsets: Reals,
    rows: Reals,
) -> None:
    for frame in range(len(rows)):
        rise = bass = 0.0
        for band in range(CRITICAL_BANDS):
            rise += max(specific[frame, band] - last[band], 0.0)
            last[band] = specific[frame, band]
            if band == _BASS_BANDS - 1:
                bass = rise
        before = state[_RISE]
        state[_RISE] += _SMOOTHING * (rise / CRITICAL_BANDS - before)
        state[_BASS_RISE] += _SMOOTHING * (bass / _BASS_BANDS - state[_BASS_RISE])
        state[_WEIGHT] += _MEAN_SHARE * (1 - state[_WEIGHT])
        new = _MEAN_SHARE / state[_WEIGHT]
        state[_MEAN] += new * (state[_RISE] - state[_MEAN])
        state[_BASS_MEAN] += new * (state[_BASS_RISE] - state[_BASS_MEAN])
        state[_LOUDNESS] += new * (loudness_of(last) - state[_LOUDNESS])
        loudness = max(state[_LOUDNESS], _INAUDIBLE)

        _correlate(state[_RISE] - state[_MEAN], past[0], covariances[0])
        _correlate(state[_BASS_RISE] - state[_BASS_MEAN], past[1], covariances[1])
        has_peaked = state[_IS_RISING] > 0 and state[_RISE] <= before
        is_onset = has_peaked and before > 1.4 * state[_MEAN] + _STEADY * loudness
        state[_IS_RISING] = state[_RISE] - before
        count = _age(onsets, before if is_onset else 0.0)

        # With no onsets left, the correlations have nothing to say of the present.
        out = rows[frame]
        beat = _pulse(covariances, loudness, out) if count > 1 else 0.0
        is_steady = abs(beat - state[_BEAT]) < 0.04 * beat
        state[_BEAT] += (_TEMPO_SHARE if is_steady else 4 * _TEMPO_SHARE) * (beat - state[_BEAT])
        state[_STABILITY] += _TEMPO_SHARE * (is_steady - state[_STABILITY])
        out[5], out[6] = state[_STABILITY], count / _ONSET_SECONDS
        _spacing(onsets, count, beat, out)


@kernel
def _correlate(x: float, past: Reals, covariances: Reals) -> None:
    for lag in range(_LAGS - 1, 0, -1):
        past[lag] = past[lag - 1]
    past[0] = x
    for lag in range(_LAGS):
        covariances[lag] += _CORRELATION_SHARE * (x * past[lag] - covariances[lag])


@kernel
def _age(onsets: Reals, strength: float) -> int:
    """Let a frame pass, with an onset of this strength or none, and count those that are left."""
    count = 0
    while onsets[count, 1] > 0 and onsets[count, 0] < _ONSET_SECONDS * SOUND_FRAME_RATE - 1:
        onsets[count, 0] += 1
        count += 1
    if strength > 0 and (count == 0 or onsets[0, 0] >= _SHORTEST_GAP):
        for index in range(count, 0, -1):
            onsets[index, 0], onsets[index, 1] = onsets[index - 1, 0], onsets[index - 1, 1]
        onsets[0, 0], onsets[0, 1] = 0, strength
        count += 1
    onsets[count, 1] = 0
    return count


@kernel
def _pulse(covariances: Reals, loudness: float, out: Reals) -> float:
    """Fill in the first five channels, and return the frames in a beat, or 0."""
    whole, bass = covariances[0], covariances[1]
    variance = whole[0] + (_STEADY * loudness) ** 2
    best, score = 0, 0.0
    for lag in range(_SHORTEST_BEAT, _LONGEST_BEAT):
        is_peak = whole[lag - 1] < whole[lag] >= whole[lag + 1]
        if is_peak and whole[lag] * _PREFERENCE[lag] > score:
            best, score = lag, whole[lag] * _PREFERENCE[lag]
    if best == 0 or whole[best] < _FAINTEST_PULSE * variance:
        return 0.0
    below, above = whole[best - 1] - whole[best], whole[best + 1] - whole[best]
    beat: float = best + (below - above) / (2 * (below + above))
    half, third = int(beat / 2 + 0.5), int(beat / 3 + 0.5)
    two, three = int(2 * beat + 0.5), int(3 * beat + 0.5)
    faster, slower = max(whole[half], whole[third], 0.0), max(whole[two], whole[three], 0.0)
    out[0] = min(_PER_MINUTE / beat, 240.0)
    out[1] = min(whole[best] / variance, 1.0)
    out[2] = min(10 * math.sqrt(whole[best]) / loudness, 1.0)
    out[3] = min((faster + slower) / 2 / variance, 1.0)
    out[4] = min(max(bass[best], bass[two], 0.0) / (bass[0] + variance), 1.0)
    return beat


@kernel
def _spacing(onsets: Reals, count: int, beat: float, out: Reals) -> None:
    """Fill in the last three channels."""
    if count < 3:
        return
    strongest, squares, unevenness = 0, 0.0, 0.0
    for index in range(1, count):
        gap = onsets[index, 0] - onsets[index - 1, 0]
        squares += gap**2
        if index > 1:
            other = onsets[index - 1, 0] - onsets[index - 2, 0]
            unevenness += abs(gap - other) / (gap + other)
        if onsets[index, 1] > onsets[strongest, 1]:
            strongest = index
    mean = (onsets[count - 1, 0] - onsets[0, 0]) / (count - 1)
    out[8] = 1 - unevenness / (count - 2)
    out[9] = max(1 - math.sqrt(max(squares / (count - 1) - mean**2, 0.0)) / mean, 0.0)
    if beat > 0:
        total = off_the_beat = 0.0
        for index in range(count):
            beats = (onsets[index, 0] - onsets[strongest, 0]) / beat
            total += onsets[index, 1]
            if abs(beats - math.floor(beats + 0.5)) > 1 / 8:
                off_the_beat += onsets[index, 1]
        out[7] = off_the_beat / total
