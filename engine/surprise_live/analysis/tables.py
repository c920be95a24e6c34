"""Rows as CSV or JSON Lines."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import merge
from itertools import chain
from operator import itemgetter
from typing import Any, TextIO

from msgspec.structs import asdict

from surprise_live.analysis import summary
from surprise_live.analysis.rows import Row
from surprise_live.analysis.scorer import Scorer
from surprise_live.errors import printable
from surprise_live.events import PITCHES
from surprise_live.messages import Note, to_json

# Only final choices are printed, so `replaces` would say nothing.
NOTE_COLUMNS = [name for name in Note.__struct_fields__ if name != "replaces"]
_FORMULA_STARTS = ("=", "+", "-", "@")

_Record = dict[str, Any]


@dataclass(frozen=True)
class Table:
    """What to print. JSON Lines nests the signals and the distribution; CSV spreads them out."""

    csv: bool
    summary: bool
    distribution: bool
    signal_names: Sequence[str]

    def write_header(self, out: TextIO) -> None:
        if self.csv:
            columns = summary.COLUMNS if self.summary else NOTE_COLUMNS
            signals = map(signal_column, self.signal_names)
            following = (f"next_{pitch}" for pitch in range(PITCHES) if self.distribution)
            _writer(out).writerow(["file", *columns, "model", "model_hash", *signals, *following])

    def write(self, file: str, scored: Iterable[tuple[Scorer, Iterable[Row]]], out: TextIO) -> None:
        """One file under each model, with the models' rows for a note next to each other."""
        each = [self._records(file, scorer, rows) for scorer, rows in scored]
        records = chain(*each) if self.summary else merge(*each, key=itemgetter("time", "index"))
        if self.csv:
            _writer(out).writerows(map(self._cells, records))
        else:
            out.writelines(f"{to_json(record).decode()}\n" for record in records)

    def _records(self, file: str, scorer: Scorer, rows: Iterable[Row]) -> Iterator[_Record]:
        as_text = cell if self.csv else str
        file, model = as_text(file), {"model": as_text(scorer.name), "model_hash": scorer.hash}
        for fields in summary.summarise(rows) if self.summary else map(self._fields, rows):
            if not self.signal_names:
                del fields["signals"]
            for name in scorer.labels if self.summary else ():
                fields["signals"].pop(name, None)
            yield {"file": file, **fields, **model}

    def _fields(self, row: Row) -> _Record:
        fields = asdict(row.note)
        del fields["replaces"]
        fields["signals"] = row.signals
        if self.distribution and row.after:
            fields["next"] = row.after.probabilities
        return fields

    def _cells(self, record: _Record) -> list[Any]:
        signals = map(record.pop("signals", {}).get, self.signal_names)
        following = record.pop("next").tolist() if "next" in record else ()
        return [*record.values(), *signals, *following]


def signal_column(name: str) -> str:
    """Prefixed, because a signal may share its name with another column."""
    return f"signal_{name}"


def cell(text: str) -> str:
    """A name that a spreadsheet will not run as a formula, nor a terminal obey."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _writer(out: TextIO) -> Any:
    return csv.writer(out, lineterminator="\n")
