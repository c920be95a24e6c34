"""Finds the music in whatever a user names: files, folders and zips."""

import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.util import find_spec
from itertools import groupby
from operator import itemgetter
from pathlib import Path, PurePath
from typing import IO

from surprise_live import limits
from surprise_live.errors import SurpriseError, reason
from surprise_live.sources.abc import tunes_of
from surprise_live.sources.audio.formats import SOUND_SUFFIXES
from surprise_live.sources.note_table import is_note_table
from surprise_live.sources.sheet import text_of

SUFFIXES = (".mid", ".midi", ".kar", ".rmi")  # Of MIDI files.
TABLE_SUFFIXES = (".csv", ".tsv")
NOTATIONS = {
    ".krn": "kern",
    ".kern": "kern",
    ".musicxml": "MusicXML",
    ".mxl": "MusicXML",
    ".xml": "MusicXML",
    ".mei": "MEI",
    ".abc": "ABC",
}
RECORDING_MARK = "surprise-live take"

_GLANCE_BYTES = 8192
_SCORE_ROOT = re.compile(r"<(score-(part|time)wise|mei)\b")
_ONE_TUNE = re.compile(r"(.*\.abc)#(\d+)", re.IGNORECASE | re.DOTALL)
# zipfile raises RuntimeError for a password or an unknown compression method.
_READ_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, slots=True)
class MusicFile:
    """Where one file is. Small, so it can be handed to another process."""

    path: Path
    member: str | None = None
    problem: str | None = None  # Found while listing; `read` raises it, so the rest carry on.
    # A zip can hold one name several times. Then this is which of them, from 1, and its place in
    # the zip's index.
    repeat: tuple[int, int] | None = None
    tune: tuple[int, bytes] | None = (
        None  # One of a book of ABC tunes: which, from 1, and its text.
    )
    tracks: tuple[str, ...] = ()  # To hear only these.
    passage: tuple[float, float] | None = None  # To hear only from one time to another.

    @property
    def name(self) -> str:
        name = f"{self.path}/{self.member}" if self.member else str(self.path)
        if self.repeat and self.repeat[0] > 1:
            name += f"#{self.repeat[0]}"
        if self.tune:
            name += f"#{self.tune[0]}"
        return name.encode(errors="replace").decode()

    @property
    def suffix(self) -> str:
        return PurePath(self.member or self.path).suffix.lower()

    @property
    def notation(self) -> str | None:
        return NOTATIONS.get(self.suffix)

    @property
    def is_pipe(self) -> bool:
        """Or a device: either way it can be read only once."""
        return not (self.member or os.path.isfile(self.path))  # noqa: PTH113 - it never raises.

    def read(self, limit: int = limits.FILE_BYTES) -> bytes:
        return within_limit(self.start(limit + 1), limit)

    def start(self, size: int) -> bytes:
        """The first `size` bytes, or fewer."""
        if self.problem:
            raise SurpriseError(self.problem)
        if self.tune:
            return self.tune[1][:size]
        try:
            with self.open() as file:
                # In parts, since `read` first sets aside all that it is asked for.
                parts = []
                while size and (part := file.read(min(size, limits.MEGABYTE))):
                    parts.append(part)
                    size -= len(part)
                return b"".join(parts)
        except _READ_ERRORS as error:
            raise SurpriseError(f"{reason(error)}; check the path and the file") from error

    def open(self) -> IO[bytes]:
        if not self.member:
            return self.path.open("rb")
        archive = _archive(self.path)
        return archive.open(archive.infolist()[self.repeat[1]] if self.repeat else self.member)


def find_files(
    paths: Iterable[str | os.PathLike[str]],
    passed_over: Counter[str] | None = None,
    *,
    sound: bool = False,
) -> list[MusicFile]:
    """Every piece under `paths`, in a fixed order. A MIDI file named outright may have any suffix.

    The other files in folders and zips are counted into `passed_over`, by suffix. Without
    `sound`, so are files of sound.
    """
    _open_archive.cache_clear()
    found = []
    for path in map(Path, paths):
        if not (path.is_dir() or _is_zip(path)):
            found += pieces_in(MusicFile(path))
            continue
        music, others = list[MusicFile](), Counter[str]()
        for file in _walk(path):
            if file.problem or _is_music(file, sound):
                music += pieces_in(file)
            elif not PurePath(file.member or file.path).name.startswith("."):
                others[file.suffix] += 1
        if not music:
            rest = f" ({describe_passed_over(others)})" if others else ""
            kinds = f"MIDI files, {'sound, ' * sound}scores, note lists or recordings"
            problem = f"holds no {kinds}{rest}"
            music = [MusicFile(path, problem=f"{problem}; name any other outright")]
        elif passed_over is not None:
            passed_over += others
        found += music
    return found


