"""Records as CSV, JSON Lines or a BIDS events file."""

import csv
import io
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, TextIO

import numpy as np

from surprise_live.analysis.kinds import Record
from surprise_live.analysis.study import Study
from surprise_live.errors import printable
from surprise_live.messages import to_json

_FORMULA_STARTS = ("=", "+", "-", "@")
_ROWS_AT_ONCE = 256


class JsonLines:
    """The signals and the distribution are nested."""

    def __init__(self, study: Study) -> None:
        self.columns = study.columns

    def write_header(self, out: TextIO) -> None:
        return

    def write(self, file: str, records: Iterable[Record], out: TextIO) -> None:
        for record in records:
            row = {"file": file} | {name: record.get(name) for name in self.columns}
            out.write(f"{to_json(row).decode()}\n")


class Csv:
    """The signals and the distribution are spread over a column each."""

    _DELIMITER, _MISSING = ",", ""

    def __init__(self, study: Study) -> None:
        self.columns = {"file": np.str_, **study.columns}
        self._signals = study.scorers[0].signal_names
        self._headings = {
            "signals": list(map(signal_column, self._signals)),
            "next": [f"next_{place}" for place in range(study.kind.distribution)],
        }

    def write_header(self, out: TextIO) -> None:
        names = (each for name in self.columns for each in self._headings.get(name, [name]))
        out.write(f"{self._DELIMITER.join(names)}\n")

    def write(self, file: str, records: Iterable[Record], out: TextIO) -> None:
        records = iter(records)
        while rows := list(islice(records, _ROWS_AT_ONCE)):
            columns = [
                cells
                for name, kind in self.columns.items()
                for cells in self._cells(name, kind, self._values(name, file, rows))
            ]
            out.write("\n".join(map(self._DELIMITER.join, zip(*columns, strict=True))) + "\n")

    def _values(self, name: str, file: str, rows: Sequence[Record]) -> list[Any]:
        return [file] * len(rows) if name == "file" else [row.get(name) for row in rows]

    def _cells(self, name: str, kind: type, values: list[Any]) -> Iterable[Iterable[str]]:
        """One column's, or those of each column that it is spread over."""
        if name == "signals":
            return (
                self._numbers([each.get(signal) for each in values]) for signal in self._signals
            )
        if name == "next":
            return map(self._numbers, np.transpose(values).tolist())
        if name == "pitches":
            return [(" ".join(map(str, pitches)) for pitches in values)]
        if issubclass(kind, np.number):
            return [self._numbers(values)]
        cells = {value: _quoted(value, self._DELIMITER) or self._MISSING for value in set(values)}
        return [map(cells.__getitem__, values)]

    def _numbers(self, values: list[float | None]) -> list[str]:
        """As JSON writes them, which is ten times as fast as `csv` does."""
        return to_json(values)[1:-1].decode().replace("null", self._MISSING).split(",")


class Bids(Csv):
    """One run's `events.tsv`. A chord has no duration, so it is an impulse."""

    _DELIMITER, _MISSING = "\t", "n/a"

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        first = {"time": np.float64, "duration": np.float64, "trial_type": np.str_}
        self.columns = {**first, **study.columns, "file": np.str_}
        self._headings["time"] = ["onset"]
        self._defaults = {"duration": 0, "trial_type": study.rows.removesuffix("s")}

    def write(self, file: str, records: Iterable[Record], out: TextIO) -> None:
        super().write(file, (self._defaults | record for record in records), out)


FORMATS: dict[str, type[Csv | JsonLines]] = {"csv": Csv, "jsonl": JsonLines, "bids": Bids}


def signal_column(name: str) -> str:
    """Prefixed, because a signal may share its name with another column."""
    return f"signal_{name}"


def cell(text: str) -> str:
    """A name that a spreadsheet will not run as a formula, nor a terminal obey."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


@lru_cache(maxsize=1024, typed=True)
def _quoted(value: object, delimiter: str) -> str:
    line = io.StringIO()
    if value not in (None, ""):
        csv.writer(line, delimiter=delimiter, lineterminator="").writerow([cell(str(value))])
    return line.getvalue()
