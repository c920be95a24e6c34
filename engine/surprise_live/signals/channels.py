"""The values that come straight from the playing, on which every formula rests."""

import math

from surprise_live.messages import Chord, Expectation, Key, Note
from surprise_live.plugins import Clock, Heard
from surprise_live.signals.formula import LONGEST_HORIZON
from surprise_live.signals.functions import UNKNOWN, clip

# Each has the low and high end of its usual values, and its meaning.
CHANNELS: dict[Clock, dict[str, tuple[float, float, str]]] = {
    "notes": {
        "surprisal": (0, 12, "Bits, of the last melody note's pitch"),
        "probability": (0, 1, "Of that pitch"),
        "entropy": (0, 5, "Bits of uncertainty before that note"),
        "next_entropy": (0, 5, "Bits of uncertainty about the next note"),
        "timing_surprisal": (0, 12, "Bits, of the gap before the last note"),
        "pitch": (0, 127, "Of the last melody note"),
        "velocity": (0, 127, "Of that note, 1 to 127"),
        "interval": (-12, 12, "Semitones up from the note before it"),
        "gap": (0, 2, "Seconds from the note before it"),
        "position": (0, 128, "How many melody notes came before it since the last reset"),
        "since": (0, 4, f"Seconds since the last melody note, up to {LONGEST_HORIZON:g}"),
        "melody_confidence": (0, 1, "How sure the tracker is that the last note is melody, 0 to 1"),
        "note_confidence": (0, 1, "1 or, in sound, the chance that that note was really played"),
        "class_surprisal": (0, 8, "Bits, of a chord having that note's pitch class"),
    },
    "keys": {
        "key_surprisal": (0, 12, "Bits, of the last key to go down, under the harmony model"),
        "key_entropy": (0, 7, "Bits of uncertainty before that key"),
        "key_class_surprisal": (0, 8, "Bits, of a chord having that key's pitch class"),
        "key_pitch": (0, 127, "Of the last key to go down"),
        "key_velocity": (0, 127, "Of that key, 1 to 127"),
        "key_confidence": (0, 1, "1 or, in sound, the chance that that key was really played"),
        "key_since": (0, 4, f"Seconds since the last key went down, up to {LONGEST_HORIZON:g}"),
    },
    "chords": {
        "chord_surprisal": (0, 20, "Bits, of the last chord's pitch classes, or a lone key's"),
        "chord_rarity": (0, 10, "Bits, of that chord among those of its size; 0 for the likeliest"),
        "chord_entropy": (0, 12, "Bits of uncertainty before that chord"),
        "chord_next_entropy": (0, 12, "Bits of uncertainty about the next chord"),
        "chord_size": (1, 12, "How many pitch classes the last chord struck"),
        "chord_accompaniment": (0, 6, "How many of its keys were not melody"),
        "chord_confidence": (0, 1, "The lowest `key_confidence` among its keys"),
        "chord_position": (0, 128, "How many chords came before it since the last reset"),
    },
}

_NOTHING_HEARD = {name: UNKNOWN for names in CHANNELS.values() for name in names}
_NO_CHORD = dict.fromkeys(CHANNELS["chords"], UNKNOWN)


class Channels:
    """One voice's, from a reset on."""

    def __init__(self) -> None:
        self.onset = UNKNOWN  # Of the last melody note.
        self._pitch = -1  # Likewise.
        self._struck = UNKNOWN  # When the last key went down.
        self._values = _NOTHING_HEARD.copy()
        self._before = UNKNOWN, UNKNOWN  # The time and pitch of the note before the last.
        self._chords = 0
        self._melody_keys = 0  # In the open chord.
        self._chord: Chord | None = None  # The last complete one.
        self._confidences: dict[int, float] = {}  # Of the last key of each pitch.

    def hear(self, message: Heard) -> None:
        match message:
            case Note():
                self._hear_note(message)
            case Expectation():
                self._values["next_entropy"] = message.entropy
            case Key() if message.velocity:
                self._hear_key(message)
            case Chord():
                self._hear_chord(message)

    def read(self, time: float) -> dict[str, float]:
        values = self._values.copy()
        values["note_confidence"] = self._confidences.get(self._pitch, UNKNOWN)
        values["since"] = clip(time - self.onset, 0.0, LONGEST_HORIZON)
        values["key_since"] = clip(time - self._struck, 0.0, LONGEST_HORIZON)
        return values

    def _hear_note(self, note: Note) -> None:
        if not note.replaces:
            self._before = self.onset, self._values["pitch"]
        self._melody_keys = max(self._melody_keys + (not note.replaces), 1)
        self.onset, self._pitch = note.time, note.pitch
        self._values.update(
            surprisal=note.surprisal,
            probability=note.probability,
            entropy=note.entropy,
            timing_surprisal=_or_unknown(note.timing_surprisal),
            pitch=float(note.pitch),
            velocity=float(note.velocity),
            interval=note.pitch - self._before[1],
            gap=note.time - self._before[0],
            position=float(note.position),
            melody_confidence=note.confidence,
            class_surprisal=self._class_surprisal(note.pitch),
        )

    def _hear_key(self, key: Key) -> None:
        self._struck, self._confidences[key.pitch] = key.time, key.confidence
        if key.surprisal is None and self._chord:  # The harmony model has been switched off.
            self._chord = None
            self._values.update(_NO_CHORD)
        self._values.update(
            key_surprisal=_or_unknown(key.surprisal),
            key_entropy=_or_unknown(key.entropy),
            key_class_surprisal=self._class_surprisal(key.pitch),
            key_pitch=float(key.pitch),
            key_velocity=float(key.velocity),
            key_confidence=key.confidence,
        )

    def _hear_chord(self, chord: Chord) -> None:
        self._values.update(
            chord_surprisal=chord.surprisal,
            chord_rarity=chord.rarity,
            chord_entropy=chord.entropy,
            chord_next_entropy=chord.next_entropy,
            chord_size=float(len({pitch % 12 for pitch in chord.pitches})),
            chord_accompaniment=float(max(len(chord.pitches) - self._melody_keys, 0)),
            chord_confidence=min(self._confidences.get(pitch, 1.0) for pitch in chord.pitches),
            chord_position=float(self._chords),
        )
        self._chord, self._chords, self._melody_keys = chord, self._chords + 1, 0

    def _class_surprisal(self, pitch: int) -> float:
        """It ignores octave, voicing and finger order. Even a late note comes before its Chord."""
        chance = self._chord.next_chroma.item(pitch % 12) if self._chord else 0
        return -math.log2(chance) if chance else UNKNOWN


def _or_unknown(x: float | None) -> float:
    return UNKNOWN if x is None else x
