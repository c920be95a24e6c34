"""A readable line for each note."""

import os
import sys

from surprise_live.events import pitch_name
from surprise_live.messages import Expectation, Message, Note, Reset
from surprise_live.plugins import Host, Output

_BAR_WIDTH = 16


class Terminal(Output):
    def __init__(self, host: Host) -> None:
        self._note: Note | None = None

    def send(self, message: Message) -> None:
        if isinstance(message, Note):
            self._note = message
        elif isinstance(message, Expectation) and self._note:
            _write(note_line(self._note, message))
            self._note = None
        elif isinstance(message, Reset):
            _write(
                f"{message.time:8.2f} s  reset by {message.cause}  {message.voice or ''}".rstrip()
            )


def note_line(note: Note, after: Expectation) -> str:
    bar = "#" * min(round(note.surprisal), _BAR_WIDTH)
    likely = "  ".join(f"{pitch_name(pitch):<3} {p:3.0%}" for pitch, p in after.top(3))
    marks = f"  [{note.voice}]" * bool(note.voice) + "  (replaces the last)" * note.replaces
    return (
        f"{note.time:8.2f} s  {pitch_name(note.pitch):<4}{note.surprisal:5.2f} bits "
        f"{bar:<{_BAR_WIDTH}}  next: {likely}{marks}"
    )


def _write(line: str) -> None:
    # Unbuffered: Python cannot exit while a blocked thread holds the lock of sys.stdout.
    os.write(sys.stdout.fileno(), f"{line}\n".encode())
