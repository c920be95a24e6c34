"""ARTIST: an adaptive resonance network that sorts patterns of pitches into categories."""

import numpy as np
from numpy.typing import NDArray

from surprise_live.toolkit.models import kernel

Pattern = NDArray[np.float32]  # An activation for each input. They sum to one.

INPUTS = 72
LOWEST_PITCH = 24


def input_of(pitch: int) -> int:
    """The inputs run from C1 to B6. A pitch outside them is moved in by octaves."""
    place = pitch - LOWEST_PITCH
    return min(max(place, place % 12), INPUTS - 12 + place % 12)


class Network:
    """When all `capacity` categories are in use, a new one replaces the longest unused."""

    def __init__(self, capacity: int) -> None:
        self.size = 0
        self.clock = 0  # Counts the patterns learned.
        self.prototypes = np.zeros((capacity, INPUTS), np.float32)
        self.last_used = np.zeros(capacity, np.int64)

    def matches(self, pattern: Pattern) -> NDArray[np.float32]:
        """Each category's activation: the fuzzy AND, or share that it has in common with it."""
        matches = np.empty(self.size, np.float32)
        _match(self.prototypes, pattern, matches)
        return matches

    def match(self, pattern: Pattern, category: int) -> float:
        return min(_fuzzy_and(self.prototypes[category], pattern), 1.0)

    def winner(self, pattern: Pattern) -> int | None:
        """The most active category. An empty network has none."""
        return int(self.matches(pattern).argmax()) if self.size else None

    def with_feedback(self, pattern: Pattern, winner: int | None, share: float) -> Pattern:
        """What is heard, mixed with a share of what the last winner expects."""
        return pattern if winner is None else _mix(pattern, self.prototypes[winner], share)

    def learn(self, pattern: Pattern, vigilance: float, rate: float) -> int:
        """Tune the winner if it matches well enough, or else start a category. Returns which."""
        category = self.winner(pattern)
        if category is not None and self.match(pattern, category) >= vigilance:
            pattern = _mix(self.prototypes[category], pattern, rate)
        elif self.size < len(self.prototypes):
            category, self.size = self.size, self.size + 1
        else:
            category = int(self.last_used.argmin())
        self.clock += 1
        self.prototypes[category], self.last_used[category] = pattern, self.clock
        return category


def _mix(one: Pattern, other: Pattern, share: float) -> Pattern:
    """The result sums to one as they do, so weights cannot erode."""
    return one + np.float32(share) * (other - one)


@kernel
def _match(prototypes: NDArray[np.float32], pattern: Pattern, matches: NDArray[np.float32]) -> None:
    for category in range(len(matches)):
        matches[category] = _fuzzy_and(prototypes[category], pattern)


@kernel
def _fuzzy_and(one: Pattern, other: Pattern) -> float:
    common = np.float32(0)
    for place in range(INPUTS):
        common += min(one[place], other[place])
    return float(common)
