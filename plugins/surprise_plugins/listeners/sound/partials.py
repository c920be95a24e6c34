"""The strongest peaks of a long spectrum."""

import math
from typing import NamedTuple

import numpy as np

from surprise_live.events import SOUND_RATE
from surprise_live.toolkit.models import kernel
from surprise_plugins.listeners.consonance.spectrum import Reals
from surprise_plugins.listeners.sound.spectra import LONGEST_WINDOW, Block

PARTIALS_STEP = 4  # Frames. The window is 32 long, so little changes in between.

_MOST = 48
_BIN = SOUND_RATE / LONGEST_WINDOW  # Hertz.
_FIRST_BIN, _LAST_BIN = 8, int(8000 / _BIN)  # From 43 Hz.
_WEAKEST = 1e-5  # Of the strongest bin's power.
_SILENCE = 1e-10
_HANN_BANDWIDTH = 1.5  # A sinusoid's power is that of its peak times this.
_PROMINENCE = 10  # Of a tonal peak's power, over that of the bins 3 to 6 away.


class Partials(NamedTuple):
    """Each row has the strongest first, and ends in amplitudes of 0."""

    pitches: Reals  # Fractional MIDI numbers.
    amplitudes: Reals  # Over that of the strongest bin.
    tonalness: Reals  # One for each row: the share of all the power that is in prominent peaks.


def find_partials(block: Block) -> Partials:
    power = block.power(LONGEST_WINDOW, PARTIALS_STEP)
    pitches, amplitudes = np.zeros((2, len(power), _MOST))
    tonalness = np.zeros(len(power))
    _find(power, power.max(axis=1), pitches, amplitudes, tonalness)
    return Partials(pitches, amplitudes, tonalness)


@kernel
def _find(
    spectra: Reals, peaks: Reals, pitches: Reals, amplitudes: Reals, tonalness: Reals
) -> None:
    for row in range(len(spectra)):
        power, places, heights = spectra[row], pitches[row], amplitudes[row]
        total, strongest = 0.0, peaks[row]
        for index in range(len(power)):
            total += power[index]

        # Until the last loop, `places` holds bins and `heights` their powers.
        weakest = max(strongest * _WEAKEST, _SILENCE)
        for index in range(_FIRST_BIN, _LAST_BIN):
            peak = power[index]
            if peak > weakest and (peak > power[index - 1]) & (peak >= power[index + 1]):
                rank = _MOST - 1
                while rank and heights[rank - 1] < peak:
                    places[rank], heights[rank] = places[rank - 1], heights[rank - 1]
                    rank -= 1
                places[rank], heights[rank] = index, peak
                weakest = max(weakest, heights[-1])

        for rank in range(_MOST):
            if heights[rank] == 0:
                break
            # The top of a parabola through the logarithms of three bins.
            index, peak = int(places[rank]), heights[rank]
            below = math.log(max(power[index - 1] / peak, 0.01))
            above = math.log(max(power[index + 1] / peak, 0.01))
            offset = (below - above) / (2 * (below + above) - 1e-12)
            peak *= math.exp((above - below) * offset / 4)
            places[rank] = 69 + 12 * math.log2((index + offset) * _BIN / 440)
            heights[rank] = math.sqrt(peak / strongest)
            around = 0.0
            for distance in range(3, 7):
                around += (power[index - distance] + power[index + distance]) / 8
            if peak > _PROMINENCE * around:
                tonalness[row] = min(tonalness[row] + peak * _HANN_BANDWIDTH / total, 1)
