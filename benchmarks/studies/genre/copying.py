"""How much of a piece can be found, token for token, in a set of others."""

from bisect import bisect
from collections.abc import Iterable
from itertools import takewhile
from operator import eq

import numpy as np


class Library:
    """Every place in the pieces, sorted by what follows it: a suffix array."""

    def __init__(self, pieces: Iterable[np.ndarray], longest: int) -> None:
        self._text, self._longest = "\0".join(map(_as_text, pieces)), longest
        self._places = sorted(range(len(self._text)), key=self._from)

    def matches(self, piece: np.ndarray) -> np.ndarray:
        """For each place in `piece`, how many tokens from there on are in the library."""
        text = _as_text(piece)
        return np.array([self._match(text[start:][: self._longest]) for start in range(len(text))])

    def _match(self, text: str) -> int:
        rank = bisect(self._places, text, key=self._from)
        neighbours = map(self._from, self._places[max(rank - 1, 0) : rank + 1])
        return max(sum(takewhile(bool, map(eq, text, neighbour))) for neighbour in neighbours)

    def _from(self, place: int) -> str:
        return self._text[place : place + self._longest]


def _as_text(piece: np.ndarray) -> str:
    return "".join(map(chr, (piece + 1).tolist()))
