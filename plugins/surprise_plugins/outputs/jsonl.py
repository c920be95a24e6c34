"""Every message as a line of JSON, to a file or to standard output."""

import sys
from pathlib import Path
from typing import BinaryIO

from surprise_live.errors import SurpriseError, reason
from surprise_live.messages import Message, to_json
from surprise_live.plugins import Host, Output

_LOG_START = b'{"type":"hello"'


class JsonLines(Output):
    """Appends, so that a restart neither loses the last log nor is refused."""

    def __init__(self, host: Host) -> None:
        destination = host.settings.jsonl or "-"
        try:
            self._file = _standard_output() if destination == "-" else _open_log(Path(destination))
        except OSError as error:
            raise SurpriseError(
                f"cannot write {destination}: {reason(error)}; choose another path for --jsonl"
            ) from error

    def send(self, message: Message) -> None:
        self._file.write(to_json(message) + b"\n")

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()


def _standard_output() -> BinaryIO:
    """A buffer of our own: Python cannot exit while a blocked thread holds the lock of its own."""
    return open(sys.stdout.fileno(), "wb", closefd=False)


def _open_log(path: Path) -> BinaryIO:
    if not path.is_file() or path.stat().st_size == 0:
        return path.open("ab")
    with path.open("rb") as earlier:
        if earlier.read(len(_LOG_START)) != _LOG_START:
            raise SurpriseError(f"{path} exists and is not a log; choose another path for --jsonl")
        earlier.seek(-1, 2)
        was_cut = earlier.read() != b"\n"
    file = path.open("ab")
    if was_cut:
        file.write(b"\n")
    return file
