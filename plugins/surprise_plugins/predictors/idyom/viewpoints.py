"""The ways of seeing a note, under IDyOM's names. Fitting and playing both call `describe`.

A viewpoint is one attribute, or several linked by "+". All of them make up the symbol by which
contexts are matched; the first alone is the outcome that is predicted, because the next note's
timing is not known until it comes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surprise_live.errors import SurpriseError, suggest
from surprise_live.events import PITCHES
from surprise_live.toolkit.models import kernel
from surprise_plugins.predictors.idyom.ppm import UNDEFINED

_WIDEST = 36  # Wider intervals share the outermost value.
# Between the ratios 1:4, 1:3, 1:2, 2:3, 1:1, 3:2, 2:1, 3:1 and 4:1.
_RATIO_EDGES = (0.29, 0.41, 0.58, 0.82, 1.22, 1.73, 2.45, 3.46)
_EQUAL_GAPS = len(_RATIO_EDGES) // 2

# Each attribute, with its number of values.
PITCH_ATTRIBUTES = {
    "cpitch": PITCHES,
    "cpitch-class": 12,
    "cpint": 2 * _WIDEST + 1,
    "contour": 3,
    "cpintfip": 2 * _WIDEST + 1,
    "cpintfref": 12,
}
ATTRIBUTES = PITCH_ATTRIBUTES | {"ioi-ratio": len(_RATIO_EDGES) + 1, "ioi-contour": 3}
_PITCH, _CLASS, _INTERVAL, _CONTOUR, _FROM_FIRST, _FROM_TONIC, _RATIO, _GAP_CONTOUR = range(8)
_SIZES = tuple(ATTRIBUTES.values())
_MOST_LINKED = 4
_NO_LINK = -1

CONTEXT = np.dtype(
    [
        ("heard", np.int64),  # Counts no further than 2.
        ("first", np.int64),
        ("previous", np.int64),
        ("tonic", np.int64),
        ("time", np.float64),
        ("gap", np.float64),
    ]
)
Context = Any  # One record of CONTEXT, all zeros before the first note.
Links = NDArray[np.int64]  # A row of attribute numbers for each viewpoint.


def parse(viewpoints: Sequence[str]) -> Links:
    links = np.full((len(viewpoints), _MOST_LINKED), _NO_LINK)
    for row, viewpoint in zip(links, viewpoints, strict=True):
        names = viewpoint.split("+")
        for name in names:
            if name not in ATTRIBUTES:
                raise SurpriseError(f"there is no viewpoint {name!r}; {suggest(name, ATTRIBUTES)}")
        if names[0] not in PITCH_ATTRIBUTES:
            raise SurpriseError(f"{viewpoint} does not predict pitch; try cpint+{names[0]}")
        if len(names) > _MOST_LINKED:
            raise SurpriseError(f"{viewpoint} is too long; link {_MOST_LINKED} attributes at most")
        row[: len(names)] = [list(ATTRIBUTES).index(name) for name in names]
    return links


def needs_key(links: Links) -> bool:
    return _FROM_TONIC in links


@kernel
def describe(
    context: Context,
    links: Links,
    pitch: int,
    time: float,
    tonic: int,
    symbols: NDArray[np.int32],
    outcomes: NDArray[np.int32],
) -> None:
    """Write a note's symbol and outcome in each viewpoint, and take it into `context`.

    `tonic` is the running estimate after this note, against which the next one is seen.
    """
    for viewpoint, attributes in enumerate(links):
        outcomes[viewpoint] = value(context, attributes[0], pitch, time)
        symbol = 0
        for attribute in attributes:
            if attribute != _NO_LINK:
                digit = value(context, attribute, pitch, time) - UNDEFINED
                symbol = symbol * (_SIZES[attribute] + 1) + digit
        symbols[viewpoint] = symbol

    if not context.heard:
        context.first = pitch
    context.heard = min(context.heard + 1, 2)
    context.previous, context.tonic = pitch, tonic
    context.time, context.gap = time, time - context.time


@kernel
def value(context: Context, attribute: int, pitch: int, time: float) -> int:
    """What one attribute would be for the next note, counted from 0."""
    if attribute == _PITCH:
        return pitch
    if attribute == _CLASS:
        return pitch % 12
    if context.heard < (2 if attribute >= _RATIO else 1):
        return UNDEFINED
    if attribute == _INTERVAL:
        return _within(pitch - context.previous, _WIDEST)
    if attribute == _CONTOUR:
        return _within(pitch - context.previous, 1)
    if attribute == _FROM_FIRST:
        return _within(pitch - context.first, _WIDEST)
    if attribute == _FROM_TONIC:
        return int((pitch - context.tonic) % 12)
    ratio = 0
    for edge in _RATIO_EDGES:
        ratio += time - context.time > edge * context.gap
    return ratio if attribute == _RATIO else _within(ratio - _EQUAL_GAPS, 1)


@kernel
def alphabet(attribute: int) -> int:
    return _SIZES[attribute]


@kernel
def _within(difference: int, widest: int) -> int:
    return min(max(difference, -widest), widest) + widest
