"""The file that an unfinished run is kept in.

Version 2 is one line, which gives the version and the SHA-256 of the rest, and then a `torch.save`
archive of tensors and plain values. Version 1 is the archive alone.
"""

import hashlib
import io
import zipfile
from pathlib import Path
from typing import Any

import torch

from surprise_live.errors import SurpriseError
from surprise_live.files import write_whole

VERSION = 2
_NAME = b"surprise-live-checkpoint"


def save(path: Path, state: dict[str, Any]) -> None:
    torch.save(state, buffer := io.BytesIO())
    archive = buffer.getvalue()
    write_whole(path, b"%s %d %s\n%s" % (_NAME, VERSION, _checksum(archive), archive))


def load(path: Path, device: torch.device) -> dict[str, Any]:
    """What was given to `save`, or to version 1 under today's names."""
    try:
        data = path.read_bytes()
        if not data.startswith(_NAME):
            return _load_version_1(data, device)
        heading, _, archive = data.partition(b"\n")
        _, version, *checksum = heading.split()
        if int(version) > VERSION:
            raise SurpriseError(f"{path} is from a newer surprise-live; upgrade to resume it")
        if checksum != [_checksum(archive)]:
            raise ValueError("its checksum does not match")
        return _unpack(archive, device)
    except SurpriseError:
        raise
    except Exception as error:  # A damaged archive can end in almost any exception.
        raise damaged(path) from error


def damaged(path: Path) -> SurpriseError:
    return SurpriseError(f"{path} is missing or damaged; use --overwrite in place of --resume")


def _load_version_1(archive: bytes, device: torch.device) -> dict[str, Any]:
    # torch writes a CRC for each member of its zip and never checks it. Copying checks them, and
    # leaves behind the zip's own bookkeeping, which no CRC covers.
    checked = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as source, zipfile.ZipFile(checked, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name))
    state = _unpack(checked.getvalue(), device)
    state["progress"], state["optimisers"] = state.pop("standing"), [state.pop("optimiser")]
    return state


def _unpack(archive: bytes, device: torch.device) -> dict[str, Any]:
    return dict(torch.load(io.BytesIO(archive), device, weights_only=True))


def _checksum(archive: bytes) -> bytes:
    return hashlib.sha256(archive).hexdigest().encode()
