"""What a model of every key and chord must do. docs/harmony.md has an example."""

from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray


class HarmonyModel(Protocol):
    """Predicts the next key and the next chord. Subclass it to inherit the optional methods.

    It is called on the note path, by one thread at a time, and must not block. Its entry point, in
    `surprise_live.harmony_models`, is called with a ModelFile of its kind, or with nothing.
    """

    probabilities: NDArray[np.float64]
    """(2, 128): the next key's pitch if it starts a chord, and if it joins the present one.

    Each row is above zero and sums to one. Replace the array; never write into it.
    """

    digest: str = ""
    """A hash of whatever it learned, by which results name it."""

    def key_down(self, pitch: int, time: float, velocity: int, joins: bool) -> None:
        """Take in a key and update `probabilities`."""

    def next_sets(self) -> NDArray[np.float64]:
        """The next chord's set of pitch classes, if the present chord is complete.

        4,096 values above zero that sum to one, in a new array. Bit 0 of an index is C, so 145 is
        a C major triad. Asking must not change any later value.
        """

    def reset(self) -> None:
        """Return to the state before any key."""

    def fork(self) -> Self:
        """A cheap, independent copy of the present state."""

    def next_harmonies(self) -> NDArray[np.float64] | None:
        """Where the harmony will go when it next changes, if the model can say.

        120 probabilities, in the order of `scoring.chord_names.HARMONY_NAMES`.
        """
        return None

    def entropy(self, joins: bool) -> float:
        """Of one row of `probabilities`, in bits."""
        row = self.probabilities[int(joins)]
        return float(-(row * np.log2(row)).sum())

    def key_up(self, pitch: int, time: float) -> None:
        """Take in a release. It must not change a prediction until the next key goes down."""

    def pedal(self, down: bool, time: float) -> None:
        """Take in the sustain pedal, likewise."""

    def prepare(self) -> None:
        """Do, while there is time, any work that does not depend on the next key."""
