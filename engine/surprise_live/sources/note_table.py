"""A table with a row for each note: a spreadsheet's CSV, or a DataFrame."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from statistics import median

from surprise_live import limits
from surprise_live.errors import SurpriseError
from surprise_live.events import semitones_above_c
from surprise_live.sources.sheet import GAP, VELOCITY, Place, Sheet, WrittenNote, text_of

# The headings of each column, the surest first. Case, spaces and punctuation do not count.
_HEADINGS = {
    "pitch": "pitch midipitch midi midinote midinumber notenumber cpitch note notename",
    "time": "time onset onsettime start starttime",
    "duration": "duration dur length",
    "end": "end endtime offset offsettime",
    "velocity": "velocity vel",
    "part": "part track",
    "piece": "file piece melody melodyid song tune stimulus",
}
_SECONDS_IN = dict.fromkeys(("", "s", "sec", "secs", "seconds"), 1.0)
_SECONDS_IN |= dict.fromkeys(("ms", "msec", "milliseconds"), 0.001)
_TIMES = ("time", "duration", "end")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "<na>", "none", "null", "-")
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 30
_FEWEST_TICKS = 6  # A sixteenth note, for IDyOM.
_PITCH_NAME = re.compile(r"([A-Ga-g])([#♯]*|[b♭]*)(-?\d)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_PLAINLY_GROUPED = re.compile(r"\d{1,3}(?:([.,])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+|([\s'])\d{3}.*)")

_Row = tuple[str, Sequence[str]]  # What to call it in an error, and its cells.


def is_note_table(start: bytes) -> bool:
    """Whether a file that begins so has notes' pitches and times, and is not a table of results."""
    for _, header, _ in _headers(text_of(start)):
        is_result = "surprisal" in map(_plain, header)
        return not is_result and not _columns(header).keys().isdisjoint(_TIMES)
    return False


def read_csv(data: bytes) -> Sheet:
    """Whatever stands above the header is passed over, and so are empty rows."""
    for delimiter, header, rows in _headers(text_of(data)):
        try:
            return read_table(header, rows, grouping="." if delimiter == ";" else ",")
        except (ValueError, csv.Error) as error:
            raise SurpriseError(str(error)) from error
    raise SurpriseError("no column is headed pitch; head them pitch, time and duration")


def read_table(header: Sequence[str], rows: Iterable[_Row], *, grouping: str = "") -> Sheet:
    """`grouping` is the mark that might part thousands. Raises ValueError, naming the row."""
    columns = _columns(header)
    _check_columns(header, columns)
    notes, numbers = list[WrittenNote](), _Numbers(grouping)
    parts: dict[str, int] = {}
    ends: dict[str, float] = {}  # By part: where a note with no time comes.
    pieces = set()
    for where, row in rows:
        cells = {name: "".join(row[at : at + 1]).strip() for name, (at, _) in columns.items()}
        cells = {name: cell for name, cell in cells.items() if cell.casefold() not in _MISSING}
        if not cells or list(row) == list(header):
            continue
        part = cells.get("part", "")
        pieces |= {cells["piece"]} if "piece" in cells else set()
        try:
            if any(cell.strip() for cell in row[len(header) :]):
                raise ValueError("it has more cells than the header; write decimals with a point")
            if len(pieces) > 1:
                raise ValueError("a second piece begins; give each piece a table of its own")
            if len(notes) == limits.FILE_NOTES:
                raise ValueError(f"more than {limits.FILE_NOTES:,} notes; split the file")
            for name in columns.keys() & {"pitch", "time"} - cells.keys():
                raise ValueError(f"it has no {name}; fill that in, or delete the row")
            times = {n: numbers.read(cells[n], n) * columns[n][1] for n in _TIMES if n in cells}
            time = times.get("time", ends.get(part, 0.0))
            duration = times.get("duration", times["end"] - time if "end" in times else None)
            velocity = numbers.read(cells.get("velocity", str(VELOCITY)), "velocity")
            number, place = parts.setdefault(part, len(parts) + 1), Place(part=part or None)
            pitch = _pitch(cells["pitch"], numbers)
            notes.append(WrittenNote(pitch, time, duration, velocity, number, place))
        except ValueError as error:
            raise ValueError(f"{where}: {error}") from None
        ends[part] = time + (GAP if duration is None else duration)
    _check_meaning(notes, header, columns)
    return Sheet(notes, list(parts))


