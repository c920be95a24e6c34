"""Statistics of paired values. Each works along the last axis, so one call does every resample."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

from benchmarks.studies.thesis.material import Floats

RESAMPLES = 2000

Statistic = Callable[[Floats, Floats], Floats]


class Estimate(NamedTuple):
    value: float
    resampled: Floats

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.percentile(self.resampled, [2.5, 97.5])
        return low, high

    def minus(self, other: "Estimate") -> "Estimate":
        """Paired, because equally many units are always resampled alike."""
        return Estimate(self.value - other.value, self.resampled - other.resampled)

    def __format__(self, sign: str) -> str:
        return "{:{sign}.3f} [{:{sign}.3f}, {:{sign}.3f}]".format(
            self.value, *self.interval, sign=sign
        )


def bootstrap(statistic: Statistic, x: Floats, y: Floats) -> Estimate:
    """Resamples the units, each one a pair of `x` and `y`, with replacement."""
    picks = np.random.default_rng(0).integers(len(x), size=(RESAMPLES, len(x)))
    return Estimate(float(statistic(x, y)), statistic(x[picks], y[picks]))


def pooled_mean(totals: Floats, counts: Floats) -> Floats:
    return totals.sum(-1) / counts.sum(-1)


def spearman(x: Floats, y: Floats) -> Floats:
    return stats.pearsonr(stats.rankdata(x, axis=-1), stats.rankdata(y, axis=-1), axis=-1).statistic


def quadratic_r2(x: Floats, y: Floats) -> Floats:
    basis, _ = np.linalg.qr(np.stack([np.ones_like(x), x, x**2], -1))
    y = y - y.mean(-1, keepdims=True)
    return (np.einsum("...nk,...n->...k", basis, y) ** 2).sum(-1) / (y**2).sum(-1)


def agreement(x: Floats, y: Floats) -> tuple[float, float, float]:
    """The thesis's three: Spearman's rho, the slope of `y` on `x`, and that line's adjusted R²."""
    (variance, covariance), (_, variance_of_y) = np.cov(x, y)
    r2 = covariance**2 / (variance * variance_of_y)
    rho = np.corrcoef(stats.rankdata([x, y], axis=1))[0, 1]
    return rho, covariance / variance, 1 - (1 - r2) * (len(x) - 1) / (len(x) - 2)
