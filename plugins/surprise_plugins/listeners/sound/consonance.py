"""How the partials sit together: pair by pair, and as harmonics of one fundamental."""

import math
from functools import cache

import numpy as np

from surprise_live.events import PITCHES
from surprise_live.toolkit.models import kernel
from surprise_plugins.listeners.consonance.spectrum import (
    Reals,
    beating,
    dissonance,
    frequency,
    ratio_quality,
)
from surprise_plugins.listeners.sound.analysis import Analysis, Family, channel
from surprise_plugins.listeners.sound.partials import PARTIALS_STEP

_GRAIN = 20  # Steps to the semitone, in the tables of intervals.
_INTERVALS = 61 * _GRAIN  # No wider pair beats or fuses.

_HARMONICS = 20
_WEIGHTS = np.r_[0, 0.84 ** np.arange(_HARMONICS)]  # By harmonic number.
_CANDIDATES, _DIVISORS = 6, 4  # A fundamental is one of the strongest partials, over 1 to 4.
_MISTUNING, _MOST_MISTUNING = 0.03, 0.25  # Of a harmonic's frequency, and of the fundamental's.
_TRISTIMULUS = "Pollard & Jansson 1982"


class Pairs(Family):
    """Sums over every pair of partials, with the curves of the `consonance` listener."""

    step = PARTIALS_STEP
    channels = {
        "roughness": channel(
            "beating between pairs of partials, over their power", "Hutchinson & Knopoff 1978"
        )._replace(is_sent=True),
        "dissonance": channel(
            "each pair's dissonance times its weaker amplitude, over the summed amplitude",
            "Sethares 1993",
            high=2,
        ),
        "fusion": channel(
            "mean, over pairs of partials, of ratio quality * (1 - beating)",
            "after Musical Intelligence",
        ),
        "pleasantness": channel(
            "0.6 * (1 - roughness) + 0.4 * fusion; 0 in silence", "after Musical Intelligence"
        ),
    }

    def measure(self, analysis: Analysis) -> Reals:
        pitches, amplitudes, _ = analysis.partials
        out = np.zeros((len(pitches), len(self.channels)))
        _sum_pairs(pitches, amplitudes, *_pair_tables(), out)
        return out


class Harmonics(Family):
    """The partials as the first 20 harmonics of one fundamental. In a chord, that is a guess."""

    step = PARTIALS_STEP
    channels = {
        "pitch_height": channel(
            "the fundamental with the greatest sum of 0.84 ^ (h - 1) * amplitude of harmonic h",
            "after Hermes 1988",
            high=127,
            unit="MIDI pitch",
        ),
        "pitch_salience": channel("that sum, over the summed amplitude"),
        "harmonicity": channel("share of the partials' power that is in its harmonics"),
        "inharmonicity": channel(
            "2 * mean distance of a partial from a harmonic, in fundamentals, weighted by power",
            "Peeters 2004",
        ),
        "inharmonicity_index": channel(
            "stiffness B, fitted so that harmonic h lies at h √(1 + B h²)",
            "Fletcher 1964",
            high=0.01,
        ),
        "harmonic_deviation": channel(
            "each harmonic's distance from the mean of three around it, summed, over their sum",
            "after Peeters 2004",
            high=1.5,
        ),
        "tristimulus_1": channel("share of the harmonics' amplitude in the first", _TRISTIMULUS),
        "tristimulus_2": channel("the same, in the second to fourth", _TRISTIMULUS),
        "tristimulus_3": channel("the same, in the fifth to twentieth", _TRISTIMULUS),
        "tonalness": channel("share of the power in partials that stand 10 dB above their sides"),
    }

    def measure(self, analysis: Analysis) -> Reals:
        pitches, amplitudes, tonalness = analysis.partials
        out = np.zeros((len(pitches), len(self.channels)))
        _fit(frequency(pitches), amplitudes, np.empty(_HARMONICS + 1), out)
        out[:, -1] = tonalness
        return out


@cache
def _pair_tables() -> tuple[Reals, Reals, Reals]:
    """Beating and dissonance, by the lower pitch and the interval; quality, by the interval."""
    intervals = np.arange(_INTERVALS) / _GRAIN
    pitches = np.arange(PITCHES, dtype=float)[:, None]
    low, high = frequency(pitches), frequency(pitches + intervals)
    return beating(low, high), dissonance(low, high), ratio_quality(intervals)


