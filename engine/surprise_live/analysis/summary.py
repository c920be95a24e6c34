"""A piece's rows reduced to means, in flat memory."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from surprise_live.analysis.rows import Row

COLUMNS = [
    "notes",
    "seconds",
    "mean_surprisal",
    "mean_entropy",
    "weighted_surprisal",
    "weighted_entropy",
    "mean_timing_surprisal",
    "voice",
]


def summarise(rows: Iterable[Row]) -> list[dict[str, Any]]:
    """One record for each voice that played, or an empty one if none did."""
    voices: dict[str | None, _Totals] = defaultdict(_Totals)
    for row in rows:
        voices[row.note.voice].add(row)
    return [
        totals.record(voice)
        for voice, totals in sorted(voices.items(), key=lambda item: item[0] or "")
        or [(None, _Totals())]
    ]


class _Mean:
    __slots__ = ("total", "weight")

    def __init__(self) -> None:
        self.total = self.weight = 0.0

    def add(self, value: float, weight: float = 1.0) -> None:
        self.total += value * weight
        self.weight += weight

    @property
    def value(self) -> float | None:
        return self.total / self.weight if self.weight else None


class _Totals:
    def __init__(self) -> None:
        self._notes = 0
        self._start = self._end = 0.0
        self._means: dict[str, _Mean] = defaultdict(_Mean)
        self._signals: dict[str, _Mean] = defaultdict(_Mean)
        self._unweighed: dict[int, Row] = {}  # By pitch: their durations are not final yet.

    def add(self, row: Row) -> None:
        note = row.note
        if not self._notes:
            self._start = note.time
        self._notes += 1
        self._means["mean_surprisal"].add(note.surprisal)
        self._means["mean_entropy"].add(note.entropy)
        if note.timing_surprisal is not None:
            self._means["mean_timing_surprisal"].add(note.timing_surprisal)
        for name, value in (row.signals or {}).items():
            self._signals[name].add(value)
        if note.pitch in self._unweighed:
            self._weigh(self._unweighed[note.pitch])
        self._unweighed[note.pitch] = row

    def record(self, voice: str | None) -> dict[str, Any]:
        while self._unweighed:
            self._weigh(self._unweighed.popitem()[1])
        return {
            **dict.fromkeys(COLUMNS),
            **{name: mean.value for name, mean in self._means.items()},
            "notes": self._notes,
            "seconds": self._end - self._start,
            "voice": voice,
            "signals": {name: mean.value for name, mean in self._signals.items()},
        }

    def _weigh(self, row: Row) -> None:
        self._means["weighted_surprisal"].add(row.note.surprisal, row.duration)
        self._means["weighted_entropy"].add(row.note.entropy, row.duration)
        self._end = max(self._end, row.note.time + row.duration)
