"""Prediction by partial matching, with interpolated smoothing, as in Pearce (2005), chapter 6.

A memory writes a table of counts, with a row for each order: how often each outcome has followed
the last 0, 1, 2... symbols. It stops at the shortest context that has only ever had one outcome,
which is PPM*'s rule. `blend` turns the table into a distribution.
"""

import math

import numpy as np
from numpy.typing import NDArray

from surprise_live.toolkit.models import kernel

Floats = NDArray[np.float64]

LONGEST_CONTEXT = 32  # PPM* has no bound; this one keeps the time for a note constant.
ORDERS = LONGEST_CONTEXT + 1
UNDEFINED = -1  # As an outcome, it is not counted.

ESCAPES = ("a", "b", "c", "d", "ax")
_A, _B, _C, _D, _AX = range(len(ESCAPES))


@kernel
def blend(counts: Floats, escape: int, exclusion: bool, distribution: Floats) -> None:
    """From `counts[order, outcome]` to a probability for each place in `distribution`.

    With `exclusion`, outcomes that a longer context has predicted are left out of a shorter one's
    total. They still take their share, as they do in IDyOM, so the result needs normalising.
    """
    alphabet = len(distribution)
    discount = 1.0 if escape == _B else 0.5 if escape == _D else 0.0
    distribution[:] = 0
    escaped = 1.0
    for order in range(len(counts) - 1, -1, -1):
        total = kinds = singletons = 0.0
        for outcome in range(alphabet):
            count = counts[order, outcome]
            if not (exclusion and _has_seen(counts, order + 1, outcome)):
                total += max(count - discount, 0.0)
            kinds += count > 0
            singletons += count == 1
        if total > 0:
            doubt = _escape_count(escape, kinds, singletons)
            share = escaped / (total + doubt)
            for outcome in range(alphabet):
                distribution[outcome] += share * max(counts[order, outcome] - discount, 0.0)
            escaped = share * doubt

    unseen = alphabet + 1
    for outcome in range(alphabet):
        unseen -= exclusion and _has_seen(counts, 0, outcome)
    for outcome in range(alphabet):
        distribution[outcome] += escaped / unseen
    normalise(distribution)


@kernel
def combine(opinions: Floats, bias: float, distribution: Floats) -> None:
    """The geometric mean of the rows of `opinions`, each weighted by its entropy ** -bias.

    `opinions` is used as scratch.
    """
    distribution[:] = 0
    weights = 0.0
    for opinion in opinions:
        entropy = 1e-9  # So that certainty has a finite weight.
        for outcome in range(len(opinion)):
            logarithm = math.log(opinion[outcome])
            entropy -= opinion[outcome] * logarithm
            opinion[outcome] = logarithm
        weight = entropy**-bias
        weights += weight
        for outcome in range(len(opinion)):
            distribution[outcome] += weight * opinion[outcome]
    for outcome in range(len(distribution)):
        distribution[outcome] = math.exp(distribution[outcome] / weights)
    normalise(distribution)


@kernel
def _has_seen(counts: Floats, order: int, outcome: int) -> bool:
    return bool(order < len(counts) and counts[order, outcome] > 0)


@kernel
def _escape_count(escape: int, kinds: float, singletons: float) -> float:
    if escape == _A:
        return 1.0
    if escape == _AX:
        return singletons + 1
    return kinds / 2 if escape == _D else kinds


@kernel
def normalise(distribution: Floats) -> None:
    total = 0.0
    for value in distribution:
        total += value
    for outcome in range(len(distribution)):
        distribution[outcome] /= total
