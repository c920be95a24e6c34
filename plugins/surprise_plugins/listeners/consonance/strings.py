"""Which notes are sounding, and how loudly, on an idealised piano."""

import numpy as np

from surprise_live.events import PITCHES
from surprise_live.toolkit.models import kernel
from surprise_plugins.listeners.consonance.spectrum import Reals

_INAUDIBLE = 1e-3  # Of a note's own first amplitude: 60 dB down.


class Strings:
    """`half_life` is the seconds in which middle C falls to half its amplitude; 0 means never."""

    def __init__(self, half_life: float) -> None:
        higher_is_faster = 2 ** ((np.arange(PITCHES) - 60) / 24)
        self._rates = higher_is_faster / half_life if half_life else np.zeros(PITCHES)
        self._levels, self._onsets = np.zeros(PITCHES), np.zeros(PITCHES)
        self._held = np.zeros(PITCHES, bool)
        self._pedal = False

    def press(self, pitch: int, time: float, velocity: int) -> None:
        self._levels[pitch] = (velocity / 127) ** 2  # The usual curve of a synthesiser.
        self._onsets[pitch], self._held[pitch] = time, True

    def release(self, pitch: int) -> None:
        self._held[pitch] = False
        if not self._pedal:
            self._levels[pitch] = 0

    def pedal(self, down: bool) -> None:
        self._pedal = down
        if not down:
            self._levels *= self._held

    def damp(self) -> None:
        self._levels[:] = 0

    def ring(self, time: float) -> tuple[Reals, float]:
        """Each pitch's amplitude at `time`, and their total power."""
        amplitudes = np.zeros(PITCHES)
        return amplitudes, _ring(self._levels, self._onsets, self._rates, float(time), amplitudes)


@kernel
def _ring(levels: Reals, onsets: Reals, rates: Reals, time: float, amplitudes: Reals) -> float:
    power = 0.0
    for pitch in range(PITCHES):
        if levels[pitch] > 0:
            left = 2 ** (-rates[pitch] * max(time - onsets[pitch], 0))
            if left > _INAUDIBLE:
                amplitudes[pitch] = levels[pitch] * left
                power += amplitudes[pitch] ** 2
    return power
