"""What the model of the next frame is told. Training and playing share it.

A step is 46 ms, and its *shape* is the amplitude of each semitone band, over that of the loudest
recent band. Each shape is predicted from those two steps and more before it, whose windows do not
overlap its own.
"""

from functools import cache

import numpy as np

from surprise_live.plugins import SOUND_FRAME_RATE
from surprise_live.toolkit.models import Floats, kernel
from surprise_plugins.listeners.consonance.spectrum import Reals, frequency
from surprise_plugins.listeners.sound.spectra import Bands, Block, hertz_of_bins, to_mean_square

STEP = 8  # Frames.
STEP_RATE = SOUND_FRAME_RATE / STEP
BANDS = 80
MEMORY_STEPS = 4096  # 190 s.

# The rows of a step's context. Each has a value for each band.
LAST, RECALLED, BEFORE, RECALLED_LAST, DOUBT, MISMATCH, UNREST, RISE, KEY = range(9)
PITCH, RECENT_PITCH, USUAL_PITCH = range(9, 12)
ROWS = 12

_WINDOW = 4096
_LOWEST_PITCH = 40  # So the bands run from 82 Hz to 7.9 kHz.
_COMPRESSION = 0.4
_QUIETEST = 1e-15  # An amplitude far below any recording's, so that silence has a shape.
_AHEAD = 2  # Steps.
_NEAREST_LAG = 6
_UNTRIED = 4.0  # The mismatch of a lag before the piece is that long.
_SAME = 0.02  # Added to every mismatch, so that near-perfect matches weigh alike.
_HARMONIC_STEPS = 0, 12, 19, 24, 28


def _kept(half_life: float) -> float:
    return float(0.5 ** (1 / (half_life * STEP_RATE)))


_PEAK_KEPT, _MATCH_KEPT, _UNREST_KEPT, _RISE_KEPT = map(_kept, (8, 0.5, 1, 0.15))
_RECENT_KEPT, _USUAL_KEPT = map(_kept, (0.5, 6))


class Context:
    def __init__(self) -> None:
        self._steps, self._peak = 0, _QUIETEST
        self._memory = np.zeros((MEMORY_STEPS, BANDS), np.float32)
        self._mismatches = np.full(MEMORY_STEPS, _UNTRIED)  # A running mean, by lag.
        self._costs = np.empty(MEMORY_STEPS)
        self.rows = np.zeros((ROWS, BANDS), np.float32)

    def step(self, power: Reals) -> Floats:
        """Take a step's band powers and give its shape. `rows` then holds what came before it."""
        amplitudes = np.sqrt(power)
        self._peak = max(self._peak * _PEAK_KEPT, amplitudes.max(), _QUIETEST)
        now, memory = self._steps, self._memory
        _recall(memory, now, self._mismatches, self._costs, self.rows)
        _follow(
            memory[(now - _AHEAD) % len(memory)],
            memory[(now - 2 * _AHEAD) % len(memory)],
            self.rows,
        )
        shape: Floats = memory[now % len(memory)]
        shape[:] = (amplitudes / self._peak) ** _COMPRESSION
        self._steps += 1
        return shape


def band_powers(block: Block) -> Reals:
    """For each step that ends in the block, (steps, BANDS)."""
    return _semitone_bands().of(block.power(_WINDOW, STEP))


@cache
def _semitone_bands() -> Bands:
    centres = frequency(np.arange(BANDS, dtype=float) + _LOWEST_PITCH)[:, None]
    hertz = hertz_of_bins(_WINDOW)
    widths = np.maximum(centres * (2 ** (1 / 12) - 1), hertz[1])
    return Bands(np.maximum(1 - np.abs(hertz - centres) / widths, 0) * to_mean_square(_WINDOW))


@kernel
def _recall(memory: Floats, now: int, mismatches: Reals, costs: Reals, rows: Floats) -> None:
    """Find the moments that were most like the last, and average what followed them."""
    last = memory[(now - _AHEAD) % MEMORY_STEPS]
    lags = range(_NEAREST_LAG, min(now, MEMORY_STEPS) - _AHEAD)
    least = 2 * _UNTRIED
    for lag in lags:
        then = memory[(now - _AHEAD - lag) % MEMORY_STEPS]
        distance = np.float32(0)
        for band in range(BANDS):
            distance += (last[band] - then[band]) * (last[band] - then[band])
        mismatches[lag] = _MATCH_KEPT * mismatches[lag] + (1 - _MATCH_KEPT) * distance
        costs[lag] = mismatches[lag] + 0.5 * distance + _SAME
        least = min(least, costs[lag])

    for band in range(BANDS):
        rows[RECALLED, band] = rows[RECALLED_LAST, band] = rows[DOUBT, band] = 0
    total = 1e-9
    for lag in lags:
        weight = (least / costs[lag]) ** 4 - 0.2
        if weight > 0:
            then, following = (
                memory[(now - _AHEAD - lag) % MEMORY_STEPS],
                memory[(now - lag) % MEMORY_STEPS],
            )
            total += weight
            for band in range(BANDS):
                rows[RECALLED_LAST, band] += weight * then[band]
                rows[RECALLED, band] += weight * following[band]
                rows[DOUBT, band] += weight * following[band] ** 2
    for band in range(BANDS):
        rows[RECALLED_LAST, band] /= total
        rows[RECALLED, band] /= total
        rows[DOUBT, band] = (
            max(rows[DOUBT, band] / total - rows[RECALLED, band] ** 2, 0) + 1e-4
        ) ** 0.5
        rows[MISMATCH, band] = least / (least + 0.5)


@kernel
def _follow(last: Floats, before: Floats, rows: Floats) -> None:
    """Bring the running means up to date."""
    strongest = 1e-3
    for band in range(BANDS):
        rows[LAST, band], rows[BEFORE, band] = last[band], before[band]
        change = last[band] - before[band]
        rows[UNREST, band] += (1 - _UNREST_KEPT) * (4 * abs(change) - rows[UNREST, band])
        rows[RISE, band] = max(rows[RISE, band] * _RISE_KEPT, change)
        harmonics = 0.0
        for step in _HARMONIC_STEPS:
            if band + step < BANDS:
                harmonics += last[band + step]
        rows[PITCH, band] = salience = harmonics * last[band]
        strongest = max(strongest, salience)
    for band in range(BANDS):
        rows[PITCH, band] = pitch = (rows[PITCH, band] / max(strongest, 0.05)) ** 4
        rows[RECENT_PITCH, band] += (1 - _RECENT_KEPT) * (pitch - rows[RECENT_PITCH, band])
        rows[USUAL_PITCH, band] += (1 - _USUAL_KEPT) * (4 * pitch - rows[USUAL_PITCH, band])
    for band in range(BANDS):
        total = 0.0
        for octave in range(band % 12, BANDS, 12):
            total += rows[USUAL_PITCH, octave]
        rows[KEY, band] = total / (total + 0.3)
