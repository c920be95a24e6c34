"""Rows as CSV or JSON Lines."""

import csv
from collections.abc import Iterable
from typing import Any, TextIO

from msgspec.structs import asdict

from surprise_live.analysis.rows import Row
from surprise_live.errors import printable
from surprise_live.events import PITCHES
from surprise_live.messages import Note, to_json

# Only final choices are printed, so `replaces` would say nothing.
NOTE_COLUMNS = [name for name in Note.__struct_fields__ if name != "replaces"]
_FORMULA_STARTS = ("=", "+", "-", "@")


def record(file: str, row: Row, model: dict[str, str], *, distribution: bool) -> dict[str, Any]:
    fields = {"file": file, **asdict(row.note), **model}
    del fields["replaces"]
    if distribution and row.after:
        fields["next"] = row.after.probabilities
    return fields


def csv_header(*, distribution: bool) -> list[str]:
    following = [f"next_{pitch}" for pitch in range(PITCHES)] if distribution else []
    return ["file", *NOTE_COLUMNS, "model", "model_hash", *following]


def write_csv(records: Iterable[dict[str, Any]], out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    for fields in records:
        following = fields.pop("next").tolist() if "next" in fields else ()
        writer.writerow((*fields.values(), *following))


def write_jsonl(records: Iterable[dict[str, Any]], out: TextIO) -> None:
    for fields in records:
        out.write(f"{to_json(fields).decode()}\n")


def cell(text: str) -> str:
    """A name that a spreadsheet will not run as a formula, nor a terminal obey."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