def describe_passed_over(suffixes: Counter[str]) -> str:
    kinds = ", ".join(f"{n:,} {suffix or 'with no suffix'}" for suffix, n in suffixes.most_common())
    text = f"passed over {suffixes.total():,} file{'s' * (suffixes.total() > 1)}: {kinds}"
    text += "; name a file of sound outright" * (not suffixes.keys().isdisjoint(SOUND_SUFFIXES))
    lacks_reader = NOTATIONS.keys() & suffixes and not find_spec("music21")
    return f"{text}; to read scores, pip install music21" if lacks_reader else text


def pieces_in(file: MusicFile) -> list[MusicFile]:
    """The file itself or, for a book of ABC tunes, each tune. `book.abc#3` names one of them."""
    if (one := _ONE_TUNE.fullmatch(str(file.path))) and not file.path.exists():
        tunes = pieces_in(MusicFile(Path(one[1])))
        problem = tunes[0].problem or f"no such tune; choose from 1 to {len(tunes):,}"
        return tunes[int(one[2]) - 1 : int(one[2])] or [replace(file, problem=problem)]
    if file.notation != "ABC":
        return [file]
    try:
        texts = tunes_of(file.read())
    except SurpriseError as error:
        return [replace(file, problem=str(error))]
    return [replace(file, tune=tune) for tune in enumerate(texts, 1)] if texts[1:] else [file]


def within_limit(data: bytes, limit: int = limits.FILE_BYTES) -> bytes:
    if len(data) > limit:
        raise SurpriseError(f"larger than {limit // limits.MEGABYTE} MB; split the file")
    return data


def is_recording(start: bytes) -> bool:
    return RECORDING_MARK.encode() in start[:64]


def _is_music(file: MusicFile, sound: bool) -> bool:
    """Where other files share a suffix with music, their start decides."""
    if _is_finder_data(PurePath(file.member or file.path)):
        return False
    if file.notation and not find_spec("music21"):
        return False
    if file.suffix in SOUND_SUFFIXES:
        return sound
    if file.suffix not in (".jsonl", ".xml", *TABLE_SUFFIXES):
        return file.suffix in SUFFIXES or file.suffix in NOTATIONS
    if file.is_pipe:
        return False  # A glance at a pipe could wait for ever.
    try:
        start = file.start(_GLANCE_BYTES)
    except SurpriseError:
        return True  # So that it is reported.
    if file.suffix == ".xml":
        return bool(_SCORE_ROOT.search(text_of(start)))
    return is_recording(start) if file.suffix == ".jsonl" else is_note_table(start)


def _walk(root: Path) -> Iterator[MusicFile]:
    """Every file, in zips too. Through links to other folders, reading each folder once."""
    real_root = root.resolve()
    seen: set[Path] = set()
    pending = [root]
    while pending:
        path = pending.pop()
        try:
            if path.is_dir():
                real = path.resolve()
                is_detour = path != root and path.is_symlink() and _are_nested(real, real_root)
                if not is_detour and real not in seen:
                    seen.add(real)
                    pending += sorted(path.iterdir(), reverse=True)
            else:
                yield from _members(path) if _is_zip(path) else [MusicFile(path)]
        except OSError as error:
            yield _unreadable(path, error)


def _are_nested(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _members(path: Path) -> Iterator[MusicFile]:
    try:
        entries = _archive(path).infolist()
    except _READ_ERRORS as error:
        yield _unreadable(path, error)
        return
    members = sorted(
        (entry.filename, place) for place, entry in enumerate(entries) if not entry.is_dir()
    )
    kinds = (*SUFFIXES, *NOTATIONS, *TABLE_SUFFIXES, ".jsonl")
    sizes = [entries[place].file_size for name, place in members if name.lower().endswith(kinds)]
    if sum(sizes) > limits.ZIP_BYTES or len(sizes) > limits.ZIP_MEMBERS:
        most = f"{limits.ZIP_BYTES // limits.MEGABYTE:,} MB or {limits.ZIP_MEMBERS:,} files"
        yield MusicFile(path, problem=f"unpacks to more than {most}; split the zip")
        return
    for name, group in groupby(members, itemgetter(0)):
        places = [place for _, place in group]
        for repeat in enumerate(places, 1):
            yield MusicFile(path, name, repeat=repeat if len(places) > 1 else None)


def _unreadable(path: Path, error: Exception) -> MusicFile:
    return MusicFile(path, problem=f"{reason(error)}; check the path and the file")


def _is_zip(path: PurePath) -> bool:
    return path.suffix.lower() == ".zip" and not _is_finder_data(path)


def _is_finder_data(path: PurePath) -> bool:
    """macOS leaves a "._name.mid" beside each file that it zips or copies."""
    return path.name.startswith("._")


def _archive(path: Path) -> zipfile.ZipFile:
    return _open_archive(path, os.getpid())


@lru_cache(maxsize=1)
def _open_archive(path: Path, process: int) -> zipfile.ZipFile:
    """Opening reads the whole index, so keep it open; forked processes must not share an offset."""
    return zipfile.ZipFile(path)
