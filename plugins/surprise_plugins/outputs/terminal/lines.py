"""A plain line for each note and chord, for pipes, files and terminals that cannot redraw."""

import sys

from surprise_live.events import pitch_name
from surprise_live.messages import Chord, Expectation, Message, Note, Reset
from surprise_live.plugins import Output
from surprise_live.toolkit.outputs import NO_CHORD

FULL_BAR_BITS = 16
RARE_BITS = 4.3  # Of rarity: one chord in twenty.


class Changes:
    """Picks the chords that are worth a line, so that they do not bury the melody.

    They are those that change the harmony's name, and rare ones. A single line has none.
    """

    def __init__(self) -> None:
        self._names: dict[str | None, str] = {}  # The last one shown, by voice.
        self._melody: dict[str | None, float] = {}  # When the last melody note was.

    def is_news(self, message: Message) -> bool:
        if isinstance(message, Note):
            self._melody[message.voice] = message.time
        elif isinstance(message, Reset):
            self._names.pop(message.voice, None)
        if not isinstance(message, Chord):
            return False
        if len(message.pitches) == 1 and self._melody.get(message.voice) == message.time:
            return False  # Its note has a line already.
        is_change = message.name not in (NO_CHORD, self._names.get(message.voice))
        if is_change:
            self._names[message.voice] = message.name
        return is_change or message.rarity >= RARE_BITS


class Lines(Output):
    def __init__(self) -> None:
        self._note: Note | None = None
        self._changes = Changes()
        # A buffer of our own: Python cannot exit while a blocked thread holds sys.stdout's.
        self._file = open(sys.stdout.fileno(), "w", closefd=False)  # noqa: SIM115

    def send(self, message: Message) -> None:
        if self._changes.is_news(message):
            assert isinstance(message, Chord)
            print(_chord_line(message), file=self._file)
        elif isinstance(message, Note):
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


def chord_text(chord: Chord) -> str:
    mark = "rare" if chord.rarity >= RARE_BITS else ""
    return f"{chord.name:<9} {chord.surprisal:5.2f} bits, rarity {chord.rarity:4.1f} {mark:<4}"


def next_chords_text(chord: Chord) -> str:
    return "  ".join(f"{name} {chance:.0%}" for name, chance in chord.next_chords[:3])


def reset_text(reset: Reset) -> str:
    return f"{reset.time:8.2f} s  reset by {reset.cause}{voice_mark(reset.voice)}"


def likely_text(pitch: int, probability: float) -> str:
    return f"{pitch_name(pitch):<3} {probability:3.0%}"


def voice_mark(voice: str | None) -> str:
    return f"  [{voice}]" if voice else ""


def _chord_line(chord: Chord) -> str:
    """Set in from the notes, so that the eye can follow either."""
    expected = f"then: {next_chords_text(chord)}{voice_mark(chord.voice)}"
    return f"{chord.time:8.2f} s      chord {chord_text(chord)}  {expected}"


def _note_line(note: Note, after: Expectation) -> str:
    bar = "#" * min(round(note.surprisal), FULL_BAR_BITS)
    likely = "  ".join(likely_text(*guess) for guess in after.top(3))
    marks = voice_mark(note.voice) + "  (replaces the last)" * note.replaces
    return f"{note_text(note)}{bar:<{FULL_BAR_BITS}}  next: {likely}{marks}"
