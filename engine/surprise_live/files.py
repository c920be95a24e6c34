"""Writing files without losing what was there."""

from pathlib import Path

from surprise_live.errors import SurpriseError, reason


def check_new(path: Path, *, overwrite: bool) -> None:
    """Refuse a destination now, before any long work that would end by failing to write it."""
    if path.is_dir():
        raise SurpriseError(f"{path} is a folder; name a file")
    if path.exists() and not overwrite:
        raise SurpriseError(f"{path} already exists; choose another name or pass --overwrite")
    if not path.parent.is_dir():
        raise SurpriseError(f"there is no folder {path.parent}; create it or choose another path")


def write_whole(path: Path, data: bytes) -> None:
    """Replace `path` in one step, so that an interruption leaves the old file or the new one."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        raise SurpriseError(f"cannot write {path}: {reason(error)}; choose another path") from error
