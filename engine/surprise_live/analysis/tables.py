"""Records as CSV, JSON Lines or a BIDS events file."""

import csv
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, TextIO

from surprise_live.analysis.kinds import Record
from surprise_live.analysis.study import Study
from surprise_live.errors import printable
from surprise_live.messages import to_json

_FORMULA_STARTS = ("=", "+", "-", "@")


class JsonLines:
    """The signals and the distribution are nested."""

    def __init__(self, study: Study) -> None:
        self.columns = study.columns

    def write_header(self, out: TextIO) -> None:
        return

    def write(self, file: str, records: Iterable[Record], out: TextIO) -> None:
        out.writelines(f"{to_json({'file': file, **record}).decode()}\n" for record in records)


class Csv:
    """The signals and the distribution are spread over a column each."""

    def __init__(self, study: Study) -> None:
        self.columns, self._signals = study.columns, study.scorers[0].signal_names
        self._spread = {
            "signals": list(map(signal_column, self._signals)),
            "next": [f"next_{place}" for place in range(study.kind.distribution)],
        }

    def write_header(self, out: TextIO) -> None:
        _writer(out).writerow(["file", *self._names(self.columns)])

    def write(self, file: str, records: Iterable[Record], out: TextIO) -> None:
        _writer(out).writerows([cell(file), *self._cells(record)] for record in records)

    def _names(self, columns: Iterable[str]) -> Iterator[str]:
        return (each for name in columns for each in self._spread.get(name, [name]))

    def _cells(self, record: Record) -> Iterator[Any]:
        for name, value in record.items():
            if isinstance(value, str):
                yield cell(value)
            elif name == "signals":
                yield from map(value.get, self._signals)
            elif name == "next":
                yield from value.tolist()
            elif name == "pitches":
                yield " ".join(map(str, value))
            else:
                yield value


class Bids(Csv):
    """One run's `events.tsv`. A chord has no duration, so it is an impulse."""

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._trial_type = study.rows.removesuffix("s")
        self._others = [name for name in self.columns if name not in ("time", "duration")]

    def write_header(self, out: TextIO) -> None:
        names = ["onset", "duration", "trial_type", *self._names(self._others), "file"]
        _writer(out, "\t").writerow(names)

    def write(self, file: str, records: Iterable[Record], out: TextIO) -> None:
        writer = _writer(out, "\t")
        for record in records:
            first = record.pop("time"), record.pop("duration", 0), self._trial_type
            cells = (*first, *self._cells(record), cell(file))
            writer.writerow("n/a" if value in (None, "") else value for value in cells)


FORMATS: dict[str, type[Csv | JsonLines]] = {"csv": Csv, "jsonl": JsonLines, "bids": Bids}


def signal_column(name: str) -> str:
    """Prefixed, because a signal may share its name with another column."""
    return f"signal_{name}"


@lru_cache(maxsize=1024)
def cell(text: str) -> str:
    """A name that a spreadsheet will not run as a formula, nor a terminal obey."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _writer(out: TextIO, delimiter: str = ",") -> Any:
    return csv.writer(out, delimiter=delimiter, lineterminator="\n")
