"""Leaning towards a style, by asking the style listener what it would make of each choice."""

import math
from typing import NamedTuple

from surprise_live.errors import SurpriseError, suggest
from surprise_plugins.listeners.style import STYLES, StyleFinder


class Leaning(NamedTuple):
    style: str
    finder: StyleFinder

    @classmethod
    def towards(cls, style: str) -> "Leaning":
        if style not in STYLES:
            raise SurpriseError(f"there is no style named {style!r}; {suggest(style, STYLES)}")
        return cls(style, StyleFinder())

    @property
    def pulse(self) -> float:
        return self.finder.pulses[self.style]

    @property
    def doubt(self) -> float:
        """Bits against the style. They fade once the listener is persuaded."""
        return -math.log2(self.finder.probabilities[STYLES.index(self.style)])

    def after(self, pitch: int, time: float) -> "Leaning":
        return Leaning(self.style, self.finder.after(pitch, time))
