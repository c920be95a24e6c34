"""The values that come straight from the melody, on which every formula rests."""

from surprise_live.messages import Expectation, Note
from surprise_live.signals.formula import LONGEST_HORIZON
from surprise_live.signals.functions import UNKNOWN

CHANNELS = {
    "surprisal": "Bits, of the last melody note's pitch",
    "probability": "Of that pitch",
    "entropy": "Bits of uncertainty before that note",
    "next_entropy": "Bits of uncertainty about the next note",
    "timing_surprisal": "Bits, of the gap before the last note",
    "pitch": "Of the last melody note",
    "velocity": "Of that note, 1 to 127",
    "interval": "Semitones up from the note before it",
    "gap": "Seconds from the note before it",
    "position": "How many melody notes came before it since the last reset",
    "since": f"Seconds since the last melody note, up to {LONGEST_HORIZON:g}",
}


class Channels:
    """One voice's, from a reset on."""

    def __init__(self) -> None:
        self.onset = UNKNOWN
        self._values = dict.fromkeys(CHANNELS, UNKNOWN)
        self._before = UNKNOWN, UNKNOWN  # The time and pitch of the note before the last.

    def hear_note(self, note: Note) -> None:
        if not note.replaces:
            self._before = self.onset, self._values["pitch"]
        self.onset = note.time
        self._values.update(
            surprisal=note.surprisal,
            probability=note.probability,
            entropy=note.entropy,
            timing_surprisal=UNKNOWN if note.timing_surprisal is None else note.timing_surprisal,
            pitch=float(note.pitch),
            velocity=float(note.velocity),
            interval=note.pitch - self._before[1],
            gap=note.time - self._before[0],
            position=float(note.position),
        )

    def hear_expectation(self, expectation: Expectation) -> None:
        self._values["next_entropy"] = expectation.entropy

    def read(self, time: float) -> dict[str, float]:
        return self._values | {"since": min(time - self.onset, LONGEST_HORIZON)}
