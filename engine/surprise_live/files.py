"""Writing files without losing what was there."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from surprise_live.errors import SurpriseError, reason


def check_new(path: Path, *, overwrite: bool, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a destination now, before any long work that would end by failing to write it.

    Not even `overwrite` allows one of the `inputs`, under any of its names.
    """
    if path.is_dir():
        raise SurpriseError(f"{path} is a folder; name a file")
    if path.is_file() and any(read and read.exists() and path.samefile(read) for read in inputs):
        raise SurpriseError(f"{path} is also being read, and would be lost; choose another name")
    if path.exists() and not overwrite:
        raise SurpriseError(f"{path} already exists; choose another name or pass --overwrite")
    if not path.parent.is_dir():
        raise SurpriseError(f"there is no folder {path.parent}; create it or choose another path")


def write_whole(path: Path, data: bytes) -> None:
    """Replace `path` in one step, so that an interruption leaves the old file or the new one."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A pipe or a device is written to, never replaced.
        else:
            _replace(Path(os.path.realpath(path)), data)  # A link stays a link.
    except OSError as error:
        raise SurpriseError(f"cannot write {path}: {reason(error)}; choose another path") from error


def _replace(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()
