"""The partials' pitch classes, and how they stand to those of the last seconds."""

import math

import numpy as np

from surprise_live.events import PITCH_CLASS_NAMES
from surprise_live.toolkit.models import kernel
from surprise_plugins.listeners.consonance.spectrum import Reals, dot
from surprise_plugins.listeners.sound.analysis import Analysis, Family, channel, share
from surprise_plugins.listeners.sound.partials import PARTIALS_STEP


def _in_every_key(*profiles: list[float]) -> Reals:
    return np.array([np.roll(profile, tonic) for profile in profiles for tonic in range(12)], float)


# Krumhansl and Kessler's probe-tone ratings, centred and of unit length.
_KEYS = _in_every_key(
    [6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88],
    [6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17],
)
_KEYS -= _KEYS.mean(axis=1, keepdims=True)
_KEYS /= np.linalg.norm(_KEYS, axis=1, keepdims=True)
_SCALES = _in_every_key([1, 0, 1, 0, 1, 1, 0, 1, 0, 1, 0, 1])
# The circles of fifths, minor thirds and major thirds, each as a sine and a cosine.
_TONNETZ = np.array(
    [
        radius * wave(np.pi * turn * np.arange(12))
        for turn, radius in ((7 / 6, 1), (3 / 2, 1), (2 / 3, 0.5))
        for wave in (np.sin, np.cos)
    ]
)
_RECENT_SHARE, _CONTEXT_SHARE = share(0.25, PARTIALS_STEP), share(4, PARTIALS_STEP)
_UNHEARD = 0.02  # The share of the context that is spread over all twelve.
_HARTE, _KRUMHANSL = "Harte et al. 2006", "Krumhansl & Kessler 1982"


class Harmony(Family):
    """The *recent* chroma is a running mean with a half-life of 0.25 s; the *context*, of 4 s.

    Pitch classes are those of A = 440 Hz.
    """

    step = PARTIALS_STEP
    channels = {
        **{
            f"chroma_{number}": channel(
                "power of the partials nearest a pitch class, over the strongest class's; C is 0"
            )
            for number in range(len(PITCH_CLASS_NAMES))
        },
        **{
            f"tonnetz_{number}": channel(
                "the chroma's centre on the circles of fifths, minor thirds and major thirds",
                f"{_HARTE}, as librosa's `tonnetz`",
                low=-1,
            )
            for number in range(len(_TONNETZ))
        },
        "pitch_class_entropy": channel("entropy of the chroma, over its greatest"),
        "harmonic_change": channel(
            "Tonnetz distance from the recent chroma", f"after {_HARTE}", high=3
        ),
        "voice_leading_distance": channel(
            "least mean distance that turns the recent chroma into this one",
            high=6,
            unit="semitones",
        ),
        "key_clarity": channel(
            "best correlation of the context with any key's profile", _KRUMHANSL
        ),
        "tonal_stability": channel("correlation of the chroma with that profile", _KRUMHANSL, -1),
        "diatonicity": channel("share of the context in its best major scale, from 7/12 to 1"),
        "syntactic_irregularity": channel(
            "Kullback-Leibler divergence of the chroma from the context", high=10, unit="bits"
        ),
    }

    def __init__(self) -> None:
        # The chroma, summing to one, and its two running means, each followed by its weight.
        self._chroma, self._means = np.zeros(12), np.zeros((2, 13))

    def measure(self, analysis: Analysis) -> Reals:
        pitches, amplitudes, _ = analysis.partials
        out = np.zeros((len(pitches), len(self.channels)))
        _measure(pitches, amplitudes, self._chroma, self._means, out)
        return out


@kernel
def _measure(pitches: Reals, amplitudes: Reals, chroma: Reals, means: Reals, rows: Reals) -> None:
    recent, context = means[0], means[1]
    for row in range(len(rows)):
        out, total, strongest = rows[row], 0.0, 0.0
        for index in range(pitches.shape[1]):
            pitch_class = int(pitches[row, index] + 0.5) % 12
            out[pitch_class] += amplitudes[row, index] ** 2
            total += amplitudes[row, index] ** 2
            strongest = max(strongest, out[pitch_class])
        if total == 0:  # A rest leaves the means as they are.
            continue

        recent[12] += _RECENT_SHARE * (1 - recent[12])
        context[12] += _CONTEXT_SHARE * (1 - context[12])
        entropy = divergence = 0.0
        for index in range(12):
            chroma[index] = x = out[index] / total
            out[index] = min(out[index] / strongest, 1.0)
            recent[index] += _RECENT_SHARE / recent[12] * (x - recent[index])
            context[index] += _CONTEXT_SHARE / context[12] * (x - context[index])
            if x > 0:
                entropy -= x * math.log2(x)
                divergence += x * math.log2(x / ((1 - _UNHEARD) * context[index] + _UNHEARD / 12))
        moved = 0.0
        for axis in range(len(_TONNETZ)):
            out[12 + axis] = dot(chroma, _TONNETZ[axis])
            moved += (out[12 + axis] - dot(recent[:12], _TONNETZ[axis])) ** 2
        key, fit, diatonic = 0, 0.0, 0.0
        for index in range(len(_KEYS)):
            covariance = dot(context[:12], _KEYS[index])
            if covariance > fit:
                key, fit = index, covariance
            diatonic = max(diatonic, dot(context[:12], _SCALES[index % 12]))

        out[18], out[19] = max(entropy, 0.0) / math.log2(12), math.sqrt(moved)
        out[20] = _moving_distance(chroma, recent)
        out[21] = fit / _spread(context[:12])
        out[22] = dot(chroma, _KEYS[key]) / _spread(chroma)
        out[23] = min(max((12 * diatonic - 7) / 5, 0.0), 1.0)
        out[24] = max(divergence, 0.0)


@kernel
def _spread(shares: Reals) -> float:
    """The length of twelve shares, once they are centred."""
    return math.sqrt(max(dot(shares, shares) - 1 / 12, 0.0) + 1e-12)


@kernel
def _moving_distance(one: Reals, other: Reals) -> float:
    """The earth mover's, on a circle. Some point is never crossed, so try cutting at each."""
    least = 6.0
    for cut in range(12):
        carried = work = 0.0
        for step in range(12):
            carried += one[(cut + step) % 12] - other[(cut + step) % 12]
            work += abs(carried)
        least = min(least, work)
    return least