@kernel
def _sum_pairs(
    all_pitches: Reals,
    all_amplitudes: Reals,
    beats: Reals,
    dissonances: Reals,
    qualities: Reals,
    out: Reals,
) -> None:
    for row in range(len(out)):
        pitches, amplitudes = all_pitches[row], all_amplitudes[row]
        total = power = pairs = beaten = dissonant = fused = 0.0
        for one in range(len(pitches)):
            if amplitudes[one] == 0:
                break
            total += amplitudes[one]
            power += amplitudes[one] ** 2
            for other in range(one):
                both = amplitudes[one] * amplitudes[other]
                pairs += both
                lower = int(min(pitches[one], pitches[other]) + 0.5)
                interval = int(abs(pitches[one] - pitches[other]) * _GRAIN + 0.5)
                if interval < _INTERVALS:
                    weaker = min(amplitudes[one], amplitudes[other])
                    beaten += both * beats[lower, interval]
                    dissonant += weaker * dissonances[lower, interval]
                    fused += both * qualities[interval] * (1 - beats[lower, interval])
        if total > 0:
            roughness, fusion = min(beaten / power, 1.0), fused / pairs if pairs else 1.0
            out[row, 0], out[row, 1], out[row, 2] = roughness, dissonant / total, fusion
            out[row, 3] = 0.6 * (1 - roughness) + 0.4 * fusion


@kernel
def _harmonic(ratio: float) -> int:
    """Which harmonic lies at this many fundamentals, or 0."""
    nearest = int(ratio + 0.5)
    is_near = abs(ratio - nearest) < min(_MISTUNING * nearest, _MOST_MISTUNING)
    return nearest if is_near and nearest <= _HARMONICS else 0


@kernel
def _fit(all_hertz: Reals, all_amplitudes: Reals, harmonics: Reals, rows: Reals) -> None:
    for row in range(len(rows)):
        hertz, amplitudes, out = all_hertz[row], all_amplitudes[row], rows[row]
        fundamental = best = 0.0
        for candidate in range(_CANDIDATES * _DIVISORS):
            if amplitudes[candidate // _DIVISORS] > 0:
                guess, score = hertz[candidate // _DIVISORS] / (1 + candidate % _DIVISORS), 0.0
                for index in range(len(hertz)):
                    score += _WEIGHTS[_harmonic(hertz[index] / guess)] * amplitudes[index]
                if score > best:
                    fundamental, best = guess, score
        if best == 0:
            continue

        for number in range(len(harmonics)):
            harmonics[number] = 0
        total = power = harmonic_power = astray = 0.0
        weight = x = y = xx = xy = 0.0  # For a line through (ratio / h)² against h².
        for index in range(len(hertz)):
            amplitude, ratio = amplitudes[index], hertz[index] / fundamental
            total += amplitude
            power += amplitude**2
            astray += amplitude**2 * abs(ratio - math.floor(ratio + 0.5))
            number = _harmonic(ratio)
            if number:
                harmonics[number] += amplitude
                harmonic_power += amplitude**2
                weight += amplitude
                x, xx = x + amplitude * number**2, xx + amplitude * number**4
                y, xy = y + amplitude * (ratio / number) ** 2, xy + amplitude * ratio**2
        jagged, scatter = 0.0, weight * xx - x * x
        for number in range(2, _HARMONICS):
            jagged += abs(2 * harmonics[number] - harmonics[number - 1] - harmonics[number + 1]) / 3

        out[0] = 69 + 12 * math.log2(fundamental / 440)
        out[1], out[2], out[3] = best / total, harmonic_power / power, 2 * astray / power
        out[4] = max((weight * xy - x * y) / scatter, 0.0) if scatter > 1e-6 else 0.0
        out[5] = jagged / weight
        out[6], out[7] = (
            harmonics[1] / weight,
            (harmonics[2] + harmonics[3] + harmonics[4]) / weight,
        )
        out[8] = max(1 - out[6] - out[7], 0.0)
