"""The part of one voice's signals that rests on sound alone.

It is worked out frame by frame, and its recent past is kept, so that a reading finds the values of
its own time whether the sound came early, in a long block, or the reading is of a late note.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import SOUND_RATE, Sound
from surprise_live.plugins import HOP, SOUND_FRAME_RATE, Listener
from surprise_live.signals.functions import UNKNOWN
from surprise_live.signals.schedule import Schedule
from surprise_live.signals.tables import LARGEST

LATEST_NOTE = 1.0  # Seconds by which a message may be older than the start of the newest block.
_LONGEST_GAP = 0.5  # Seconds without a frame, after which the sound has stopped.


class SoundFrames:
    """Blocks wait until a value is wanted, so that live, several share one call of a listener."""

    def __init__(self, schedule: Schedule, listeners: Mapping[str, Listener]) -> None:
        self._schedule, self._work, self._listeners = schedule, schedule.sound, listeners
        self._unknown = dict.fromkeys(self._work.names, UNKNOWN)
        self._stream = _Stream()
        self._times: list[float] = []  # When each recent frame ended.
        self._rows: list[list[float]] = []  # Its values, in the order of the work's names.
        self._operators = self._schedule.operators("sound")

    def hear(self, sound: Sound) -> None:
        """One sound at a time: a show does not hear its input while a file plays."""
        stream = self._stream
        gap = sound.time - stream.end
        if abs(gap) * SOUND_RATE > 1:
            self.catch_up()
            stream.start_at(sound.time)
            overlap = bisect_right(self._times, sound.time)
            del self._times[overlap:], self._rows[overlap:]
            if abs(gap) > _LONGEST_GAP:
                self.forget()
        expired = bisect_left(self._times, sound.time - LATEST_NOTE - 2 * _LONGEST_GAP)
        del self._times[:expired], self._rows[:expired]
        stream.add(sound.samples)
        if stream.waiting > SOUND_RATE:
            self.catch_up()

    def read(self, time: float) -> Mapping[str, float]:
        """The channels and requests as of the last frame that ended by `time`. NaN is unknown."""
        self.catch_up()
        last = bisect_right(self._times, time) - 1
        if last < 0 or time - self._times[last] > _LONGEST_GAP:
            return self._unknown
        return dict(zip(self._work.names, self._rows[last], strict=True))

    def catch_up(self) -> None:
        if self._stream.waiting < HOP:
            return
        number = self._stream.taken
        frames, times = self._stream.take()
        blocks = [
            self._listeners[listener].hear_sound(frames, names)
            for listener, names in self._work.channels.items()
        ]
        rows = (blocks[0] if len(blocks) == 1 else np.hstack(blocks)).tolist()
        if self._operators:
            for index, row in enumerate(rows, number):
                self._sample(index / SOUND_FRAME_RATE, row)
        self._times += times
        self._rows += rows

    def forget(self) -> None:
        """Empty the requests."""
        self._operators = self._schedule.operators("sound")

    def take_over(self, old: "SoundFrames") -> None:
        old.catch_up()
        self._stream, self._times = old._stream, old._times
        plan, old_plan = self._schedule.plan, old._schedule.plan
        same = {
            name: column
            for column, name in enumerate(old._work.names)
            if name in self._unknown and plan.meaning(name) == old_plan.meaning(name)
        }
        self._rows = [
            [row[same[name]] if name in same else UNKNOWN for name in self._work.names]
            for row in old._rows
        ]
        self._operators |= {name: old._operators[name] for name in same.keys() & self._operators}

    def _sample(self, time: float, row: list[float]) -> None:
        """Give each request this frame, and add their values to its row of channels."""
        values = {name: row[column] for name, column in self._work.sampled}
        for name, evaluate, is_request in self._work.steps:
            x = evaluate(values)
            if is_request:
                x = self._operators[name].step(time, x if -LARGEST <= x <= LARGEST else UNKNOWN)
                row.append(x)
            values[name] = x


class _Stream:
    """Cuts blocks of any length into frames, and knows when each ends."""

    def __init__(self) -> None:
        self.waiting = 0  # Samples.
        self.taken = 0  # Frames.
        self._blocks: list[NDArray[np.float32]] = []
        self._start, self._heard = -math.inf, 0  # A time, and the samples since it.

    @property
    def end(self) -> float:
        return self._start + self._heard / SOUND_RATE

    def start_at(self, time: float) -> None:
        self._start, self._heard = time, 0

    def add(self, samples: NDArray[np.float32]) -> None:
        self._blocks.append(samples)
        self.waiting += len(samples)
        self._heard += len(samples)

    def take(self) -> tuple[NDArray[np.float32], list[float]]:
        """The whole frames that wait, (frames, HOP), and the time at which each ends."""
        samples = np.concatenate(self._blocks, dtype=np.float32)
        ends = range(self._heard - self.waiting + HOP, self._heard + 1, HOP)
        whole = len(ends) * HOP
        self._blocks, self.waiting = [samples[whole:]], self.waiting - whole
        self.taken += len(ends)
        return samples[:whole].reshape(-1, HOP), [self._start + end / SOUND_RATE for end in ends]
