"""Prediction by partial matching over sets of pitch classes: the usual model of chord sequences."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from surprise_live.model.harmony.sets import SETS, transpose

_WEIGHT_POWER = 2


class Ppm:
    """Interpolated, with escape method C and update exclusion, over the 4,095 sets with a note."""

    def __init__(self, order: int) -> None:
        self._order = order
        self._counts: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)

    def learn(self, before: Sequence[int], chord: int) -> None:
        for context in reversed(self._contexts(before)):
            counts = self._counts[context]
            counts[chord] += 1
            if counts[chord] > 1:
                break

    def predict(self, before: Sequence[int]) -> np.ndarray:
        chances = np.full(SETS, 1 / (SETS - 1))
        for context in self._contexts(before):
            if counts := self._counts.get(context):
                total = counts.total() + len(counts)
                chances *= len(counts) / total
                chances[list(counts)] += np.fromiter(counts.values(), float) / total
        return chances[1:]

    def _contexts(self, before: Sequence[int]) -> list[tuple[int, ...]]:
        """Shortest first."""
        recent = tuple(before[-self._order :])
        return [recent[start:] for start in range(len(recent), -1, -1)]


def learn_corpus(pieces: Iterable[Sequence[int]], order: int = 3) -> Ppm:
    """In all twelve transpositions."""
    model = Ppm(order)
    for piece in pieces:
        for shift in range(12):
            moved = [transpose(chord, shift) for chord in piece]
            for index, chord in enumerate(moved):
                model.learn(moved[:index], chord)
    return model


def piece_bits(corpus: Ppm, piece: Sequence[int], order: int = 10) -> dict[str, float]:
    """A piece's total bits, from a PPM of it so far: alone, and combined with `corpus` in two ways.

    As in IDyOM, the surer of the two models counts for more.
    """
    memory, chances = Ppm(order), []
    for index, chord in enumerate(piece):
        both = np.stack([memory.predict(piece[:index]), corpus.predict(piece[:index])])
        logs = np.log(both)
        weights = (-(both * logs).sum(axis=1)) ** -_WEIGHT_POWER
        weights /= weights.sum()
        product, place = np.exp(weights @ logs), chord - 1
        chances.append([both[0, place], weights @ both[:, place], product[place] / product.sum()])
        memory.learn(piece[:index], chord)
    return dict(zip(("piece", "sum", "product"), -np.log2(chances).sum(axis=0), strict=True))
