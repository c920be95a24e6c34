"""A plain line for each note, for pipes, files and terminals that cannot redraw."""

import sys

from surprise_live.events import pitch_name
from surprise_live.messages import Expectation, Message, Note, Reset
from surprise_live.plugins import Output

FULL_BAR_BITS = 16


class Lines(Output):
    def __init__(self) -> None:
        self._note: Note | None = None
        # A buffer of our own: Python cannot exit while a blocked thread holds sys.stdout's.
        self._file = open(sys.stdout.fileno(), "w", closefd=False)  # noqa: SIM115

    def send(self, message: Message) -> None:
        if isinstance(message, Note):
            self._note = message
        elif isinstance(message, Expectation) and self._note:
            print(_note_line(self._note, message), file=self._file)
            self._note = None
        elif isinstance(message, Reset):
            print(reset_text(message), file=self._file)

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()


def note_text(note: Note) -> str:
    return f"{note.time:8.2f} s  {pitch_name(note.pitch):<4}{note.surprisal:5.2f} bits "


def reset_text(reset: Reset) -> str:
    return f"{reset.time:8.2f} s  reset by {reset.cause}{voice_mark(reset.voice)}"


def likely_text(pitch: int, probability: float) -> str:
    return f"{pitch_name(pitch):<3} {probability:3.0%}"


def voice_mark(voice: str | None) -> str:
    return f"  [{voice}]" if voice else ""


def _note_line(note: Note, after: Expectation) -> str:
    bar = "#" * min(round(note.surprisal), FULL_BAR_BITS)
    likely = "  ".join(likely_text(*guess) for guess in after.top(3))
    marks = voice_mark(note.voice) + "  (replaces the last)" * note.replaces
    return f"{note_text(note)}{bar:<{FULL_BAR_BITS}}  next: {likely}{marks}"
