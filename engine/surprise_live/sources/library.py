"""Finds the MIDI files in whatever a user names: files, folders and zips."""

import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePath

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

    @property
    def name(self) -> str:
        name = f"{self.path}/{self.member}" if self.member else str(self.path)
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
            with (
                _archive(self.path).open(self.member) if self.member else self.path.open("rb")
            ) as file:
                return bytes(file.read(size))
        except _READ_ERRORS as error:
            raise SurpriseError(f"{reason(error)}; check the path and the file") from error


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
        for found in sorted(path.rglob("*")):
            if _is_wanted(found, (*SUFFIXES, ".zip")) and not found.is_dir():
                yield from _expand(found)
    elif path.suffix.lower() == ".zip":
        yield from _members(path)
    else:
        yield MusicFile(path)


def _members(path: Path) -> list[MusicFile]:
    try:
        entries = _archive(path).infolist()
    except _READ_ERRORS as error:
        return [MusicFile(path, problem=f"{reason(error)}; check the path and the file")]
    members = [
        entry
        for entry in entries
        if _is_wanted(PurePath(entry.filename), SUFFIXES) and not entry.is_dir()
    ]
    size = sum(member.file_size for member in members)
    if size > limits.ZIP_BYTES or len(members) > limits.ZIP_MEMBERS:
        most = f"{limits.ZIP_BYTES // limits.MEGABYTE:,} MB or {limits.ZIP_MEMBERS:,} files"
        return [MusicFile(path, problem=f"unpacks to more than {most}; split the zip")]
    return [MusicFile(path, name) for name in sorted(member.filename for member in members)]


def _is_wanted(path: PurePath, suffixes: tuple[str, ...]) -> bool:
    # macOS leaves a "._name.mid" of Finder data beside each file that it zips or copies.
    return path.suffix.lower() in suffixes and not path.name.startswith("._")


def _archive(path: Path) -> zipfile.ZipFile:
    return _open_archive(path, os.getpid())


@lru_cache(maxsize=1)
def _open_archive(path: Path, process: int) -> zipfile.ZipFile:
    """Opening reads the whole index, so keep it open; forked processes must not share an offset."""
    return zipfile.ZipFile(path)
