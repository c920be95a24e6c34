"""Records as CSV or JSON Lines."""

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
        names = (each for name in self.columns for each in self._spread.get(name, [name]))
        _writer(out).writerow(["file", *names])

    def write(self, file: str, records: Iterable[Record], out: TextIO) -> None:
        _writer(out).writerows([cell(file), *self._cells(record)] for record in records)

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


FORMATS: dict[str, type[Csv | JsonLines]] = {"csv": Csv, "jsonl": JsonLines}


def signal_column(name: str) -> str:
    """Prefixed, because a signal may share its name with another column."""
    return f"signal_{name}"


@lru_cache(maxsize=1024)
def cell(text: str) -> str:
    """A name that a spreadsheet will not run as a formula, nor a terminal obey."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _writer(out: TextIO) -> Any:
    return csv.writer(out, lineterminator="\n")
