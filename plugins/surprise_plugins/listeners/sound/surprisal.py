"""How unlikely each step's shape is, under a small network that a memory of the piece advises.

For each band the network mixes three Gaussians: about the band's last value, about the value that
the memory recalls, and about 0. All bands share its weights, so it hears intervals.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np

from surprise_live.toolkit.models import Floats, ModelFile, kernel
from surprise_plugins.listeners.consonance.spectrum import Reals
from surprise_plugins.listeners.sound.analysis import Analysis, Family, channel
from surprise_plugins.listeners.sound.context import (
    BANDS,
    LAST,
    PITCH,
    RECALLED,
    ROWS,
    STEP,
    Context,
    band_powers,
)

WEIGHTS = Path(__file__).with_name("weights.safetensors")
HIDDEN, COMPONENTS = 32, 3
BELOW, ABOVE = 28, 12  # How many bands away a band sees the rows of pitch. It sees all rows 1 away.
LEAST_DENSITY = 1e-12

_NEGLIGIBLE = 1e-5  # Skipping these saves time, and keeps clear of slow subnormal numbers.

_Weights = tuple[Floats, Floats, Floats, Floats, Floats, Floats, float]


class Surprisal(Family):
    """It is not one of the 97."""

    step = STEP
    channels = {
        "surprisal": channel(
            "-log₂ of the density of the latest 93 ms, over the greatest that the model can give",
            "after AudioIC (Bjare et al. 2025)",
            high=30,
            unit="bits",
        )._replace(is_sent=True)
    }

    def __init__(self) -> None:
        self._context, self._weights = Context(), _load()
        self._first = np.empty((ABOVE + BANDS + BELOW) * HIDDEN, np.float32)
        self._scratch = np.empty((4, HIDDEN), np.float32)

    def measure(self, analysis: Analysis) -> Reals:
        powers, context = band_powers(analysis.block), self._context
        out = np.empty((len(powers), 1))
        for step, power in enumerate(powers):
            shape = context.step(power)
            out[step] = _bits(context.rows, shape, *self._weights, self._first, self._scratch)
        return out


def weights_of(model: ModelFile) -> _Weights:
    near, far, place, own, pooled, out = (
        model.arrays[name] for name in ("near", "far", "place", "own", "pooled", "out")
    )
    return near, far, place, own, pooled, out, float(model.details["noise"])


@cache
def _load() -> _Weights:
    return weights_of(ModelFile.load(WEIGHTS))


@kernel
def _add(to: Floats, times: np.float32, row: Floats) -> None:
    for index in range(len(row)):
        to[index] += times * row[index]


@kernel
def _bits(
    rows: Floats,  # (ROWS, BANDS)
    shape: Floats,  # (BANDS,)
    near: Floats,  # (ROWS, 3 * HIDDEN): what a value adds to the bands around it, lowest first.
    far: Floats,  # (ROWS - PITCH, (ABOVE + 1 + BELOW) * HIDDEN), likewise.
    place: Floats,  # (BANDS, HIDDEN)
    own: Floats,  # (HIDDEN + 1, HIDDEN), with the bias last.
    pooled: Floats,  # (HIDDEN, HIDDEN)
    out: Floats,  # (HIDDEN + 1, 3 * COMPONENTS): logits, shifts and widths.
    noise: float,
    first: Floats,
    scratch: Floats,
) -> float:
    for index in range(len(first)):
        first[index] = 0
    for row in range(ROWS):
        for band in range(BANDS):
            if rows[row, band] > _NEGLIGIBLE:
                _add(first[(ABOVE + band - 1) * HIDDEN :], rows[row, band], near[row])
                if row >= PITCH:
                    _add(first[band * HIDDEN :], rows[row, band], far[row - PITCH])

    mean, shared, second, mixture = scratch[0], scratch[1], scratch[2], scratch[3]
    for unit in range(HIDDEN):
        mean[unit], shared[unit] = 0, own[HIDDEN, unit]
    for band in range(BANDS):
        hidden = first[(ABOVE + band) * HIDDEN :]
        for unit in range(HIDDEN):
            hidden[unit] = max(hidden[unit] + place[band, unit], 0)
            mean[unit] += hidden[unit] / BANDS
    for unit in range(HIDDEN):
        _add(shared, mean[unit], pooled[unit])

    bits = 0.0
    for band in range(BANDS):
        hidden = first[(ABOVE + band) * HIDDEN :]
        for unit in range(HIDDEN):
            second[unit] = shared[unit]
        for unit in range(HIDDEN):
            if hidden[unit] > 0:
                _add(second, hidden[unit], own[unit])
        for index in range(3 * COMPONENTS):
            mixture[index] = out[HIDDEN, index]
        for unit in range(HIDDEN):
            if second[unit] > 0:
                _add(mixture, second[unit], out[unit])

        density = total = 0.0
        for component in range(COMPONENTS):
            anchor = rows[LAST if component == 0 else RECALLED, band] if component < 2 else 0.0
            miss = (shape[band] - anchor - mixture[COMPONENTS + component] / 4) / noise
            spread = 1 + mixture[2 * COMPONENTS + component] ** 2  # A variance, over the noise's.
            weight = math.exp(min(max(mixture[component], -20.0), 20.0))
            density += weight * math.exp(-(miss**2) / (2 * spread)) / math.sqrt(spread)
            total += weight
        bits -= math.log2(density / total + LEAST_DENSITY)
    return max(bits, 0.0)
