"""When the next note will come: one viewpoint, the ratio of each gap to the gap before.

The ratios are in fifths of an octave, which puts 4:3, 3:2, 2:1 and 3:1 each near the middle of a
class. A first gap has none before it, and is expected to be like the first gaps of the corpus.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from surprise_live.toolkit.models import kernel
from surprise_plugins.predictors.idyom import long_term, ppm, short_term
from surprise_plugins.predictors.idyom.ppm import UNDEFINED, Floats

_PER_OCTAVE, _WIDEST = 5, 25
RATIOS = 2 * _WIDEST + 1
TYPICAL_GAP = 0.35  # Seconds, against which a first gap is measured.
_SHORTEST_GAP = 0.02
MULTIPLES = np.exp2((np.arange(RATIOS) - _WIDEST) / _PER_OCTAVE)  # The middle of each class.

Rule = tuple[int, bool, bool]  # A Smoothing, as kernels take it.


def gap_between(earlier: float, later: float) -> float:
    return max(later - earlier, _SHORTEST_GAP)


def ratio_class(gap: float, before: float) -> int:
    steps = round(math.log2(gap / before) * _PER_OCTAVE)
    return min(max(steps, -_WIDEST), _WIDEST) + _WIDEST


def classes_of(times: Sequence[float]) -> list[int]:
    """For each note. The first has none, and the second is measured against `TYPICAL_GAP`."""
    gaps = [TYPICAL_GAP, *(gap_between(*pair) for pair in pairwise(times))]
    return [UNDEFINED, *(ratio_class(gap, before) for before, gap in pairwise(gaps))]


@kernel
def consult(
    tree: long_term.Tree,
    recents: NDArray[np.void],
    ratio: int,
    rules: tuple[Rule, Rule],
    counts: Floats,
    lags: NDArray[np.int64],
    opinions: Floats,
) -> None:
    """Take in a note's `ratio`, and write each memory's distribution of the next one's."""
    recent = recents[0]
    short_term.remember(recent, ratio - UNDEFINED, ratio)  # Symbols count from 0.
    orders = long_term.count(tree, recent, counts)
    ppm.blend(counts[:orders], rules[0][0], rules[0][1], opinions[0])
    orders = short_term.count(recent, rules[1][2], lags, counts)
    ppm.blend(counts[:orders], rules[1][0], rules[1][1], opinions[1])
