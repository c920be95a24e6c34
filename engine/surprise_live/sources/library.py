"""Finds the MIDI files in whatever a user names: files, folders and zips."""

import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path, PurePath
from typing import IO

from surprise_live import limits
from surprise_live.errors import SurpriseError, reason

SUFFIXES = (".mid", ".midi", ".kar", ".rmi")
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

    @property
    def name(self) -> str:
        name = f"{self.path}/{self.member}" if self.member else str(self.path)
        if self.repeat and self.repeat[0] > 1:
            name += f"#{self.repeat[0]}"
        return name.encode(errors="replace").decode()

    def read(self, limit: int = limits.FILE_BYTES) -> bytes:
        data = self.start(limit + 1)
        if len(data) > limit:
            raise SurpriseError(f"larger than {limit // limits.MEGABYTE} MB; split the file")
        return data

    def start(self, size: int) -> bytes:
        """The first `size` bytes, or fewer."""
        if self.problem:
            raise SurpriseError(self.problem)
        try:
            with self._open() as file:
                return bytes(file.read(size))
        except _READ_ERRORS as error:
            raise SurpriseError(f"{reason(error)}; check the path and the file") from error

    def _open(self) -> IO[bytes]:
        if not self.member:
            return self.path.open("rb")
        archive = _archive(self.path)
        return archive.open(archive.infolist()[self.repeat[1]] if self.repeat else self.member)


def find_files(paths: Iterable[str | os.PathLike[str]]) -> list[MusicFile]:
    """Every file under `paths`, in a fixed order. A file named outright may have any suffix."""
    _open_archive.cache_clear()
    nothing = f"holds no MIDI files; they end in {', '.join(SUFFIXES)}; name any other outright"
    return [
        source
        for path in map(Path, paths)
        for source in list(_expand(path)) or [MusicFile(path, problem=nothing)]
    ]


def _expand(path: Path) -> Iterator[MusicFile]:
    if path.is_dir():
        yield from _walk(path)
    elif path.suffix.lower() == ".zip":
        yield from _members(path)
    else:
        yield MusicFile(path)


def _walk(root: Path) -> Iterator[MusicFile]:
    """Through links to other folders too, reading each folder once."""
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
            elif _is_wanted(path, (*SUFFIXES, ".zip")):
                yield from _expand(path)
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
        (entry.filename, place)
        for place, entry in enumerate(entries)
        if _is_wanted(PurePath(entry.filename), SUFFIXES) and not entry.is_dir()
    )
    size = sum(entries[place].file_size for _, place in members)
    if size > limits.ZIP_BYTES or len(members) > limits.ZIP_MEMBERS:
        most = f"{limits.ZIP_BYTES // limits.MEGABYTE:,} MB or {limits.ZIP_MEMBERS:,} files"
        yield MusicFile(path, problem=f"unpacks to more than {most}; split the zip")
        return
    for name, group in groupby(members, itemgetter(0)):
        places = [place for _, place in group]
        for repeat in enumerate(places, 1):
            yield MusicFile(path, name, repeat=repeat if len(places) > 1 else None)


def _unreadable(path: Path, error: Exception) -> MusicFile:
    return MusicFile(path, problem=f"{reason(error)}; check the path and the file")


def _is_wanted(path: PurePath, suffixes: tuple[str, ...]) -> bool:
    # macOS leaves a "._name.mid" of Finder data beside each file that it zips or copies.
    return path.suffix.lower() in suffixes and not path.name.startswith("._")


def _archive(path: Path) -> zipfile.ZipFile:
    return _open_archive(path, os.getpid())


@lru_cache(maxsize=1)
def _open_archive(path: Path, process: int) -> zipfile.ZipFile:
    """Opening reads the whole index, so keep it open; forked processes must not share an offset."""
    return zipfile.ZipFile(path)
