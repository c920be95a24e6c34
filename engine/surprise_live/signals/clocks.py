"""When a value is new. A temporal request takes one sample at each tick of its clock."""

import math
from collections.abc import Iterable

from surprise_live.plugins import Clock

# Slowest first, each with what one tick is called.
CLOCKS: dict[Clock, str] = {
    "notes": "note",
    "chords": "chord",
    "keys": "key",
    "frames": "frame",
    "sound": "sound frame",
}

MOST_FRAME_RATE = 1000.0
LATEST_EVENT = 0.1  # Seconds by which a message may be older than a reading that came before it.


def slowest(clocks: Iterable[Clock | None]) -> Clock | None:
    """The clock of mixed inputs: on a faster one, the slow input would count many times over.

    A constant has no clock. `slowest(["keys", None, "chords"])` is "chords".
    """
    present = set(clocks)
    return next((clock for clock in CLOCKS if clock in present), None)


class Frames:
    """Ticks at each multiple of 1 / `rate` seconds, from the first message or sound on.

    Which frames come before a message depends on the messages alone: a reading takes only those
    that no late event can precede. They pause once nothing has been heard for `patience` seconds.
    """

    def __init__(self, rate: float, patience: float) -> None:
        self._rate, self._patience = rate, patience
        self._next = 0
        self._heard = -math.inf  # The latest message's time.
        self._roused = -math.inf  # The same, or the latest sound's.

    def before_message(self, time: float) -> range:
        """The numbers of the frames that are due before a message of this time."""
        due = self._take(time)
        self._heard = max(self._heard, time)
        self._roused = max(self._roused, time)
        self._next = max(self._next, math.ceil(time * self._rate))
        return due

    def rouse(self, time: float) -> None:
        """Sound keeps the frames going, though it makes none due: late notes follow it."""
        if time > self._roused + self._patience:
            self._next = max(self._next, math.ceil(time * self._rate))
        self._roused = max(self._roused, time)

    def before_reading(self, time: float) -> range:
        return self._take(self.reach(time))

    def reach(self, time: float) -> float:
        """How far the frames have got at a reading."""
        return max(self._heard, time - LATEST_EVENT)

    def _take(self, time: float) -> range:
        if self._roused == -math.inf:
            return range(0)
        due = range(self._next, math.ceil(min(time, self._roused + self._patience) * self._rate))
        self._next += len(due)
        return due
