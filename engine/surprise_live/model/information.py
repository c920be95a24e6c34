"""Measures of a distribution."""

import math

import numpy as np
from numpy.typing import NDArray

from surprise_live.jit import exact_kernel


@exact_kernel
def entropy(probabilities: NDArray[np.float64]) -> float:
    """In bits. No probability may be zero."""
    bits = 0.0
    for probability in probabilities:
        bits -= probability * math.log2(probability)
    return bits
