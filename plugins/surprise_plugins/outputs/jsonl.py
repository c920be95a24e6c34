"""Every message as a line of JSON, to a file or to standard output."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from surprise_live.errors import SurpriseError, reason
from surprise_live.messages import Message, to_json
from surprise_live.plugins import Host, Output
from surprise_plugins.outputs.settings import LogSettings

_LOG_START = b'{"type":"hello"'


class JsonLines(Output):
    """Appends, so that a restart neither loses the last log nor is refused."""

    def __init__(self, host: Host) -> None:
        self._host, destination = host, host.settings[LogSettings].jsonl or "-"
        self._is_standard_output = destination == "-"
        try:
            self._file = _standard_output() if destination == "-" else _open_log(Path(destination))
        except OSError as error:
            raise SurpriseError(
                f"cannot write {destination}: {reason(error)}; choose another path for --jsonl"
            ) from error

    def send(self, message: Message) -> None:
        self._unless_unread(self._file.write, to_json(message) + b"\n")

    def flush(self) -> None:
        if not self._file.closed:
            self._unless_unread(self._file.flush)

    def close(self) -> None:
        self._unless_unread(self._file.close)

    def _unless_unread(self, write: Callable[..., object], *data: Any) -> None:
        """A show that was started to feed a pipe ends when its reader does."""
        try:
            write(*data)
        except BrokenPipeError:
            if not self._is_standard_output:
                raise
            self._host.end()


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
