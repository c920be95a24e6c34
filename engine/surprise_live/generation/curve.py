"""A target surprise that changes through a piece."""

from dataclasses import dataclass

import numpy as np

from surprise_live.errors import SurpriseError

MOST_BITS = 16
MOST_SECONDS = 7200


@dataclass(frozen=True, slots=True)
class Curve:
    """Straight lines between points, and level beyond the ends."""

    bits: tuple[float, ...]
    seconds: tuple[float, ...] | None = None  # None spreads the points evenly over the notes.

    @classmethod
    def parse(cls, text: str) -> "Curve":
        """From "3", "2,5,2" or, with seconds, "0:2,30:5,40:2"."""
        try:
            *times, bits = zip(
                *(map(float, point.split(":", 1)) for point in text.split(",")), strict=True
            )
        except ValueError as error:
            raise SurpriseError(
                f"{text!r} is not a surprise; give bits as 3 or 2,5,2, or with seconds as 0:2,30:5"
            ) from error
        if not all(0 <= value <= MOST_BITS for value in bits):
            raise SurpriseError(f"the surprise {text} is out of range; give 0 to {MOST_BITS} bits")
        seconds = times[0] if times else None
        if seconds and not (np.diff((0, *seconds, MOST_SECONDS)) >= 0).all():
            raise SurpriseError(
                f"the times in {text} are out of order; count up from 0 to at most {MOST_SECONDS} s"
            )
        return cls(bits, seconds)

    def at(self, index: int, seconds: float, *, notes: int) -> float:
        """With `notes` filled in, this is a generator's Target."""
        if self.seconds:
            return float(np.interp(seconds, self.seconds, self.bits))
        points = len(self.bits)
        return float(np.interp(index * (points - 1) / max(notes - 1, 1), range(points), self.bits))
