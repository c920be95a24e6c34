"""Models compared on the same pieces, with intervals from resampling the pieces."""

import csv
import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from surprise_live.analysis.tables import cell

_RESAMPLES = 5000
_PERCENTILES = 2.5, 97.5


class Standing(NamedTuple):
    """Bits a note, and their difference from the first model's, each with its 95% interval."""

    model: str
    files: int
    bits: float
    low: float
    high: float
    difference: float
    difference_low: float
    difference_high: float


def compare(
    models: Sequence[str], bits: NDArray[np.float64], families: NDArray[np.integer]
) -> list[Standing]:
    """`bits`, of shape (files, models), holds each file's mean. A family is resampled whole.

    Every model is given the same resamples, so the differences are paired.
    """
    _, family, sizes = np.unique(families, return_inverse=True, return_counts=True)
    totals = np.zeros((len(sizes), len(models)))
    np.add.at(totals, family, bits)
    chance = np.random.default_rng(0)
    draws = (chance.integers(len(sizes), size=len(sizes)) for _ in range(_RESAMPLES))
    means = np.array([totals[drawn].sum(0) / sizes[drawn].sum() for drawn in draws])
    mean = bits.mean(0)
    own = np.percentile(means, _PERCENTILES, axis=0)
    paired = np.percentile(means - means[:, :1], _PERCENTILES, axis=0)
    figures = np.column_stack([mean, *own, mean - mean[0], *paired]).tolist()
    return [Standing(model, len(bits), *row) for model, row in zip(models, figures, strict=True)]


def as_csv(standings: Sequence[Standing]) -> str:
    rows = [(cell(standing.model), *standing[1:]) for standing in standings]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([Standing._fields, *rows])
    return text.getvalue()