def _headers(text: str) -> Iterator[tuple[str, list[str], Iterator[_Row]]]:
    """Each row near the top that could be the header, with its delimiter and the rows below it."""
    for delimiter in sorted(_DELIMITERS, key=text[:4096].count, reverse=True):
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        try:
            header = next(row for row in islice(reader, _TITLE_ROWS) if "pitch" in _columns(row))
        except (StopIteration, csv.Error):
            continue
        yield delimiter, header, ((f"line {reader.line_num}", row) for row in reader)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _columns(header: Sequence[str]) -> dict[str, tuple[int, float]]:
    """For each that is there: its place and, for a time, the seconds in its unit."""
    headings, columns = list(map(_plain, header)), dict[str, tuple[int, float]]()
    for name, words in _HEADINGS.items():
        units = _SECONDS_IN if name in _TIMES else {"": 1.0, "midi": 1.0}
        for word in words.split():
            for unit, seconds in units.items():
                if word + unit in headings:
                    columns.setdefault(name, (headings.index(word + unit), seconds))
    return columns


def _check_columns(header: Sequence[str], columns: dict[str, tuple[int, float]]) -> None:
    if "pitch" not in columns:
        raise ValueError("no column is headed pitch; head them pitch, time and duration")
    headings = list(map(_plain, header))
    for at, _ in columns.values():
        if headings.count(headings[at]) > 1:
            raise ValueError(f"two columns are headed {header[at]!r}; rename one")
    # Its times may well be in one of the others, under a name or in a unit that we do not know.
    has_others = sum(map(bool, headings)) > len(columns)
    if "time" not in columns and (has_others or "end" in columns):
        raise ValueError("no column is headed time or onset, in seconds; beats will not do")


def _check_meaning(
    notes: Sequence[WrittenNote], header: Sequence[str], columns: dict[str, tuple[int, float]]
) -> None:
    """A heading can be right, and its numbers mean something else."""
    pitches = [note.pitch for note in notes]
    if len(pitches) > 2 and pitches[0] in (0, 1) and {b - a for a, b in pairwise(pitches)} == {1}:
        heading = header[columns["pitch"][0]]
        raise ValueError(f"{heading!r} only counts the rows; add a column of MIDI numbers, pitch")
    times = sorted({note.time for note in notes})
    if "time" not in columns or len(times) < 3 or any(time % 1 for time in times):
        return
    heading = header[columns["time"][0]]
    has_unit = _plain(heading) not in _HEADINGS["time"].split()
    if not has_unit and median(b - a for a, b in pairwise(times)) >= _FEWEST_TICKS:
        raise ValueError(
            f"{heading!r} seems not to be in seconds; convert ticks, or head it "
            f"'{heading} (s)' or '{heading} (ms)'"
        )


def _pitch(text: str, numbers: "_Numbers") -> float:
    if not (name := _PITCH_NAME.fullmatch(text)):
        return numbers.read(text, "pitch")
    letter, signs, octave = name.groups()
    shift = len(signs) if signs[:1] in "#♯" else -len(signs)
    return 12 * (int(octave) + 1) + semitones_above_c(letter, "") + shift


class _Numbers:
    """Reads a decimal point or a decimal comma, but one table must keep to one."""

    def __init__(self, grouping: str) -> None:
        self._grouping = grouping
        self._marks: set[str] = set()

    def read(self, text: str, column: str) -> float:
        if grouped := _PLAINLY_GROUPED.fullmatch(text):
            text = text.replace(grouped[1] or grouped[2], "")
        is_doubtful = not self._marks and _THOUSANDS.fullmatch(text) and text[-4] == self._grouping
        self._marks.update(mark for mark in ".," if mark in text)
        if is_doubtful or len(self._marks) > 1:
            raise ValueError(
                f"the {column} {text!r} can be read in two ways; save the numbers with a "
                "decimal point and no separator of thousands"
            )
        try:
            return float(text.replace(",", "."))
        except ValueError:
            raise ValueError(f"the {column} {text!r} is not a number; correct it") from None
