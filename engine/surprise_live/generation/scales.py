"""Scales, as people name them."""

import re

from surprise_live.errors import SurpriseError, suggest
from surprise_live.events import semitones_above_c

MODES = {
    "major": (0, 2, 4, 5, 7, 9, 11),
    "minor": (0, 2, 3, 5, 7, 8, 10),
    "harmonic-minor": (0, 2, 3, 5, 7, 8, 11),
    "melodic-minor": (0, 2, 3, 5, 7, 9, 11),
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "phrygian": (0, 1, 3, 5, 7, 8, 10),
    "lydian": (0, 2, 4, 6, 7, 9, 11),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "locrian": (0, 1, 3, 5, 6, 8, 10),
    "major-pentatonic": (0, 2, 4, 7, 9),
    "minor-pentatonic": (0, 3, 5, 7, 10),
    "blues": (0, 3, 5, 6, 7, 10),
    "whole-tone": (0, 2, 4, 6, 8, 10),
    "chromatic": tuple(range(12)),
}


def pitch_classes(scale: str) -> list[int]:
    """From the tonic up, for a name such as "D dorian", "bb-minor" or "F#", which is major."""
    parts = re.fullmatch(r"([a-g])([#b]?)(?:[\s:_-]+(.+))?", scale.strip().lower())
    if not parts:
        raise SurpriseError(f"{scale!r} is not a scale; give a tonic and a mode, as in 'D dorian'")
    letter, accidental, mode = parts.groups()
    mode = re.sub(r"[\s_]+", "-", mode or "major")
    if mode not in MODES:
        raise SurpriseError(f"there is no mode named {mode!r}; {suggest(mode, MODES)}")
    tonic = semitones_above_c(letter, accidental)
    return [(tonic + step) % 12 for step in MODES[mode]]
