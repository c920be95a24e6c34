"""A piece's records reduced to means, in flat memory."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from surprise_live.analysis.kinds import Columns, Kind, Record


def columns(kind: Kind) -> Columns:
    means = dict.fromkeys(("seconds", *kind.means), np.float64)
    return {kind.name: np.int64, **means, "voice": np.object_}


def summarise(kind: Kind, records: Iterable[Record], labels: Collection[str]) -> Iterator[Record]:
    """One record for each voice that played, or an empty one if none did.

    `labels` are the signals whose values name things, and so have no mean.
    """
    voices: dict[str | None, _Totals] = defaultdict(lambda: _Totals(kind))
    for record in records:
        voices[record["voice"]].add(record)
    for voice in sorted(voices, key=lambda voice: voice or "") or [None]:
        totals = voices[voice]
        yield {
            kind.name: totals.count,
            "seconds": totals.end - totals.start,
            **{name: mean.value for name, mean in totals.means.items()},
            "voice": voice,
            "signals": {name: x.value for name, x in totals.signals.items() if name not in labels},
        }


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
    def __init__(self, kind: Kind) -> None:
        self.count = 0
        self.start = self.end = 0.0
        self.means = {name: _Mean() for name in kind.means}
        self.signals: dict[str, _Mean] = defaultdict(_Mean)

    def add(self, record: Record) -> None:
        time, duration = record["time"], record.get("duration", 0.0)
        if not self.count:
            self.start = time
        self.count += 1
        self.end = max(self.end, time + duration)
        for name, mean in self.means.items():
            sort, _, column = name.partition("_")
            if record[column] is not None:
                mean.add(record[column], duration if sort == "weighted" else 1.0)
        for name, value in (record["signals"] or {}).items():
            self.signals[name].add(value)
