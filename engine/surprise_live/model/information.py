"""Measures of a distribution."""

import math

import numpy as np
from numpy.typing import NDArray

from surprise_live.jit import kernel

_ROOT_OF_A_HALF = np.float64(math.sqrt(0.5)).view(np.int64)
_FRACTION_BITS = 52
_SERIES = 2 / math.log(2) / np.arange(17, 0, -2)


@kernel
def entropy(probabilities: NDArray[np.float64]) -> float:
    """In bits."""
    bits = 0.0
    for index in range(len(probabilities)):
        bits -= probabilities[index] * _log2(probabilities[index])
    return bits


@kernel
def _log2(x: float) -> float:
    """The exponent, and atanh's series for the rest: within 1e-14, and it vectorises."""
    word = np.float64(x).view(np.int64)
    octaves = (word - _ROOT_OF_A_HALF) >> _FRACTION_BITS
    near_one = np.int64(word - (octaves << _FRACTION_BITS)).view(np.float64)
    ratio, total = (near_one - 1) / (near_one + 1), 0.0
    for power in range(len(_SERIES)):
        total = total * (ratio * ratio) + _SERIES[power]
    return float(octaves + ratio * total)
