"""The note features of Lissenko's SurpriseLSTM. Training and playing both call `encode`.

Their order, sizes and meanings are those of the published checkpoints.
"""

from collections.abc import Iterable
from itertools import accumulate
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from surprise_live.errors import SurpriseError, suggest
from surprise_live.events import PITCH_CLASS_NAMES, semitones_above_c
from surprise_live.toolkit.models import kernel

KIND = "thesis"
DEFAULT_BEAT = 0.5  # Seconds: what a MIDI file means by giving no tempo.

_WIDEST = 36
_LENGTHS = np.outer([4, 2, 1, 1 / 2, 1 / 4, 1 / 8, 1 / 16], [1, 1.5, 1.75]).ravel()  # Beats.
_SCALES = np.array([(0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10)])  # Major, natural minor.
_RECENT = 5
_PHRASE_BEATS = 1.5
_ROUNDING = 1e-6  # Beats. Times that were whole ticks must not fall just short of a boundary.

FEATURES = {
    "pitch": 128,
    "duration": 1,
    "symbolic_duration": len(_LENGTHS),
    "interval": 2 * _WIDEST + 1,
    "onset": 1,
    "contour": 3,
    "pitch_class": 12,
    "beat_position": 1,
    "ioi": 1,
    "scale_degree": 7,
    "key_membership": 1,
    "is_repeated_pitch": 1,
    "register": 3,
    "phrase": 2,
    "cpintfip": 2 * _WIDEST + 1,
}
(
    _PITCH, _DURATION, _LENGTH, _INTERVAL, _ONSET, _CONTOUR, _CLASS, _BEAT, _IOI,
    _DEGREE, _IN_KEY, _REPEATED, _REGISTER, _PHRASE, _FROM_FIRST, SIZE,
) = accumulate(FEATURES.values(), initial=0)  # fmt: skip

CONTEXT = np.dtype(
    [
        ("heard", np.int64),  # How many of `pitches` hold a note.
        ("pitches", np.int64, _RECENT),  # Newest first.
        ("first_pitch", np.int64),
        ("onset", np.float64),
    ]
)
Context = Any  # One record of CONTEXT, all zeros before the first note.

Seconds = Annotated[float, Meta(ge=1e-12, le=1e12)]


class Description(Struct, kw_only=True):
    """What a model file says of its inputs, and of how to play it."""

    features: Annotated[tuple[str, ...], Meta(min_length=1)]
    max_duration: Seconds
    max_onset: Seconds
    max_ioi: Seconds
    beat: Seconds = DEFAULT_BEAT  # Until a file gives its own.
    key: Annotated[int, Meta(ge=0, lt=24)] | None = None  # As in `parse_key`; None to follow it.
    precision: Literal["float32", "int8"] = "float32"

    @property
    def maxima(self) -> tuple[float, float, float]:
        return self.max_duration, self.max_onset, self.max_ioi


def columns(features: Iterable[str]) -> NDArray[np.intp]:
    """Where these features lie in `encode`'s vector. The order that they come in has no effect."""
    wanted = set(features)
    for name in sorted(wanted - FEATURES.keys()):
        raise SurpriseError(f"there is no feature {name!r}; {suggest(name, FEATURES)}")
    return np.flatnonzero(np.repeat([name in wanted for name in FEATURES], [*FEATURES.values()]))


def needs_key(features: Iterable[str]) -> bool:
    return not {"scale_degree", "key_membership"}.isdisjoint(features)


def needs_duration(features: Iterable[str]) -> bool:
    return not {"duration", "symbolic_duration"}.isdisjoint(features)


def parse_key(text: str) -> int:
    """From "F# minor", "Bbm" or "C": the tonic's pitch class, plus 12 if the key is minor."""
    letter, rest = text.strip()[:1].upper(), text.strip()[1:]
    accidental = rest[:1] if rest[:1] in ("#", "b") else ""
    mode = rest[len(accidental) :].strip().lower()
    if letter not in PITCH_CLASS_NAMES or mode not in ("", "major", "m", "minor"):
        raise SurpriseError(f"{text!r} is not a key; write it like C, Bb major or 'F# minor'")
    return semitones_above_c(letter, accidental) % 12 + 12 * (mode in ("m", "minor"))


@kernel
def encode(
    context: Context,
    pitch: int,
    onset: float,
    duration: float,
    beat: float,
    key: int,
    maxima: tuple[float, float, float],
    vector: NDArray[np.float32],
) -> None:
    """Take a note into `context`, and write all 15 features. An undefined one is all zeros."""
    max_duration, max_onset, max_ioi = maxima
    vector[:] = 0
    vector[_PITCH + pitch] = 1
    vector[_CLASS + pitch % 12] = 1
    vector[_REGISTER + (pitch >= 48) + (pitch >= 72)] = 1

    vector[_DURATION] = min(duration / max_duration, 1)
    vector[_LENGTH + _nearest_length(duration / beat)] = 1
    vector[_ONSET] = min(onset / max_onset, 1)
    vector[_BEAT] = max((onset / beat + _ROUNDING) % 1 - _ROUNDING, 0)

    if context.heard:
        interval, ioi = pitch - context.pitches[0], onset - context.onset
        if abs(interval) <= _WIDEST:
            vector[_INTERVAL + _WIDEST + interval] = 1
        vector[_CONTOUR + 1 + np.sign(interval)] = 1
        vector[_IOI] = min(ioi / max_ioi, 1)
        vector[_PHRASE + (ioi / beat + _ROUNDING >= _PHRASE_BEATS)] = 1
    else:
        context.first_pitch = pitch
        vector[_PHRASE + 1] = 1
    if abs(pitch - context.first_pitch) <= _WIDEST:
        vector[_FROM_FIRST + _WIDEST + pitch - context.first_pitch] = 1

    for degree, semitones in enumerate(_SCALES[key // 12]):
        if (pitch - key) % 12 == semitones:
            vector[_DEGREE + degree] = vector[_IN_KEY] = 1
    for lag in range(context.heard):
        if context.pitches[lag] == pitch:
            vector[_REPEATED] = 1

    for lag in range(_RECENT - 1, 0, -1):
        context.pitches[lag] = context.pitches[lag - 1]
    context.pitches[0], context.onset = pitch, onset
    context.heard = min(context.heard + 1, _RECENT)


@kernel
def _nearest_length(beats: float) -> int:
    """The first in the table, of two that are equally near."""
    nearest = 0
    for length in range(len(_LENGTHS)):
        if abs(_LENGTHS[length] - beats) < abs(_LENGTHS[nearest] - beats) - _ROUNDING:
            nearest = length
    return nearest
