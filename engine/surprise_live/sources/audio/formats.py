"""Tells a file of sound by its first bytes."""

import re

SOUND_SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc")

_READABLE = re.compile(
    rb"(RIFF|RIFX|RF64)....WAVE|FORM....AIF[FC]|fLaC|OggS|caff|ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
    re.DOTALL,
)
_UNREADABLE = {
    "M4A or MP4": re.compile(rb"....ftyp", re.DOTALL),
    "AAC": re.compile(rb"\xff[\xf0\xf1\xf8\xf9]"),
    "WebM or Matroska": re.compile(rb"\x1a\x45\xdf\xa3"),
    "WMA": re.compile(rb"\x30\x26\xb2\x75"),
}


def is_sound(start: bytes) -> bool:
    return bool(_READABLE.match(start) or unreadable_format(start))


def unreadable_format(start: bytes) -> str | None:
    """The name of a format of sound that libsndfile does not read."""
    return next((name for name, mark in _UNREADABLE.items() if mark.match(start)), None)
