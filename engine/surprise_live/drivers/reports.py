"""What a driver process tells the show, as bytes on a pipe."""

import json
import os
import select
import signal
import struct
import sys
import time
from collections.abc import Callable, Iterator
from enum import IntEnum, auto

from surprise_live.errors import SurpriseError, reason

_HEADER = struct.Struct("<BIdI")  # The kind, the port's number, the time and the body's length.
_LONGEST_BODY = 512 - _HEADER.size  # Up to 512 bytes, a write to a pipe is whole or not at all.
_PIPE_BYTES = 1 << 16
_RETRY_SECONDS = 0.01
_SWITCH_SECONDS = 0.00005  # How long the main thread may keep a callback from the GIL.


class Kind(IntEnum):
    MESSAGE = auto()  # The body is a MIDI message, or a block of sound.
    ALIVE = auto()  # The ports have been looked at.
    OPENED = auto()  # The body is the name that goes with this number, until it is CLOSED.
    CLOSED = auto()
    SILENT = auto()  # Releases from this port will never come: it has lost its player.
    LOST = auto()  # The number is a count of messages that were not passed on.
    NOTICE = auto()  # From here on, the body is for the user to read.
    PROBLEM = auto()
    STOPPED = auto()  # Why the process is about to end.
    REFUSED = auto()  # The settings can never work.


Report = tuple[int, int, float, bytes]  # The Kind, the number, `time.perf_counter()` and the body.


class Reporter:
    """The writing end. Any thread may use it."""

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self._lost = self._told_lost = 0
        if sys.platform != "win32":  # Windows queues messages while a callback waits.
            os.set_blocking(pipe, False)

    def receiver(self, number: int) -> Callable[[list[int]], None]:
        """A port's callback. JACK calls it within the audio period, so it never waits."""
        pipe, pack, kind = self._pipe, _HEADER.pack, int(Kind.MESSAGE)

        def receive(message: list[int]) -> None:
            stamp = time.perf_counter()
            body = bytes(message[:_LONGEST_BODY])
            try:
                os.write(pipe, pack(kind, number, stamp, len(body)) + body)
            except OSError:
                self._lost += 1

        return receive

    def count_lost(self) -> None:
        self._lost += 1

    def tell(self, kind: Kind, text: str = "", number: int = 0) -> None:
        self.send(kind, number, time.perf_counter(), text.encode(errors="replace")[:_LONGEST_BODY])

    def send(self, kind: Kind, number: int, stamp: float, body: bytes) -> None:
        """Waits for room. A long body goes in parts, so no other thread may be writing."""
        unsent = _HEADER.pack(kind, number, stamp, len(body)) + body
        while unsent:
            try:
                unsent = unsent[os.write(self._pipe, unsent) :]
            except BlockingIOError:
                time.sleep(_RETRY_SECONDS)
            except OSError:  # The show has gone, so there is nobody to tell.
                return

    def tell_alive(self) -> None:
        if lost := self._lost - self._told_lost:
            self._told_lost += lost
            self.tell(Kind.LOST, number=lost)
        self.tell(Kind.ALIVE)


def read_reports(pipe: int, before_waiting: Callable[[], None]) -> Iterator[Report]:
    """Each report, until the pipe closes."""
    unread = bytearray()
    while chunk := os.read(pipe, _PIPE_BYTES):
        unread += chunk
        while len(unread) >= _HEADER.size:
            kind, number, stamp, length = _HEADER.unpack_from(unread)
            if len(unread) < (end := _HEADER.size + length):
                break
            yield kind, number, stamp, bytes(unread[_HEADER.size : end])
            del unread[:end]
        if sys.platform == "win32" or not select.select([pipe], [], [], 0)[0]:  # It polls no pipes.
            before_waiting()


def run_driver(serve: Callable[..., None], system: str) -> None:
    """The whole life of a driver process. `serve` is given a Reporter, and the show's job."""
    for stop in signal.SIGINT, signal.SIGTERM:  # The show has notes to release first.
        signal.signal(stop, signal.SIG_IGN)
    sys.setswitchinterval(_SWITCH_SECONDS)
    reporter = Reporter(os.dup(1))
    os.dup2(2, 1)  # JACK prints to standard output.
    try:
        serve(reporter, **json.loads(sys.argv[1]))
    except SurpriseError as error:
        reporter.tell(Kind.REFUSED, str(error))
    except Exception as error:  # The show says so, and starts another.
        reporter.tell(Kind.STOPPED, f"the {system} system failed: {reason(error)}")
    os._exit(0)  # Shutting Python down would run a library's destructors, which may hang.
