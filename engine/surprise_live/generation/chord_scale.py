"""The notes that suit a chord: its own, and a scale to pass through between them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np

from surprise_live.generation.scales import MODES

_MAJOR, _HARMONIC = (
    [tuple((tonic + step) % 12 for step in MODES[mode]) for tonic in range(12)]
    for mode in ("major", "harmonic-minor")
)
_FADING = 0.96  # What is left of a key's say in the scale, after each later key.
_EXOTIC = 0.04  # The share of that say by which a harmonic minor must win.


class ChordScale(NamedTuple):
    """Pitch classes, with C as 0."""

    tones: frozenset[int]
    scale: frozenset[int]  # It includes the tones.

    @classmethod
    def of(cls, chord: Collection[int], context: Sequence[int] = ()) -> Self:
        """From the pitches that sound, and those that led up to them, oldest first.

        The scale is the one that holds the chord and most of the context. A bare bass, third or
        fifth is filled out to a triad of that scale.

        >>> a_flat = ChordScale.of([44, 51], context=[60, 62, 64, 65, 67])
        >>> sorted(a_flat.tones), sorted(a_flat.scale)
        ([0, 3, 8], [0, 2, 3, 5, 7, 8, 10])
        """
        tones, bass = frozenset(pitch % 12 for pitch in chord), min(chord) % 12
        latest_first = np.array([*context, *chord])[::-1] % 12
        say = np.bincount(latest_first, _FADING ** np.arange(len(latest_first)), minlength=12)
        shares = (say / say.sum()).tolist()

        def fit(scale: tuple[int, ...]) -> tuple[int, float, bool]:
            share = sum(shares[step] for step in sorted(scale)) - _EXOTIC * (scale in _HARMONIC)
            return len(tones.intersection(scale)), share, bass in (scale[0], scale[5])

        # A harmonic minor is called for only by its leading note.
        scale = max(_MAJOR + [minor for minor in _HARMONIC if minor[-1] in tones], key=fit)
        triads = [(scale[root], scale[root - 5], scale[root - 3]) for root in range(7)]
        if holders := [triad for triad in triads if tones.issubset(triad)]:
            tones = frozenset(min(holders, key=lambda triad: triad.index(bass)))
        return cls(tones, tones.union(scale))
