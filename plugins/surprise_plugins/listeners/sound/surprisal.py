"""How unlikely each step's shape is, under a small network that a memory of the piece advises.

The density is a mixture over events: a new note in any one band, or one of two kinds of step with
none. Given the event, bands are independent. Each mixes three Gaussians, anchored on its last
value, on the value that the memory recalls, and on 0; a note's partials have Gaussians of their
own. All bands share the network's weights, so it hears intervals.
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
HIDDEN = 32
BELOW, ABOVE = 28, 12  # How many bands away a band sees the rows of pitch. It sees all rows 1 away.
LEAST_DENSITY = 1e-12

# The bands that a note raises, in semitones above it, each with which of four sorts it is.
PARTIALS = (0, 0), (-1, 1), (1, 1), (12, 2), (19, 2), (11, 3), (13, 3), (24, 3), (28, 3)
MISSING = 0.05  # The chance that one is not there.
KINDS, ANCHORS, GAUSSIANS = 3, 3, 7  # The first kind of step is that with a note.
_EVENTS = BANDS + KINDS - 1

# Where each of a band's outputs starts, after the anchors' logits for each kind.
SHIFTS = KINDS * ANCHORS
WIDTHS = SHIFTS + GAUSSIANS
NOTE = WIDTHS + GAUSSIANS  # The logit of a note in this band.
VOTE = NOTE + 1  # Its say in the logit of the second kind.
OUTPUTS = VOTE + 1

_NEGLIGIBLE = 1e-5  # Skipping these saves time, and keeps clear of slow subnormal numbers.

_Weights = tuple[tuple[Floats, Floats, Floats, Floats, Floats, Floats], float]  # With the noise.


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
        self._context, (self._weights, self._noise) = Context(), _load()
        self._first = np.empty((ABOVE + BANDS + BELOW) * HIDDEN, np.float32)
        self._layers = np.empty((3, HIDDEN), np.float32)
        self._outputs, self._events = np.empty((BANDS, OUTPUTS), np.float32), np.empty((3, _EVENTS))

    def measure(self, analysis: Analysis) -> Reals:
        powers, context = band_powers(analysis.block), self._context
        out = np.empty((len(powers), 1))
        for step, power in enumerate(powers):
            shape = context.step(power)
            _predict(context.rows, *self._weights, self._first, self._layers, self._outputs)
            out[step] = _bits(context.rows, shape, self._outputs, self._noise, self._events)
        return out


def weights_of(model: ModelFile) -> _Weights:
    near, far, place, own, pooled, out = (
        model.arrays[name] for name in ("near", "far", "place", "own", "pooled", "out")
    )
    return (near, far, place, own, pooled, out), float(model.details["noise"])


@cache
def _load() -> _Weights:
    return weights_of(ModelFile.load(WEIGHTS))


@kernel
def _add(to: Floats, times: np.float32, row: Floats) -> None:
    for index in range(len(row)):
        to[index] += times * row[index]


@kernel
def _predict(
    rows: Floats,  # (ROWS, BANDS)
    near: Floats,  # (ROWS, 3 * HIDDEN): what a value adds to the bands around it, lowest first.
    far: Floats,  # (ROWS - PITCH, (ABOVE + 1 + BELOW) * HIDDEN), likewise.
    place: Floats,  # (BANDS, HIDDEN)
    own: Floats,  # (HIDDEN + 1, HIDDEN), with the bias last.
    pooled: Floats,  # (HIDDEN, HIDDEN)
    out: Floats,  # (HIDDEN + 1, OUTPUTS), likewise.
    first: Floats,
    scratch: Floats,
    outputs: Floats,  # (BANDS, OUTPUTS)
) -> None:
    for index in range(len(first)):
        first[index] = 0
    for row in range(ROWS):
        for band in range(BANDS):
            if rows[row, band] > _NEGLIGIBLE:
                _add(first[(ABOVE + band - 1) * HIDDEN :], rows[row, band], near[row])
                if row >= PITCH:
                    _add(first[band * HIDDEN :], rows[row, band], far[row - PITCH])

    mean, shared, second = scratch[0], scratch[1], scratch[2]
    for unit in range(HIDDEN):
        mean[unit], shared[unit] = 0, own[HIDDEN, unit]
    for band in range(BANDS):
        hidden = first[(ABOVE + band) * HIDDEN :]
        for unit in range(HIDDEN):
            hidden[unit] = max(hidden[unit] + place[band, unit], 0)
            mean[unit] += hidden[unit] / BANDS
    for unit in range(HIDDEN):
        _add(shared, mean[unit], pooled[unit])

    for band in range(BANDS):
        hidden, output = first[(ABOVE + band) * HIDDEN :], outputs[band]
        for unit in range(HIDDEN):
            second[unit] = shared[unit]
        for unit in range(HIDDEN):
            if hidden[unit] > 0:
                _add(second, hidden[unit], own[unit])
        for index in range(OUTPUTS):
            output[index] = out[HIDDEN, index]
        for unit in range(HIDDEN):
            if second[unit] > 0:
                _add(output, second[unit], out[unit])


@kernel
def _bits(rows: Floats, shape: Floats, outputs: Floats, noise: float, scratch: Reals) -> float:
    """Each event has a logit and a log likelihood: first the notes, then the other kinds."""
    prior, likelihood, gaussians = scratch[0], scratch[1], scratch[2]
    for event in range(_EVENTS):
        prior[event] = likelihood[event] = 0
    prior[BANDS], around_a_note = -2, 0.0
    for band in range(BANDS):
        output, last = outputs[band], rows[LAST, band]
        prior[band] = 2 * output[NOTE] - 6
        prior[BANDS] += 4 * output[VOTE] / BANDS
        for index in range(GAUSSIANS):
            shift = output[SHIFTS + index]
            if index < ANCHORS:
                mean = (
                    last if index == 0 else rows[RECALLED, band] if index == 1 else 0
                ) + shift / 4
            else:
                mean = max(last, 0.7 + shift / 8)
            spread = 1 + output[WIDTHS + index] ** 2  # A variance, over the noise's.
            miss = (shape[band] - mean) / noise
            gaussians[index] = math.exp(-(miss**2) / (2 * spread)) / math.sqrt(spread)

        for kind in range(KINDS):
            density = total = 0.0
            for index in range(ANCHORS):
                weight = math.exp(min(max(output[kind * ANCHORS + index], -20.0), 20.0))
                density += weight * gaussians[index]
                total += weight
            density = density / total + LEAST_DENSITY
            if kind:
                likelihood[BANDS + kind - 1] += math.log(density)
                continue
            around_a_note += math.log(density)
            for step, sort in PARTIALS:
                if 0 <= band - step < BANDS:
                    gain = MISSING + (1 - MISSING) * gaussians[ANCHORS + sort] / density
                    likelihood[band - step] += math.log(gain)
    for event in range(_EVENTS):
        likelihood[event] += prior[event] + (around_a_note if event < BANDS else 0)
    return max(_log_sum(prior) - _log_sum(likelihood), 0.0) / math.log(2)


@kernel
def _log_sum(logs: Reals) -> float:
    greatest, total = logs[0], 0.0
    for index in range(len(logs)):
        greatest = max(greatest, logs[index])
    for index in range(len(logs)):
        total += math.exp(logs[index] - greatest)
    return float(greatest + math.log(total))
