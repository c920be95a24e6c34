"""A second opinion that shares nothing with the network, and cannot hear the tempo."""

from collections.abc import Sequence

import numpy as np

from benchmarks.studies.style.material import style_of
from surprise_live.training.corpus import Melody
from surprise_plugins.listeners.style import STYLES

_WIDEST = 13
_CLASSES = 2 * _WIDEST + 1


class Bigrams:
    """Naive Bayes on pairs of intervals, and on pairs of ratios between gaps."""

    def __init__(self, melodies: Sequence[Melody]) -> None:
        counts = np.ones((len(STYLES), 2 * _CLASSES**2))
        for melody in melodies:
            np.add.at(counts[STYLES.index(style_of(melody.collection))], _pairs(melody), 1)
        self._log_shares = np.log(counts / counts.sum(axis=1, keepdims=True))

    def verdict(self, melody: Melody) -> str:
        return STYLES[self._log_shares[:, _pairs(melody)].sum(axis=1).argmax()]


def _pairs(melody: Melody) -> np.ndarray:
    ratios = np.rint(2 * np.diff(np.log2(np.maximum(np.diff(melody.times), 0.02))))
    pairs = []
    for block, steps in enumerate([np.diff(melody.pitches), ratios]):
        classes = steps.clip(-_WIDEST, _WIDEST).astype(int) + _WIDEST
        pairs.append((block * _CLASSES + classes[:-1]) * _CLASSES + classes[1:])
    return np.concatenate(pairs)
