"""Keeps a few rows up to date at the foot of a terminal, while printed text scrolls above them.

The cursor rests on an empty line above the rows, and no mode of the terminal is ever changed. So a
frame needs to know nothing of the last one, whatever a resize has done to it, and even a killed
process leaves nothing to restore.
"""

import io
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from typing import Any

FRAME_SECONDS = 0.1
_RESIZE_SECONDS = 0.5
_CLOSING_SECONDS = 1.0
_PRINTS_KEPT = 1000

_ERASE_RIGHT, _ERASE_BELOW = "\x1b[K", "\x1b[J"


class Screen:
    """Only its own thread writes to the terminal, so a frozen terminal holds up nothing else.

    `compose(width, height)` gives the rows, and is called on that thread.
    """

    def __init__(self, compose: Callable[[int, int], list[str]]) -> None:
        self._compose = compose
        self._descriptor = sys.stdout.fileno()
        self._stale = threading.Event()
        self._closing = False
        self._prints = _Prints(self._descriptor, self.refresh)

        stream = io.TextIOWrapper(self._prints, "utf-8", "replace", line_buffering=True)
        self._redirects = ExitStack()
        self._redirects.enter_context(redirect_stdout(stream))
        if os.path.sameopenfile(self._descriptor, sys.stderr.fileno()):
            self._redirects.enter_context(redirect_stderr(stream))
        self._thread = threading.Thread(target=self._run, name="terminal", daemon=True)
        self._thread.start()

    def refresh(self) -> None:
        """Ask for a frame. Safe from any thread, and never waits."""
        if not self._stale.is_set():
            self._stale.set()

    def close(self) -> None:
        """Leave the last frame standing, with the cursor below it."""
        self._closing = True
        self._stale.set()
        self._thread.join(_CLOSING_SECONDS)

    def _run(self) -> None:
        # Printing is handed back by this thread, and so never to a terminal that is frozen. The
        # buffer is our own, because Python cannot exit while a blocked thread holds sys.stdout's.
        with (
            self._redirects,
            suppress(OSError),  # A closed terminal must not stop a show.
            open(self._descriptor, "wb", closefd=False) as terminal,
        ):
            drawn_at = None
            while not self._closing:
                is_stale = self._stale.wait(_RESIZE_SECONDS)
                size = self._size()
                if is_stale or size != drawn_at:
                    self._stale.clear()
                    terminal.write(self._frame(size, stay=True))
                    terminal.flush()
                    drawn_at = size
                    time.sleep(FRAME_SECONDS)
            terminal.write(self._frame(self._size(), stay=False))

    def _size(self) -> tuple[int, int]:
        columns, lines = os.get_terminal_size(self._descriptor)
        return columns or 80, lines or 24  # A serial line or a bare pty does not know.

    def _frame(self, size: tuple[int, int], *, stay: bool) -> bytes:
        # Clear of the last column, where terminals differ on when to wrap.
        rows = self._compose(size[0] - 1, size[1] - 1)
        body = "".join(f"\n{row}{_ERASE_RIGHT}" for row in rows)
        if rows:
            body += _ERASE_BELOW + (f"\x1b[{len(rows)}A\r" if stay else "\n")
        printed = self._prints.take()
        # Erasing everything first would flicker, so it is done only to make way for text.
        above = _ERASE_BELOW.encode() + printed if printed else b""
        return b"\r" + above + f"{_ERASE_RIGHT}{body}".encode()


class _Prints(io.RawIOBase):
    """What the program prints, waiting for the next frame."""

    name = "<terminal>"

    def __init__(self, descriptor: int, wake: Callable[[], None]) -> None:
        self._descriptor, self._wake = descriptor, wake
        self._waiting: deque[bytes] = deque(maxlen=_PRINTS_KEPT)

    def fileno(self) -> int:
        return self._descriptor

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        self._waiting.append(bytes(data).removesuffix(b"\n") + b"\n")
        self._wake()
        return len(data)

    def take(self) -> bytes:
        return b"".join(self._waiting.popleft() for _ in range(len(self._waiting)))
