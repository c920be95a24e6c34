"""The short-term memory of one viewpoint: its last `SPAN` notes, searched afresh for each note."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from surprise_live.toolkit.models import kernel
from surprise_plugins.predictors.idyom.ppm import LONGEST_CONTEXT, ORDERS, UNDEFINED, Floats

SPAN = 512

RECENT = np.dtype(
    [
        ("heard", np.int32),  # How many of the places below hold a note.
        ("symbols", np.int32, SPAN),  # Newest first, so an index is a lag.
        ("outcomes", np.int8, SPAN),
        ("foreseen", np.int8, SPAN),  # The longest context that had led to that outcome before.
    ],
    align=True,
)
Recent = Any  # One record of RECENT, all zeros before the first note.


@kernel
def remember(recent: Recent, symbol: int, outcome: int) -> None:
    foreseen = 0
    for lag in range(recent.heard):
        if recent.outcomes[lag] == outcome and foreseen < LONGEST_CONTEXT:
            length = 0
            while length < LONGEST_CONTEXT and _matches(recent, lag, length):
                length += 1
            foreseen = max(foreseen, length)

    recent.heard = min(recent.heard + 1, SPAN)
    for lag in range(recent.heard - 1, 0, -1):
        recent.symbols[lag] = recent.symbols[lag - 1]
        recent.outcomes[lag] = recent.outcomes[lag - 1]
        recent.foreseen[lag] = recent.foreseen[lag - 1]
    recent.symbols[0], recent.outcomes[0], recent.foreseen[0] = symbol, outcome, foreseen


@kernel
def count(recent: Recent, update_exclusion: bool, lags: NDArray[np.int64], counts: Floats) -> int:
    """Write the table that `ppm.blend` reads, and return its number of rows. `lags` is scratch.

    With `update_exclusion`, a note does not count in contexts shorter than one that foresaw it.
    """
    found = 0
    for lag in range(recent.heard):
        lags[found] = lag
        found += recent.outcomes[lag] != UNDEFINED

    for order in range(ORDERS):
        if not found:
            return order
        candidates, found = lags[:found], 0
        deterministic = True
        for lag in candidates:
            deterministic &= recent.outcomes[lag] == recent.outcomes[candidates[0]]
        counts[order] = 0
        for lag in candidates:
            if deterministic or not update_exclusion or order >= recent.foreseen[lag]:
                counts[order, recent.outcomes[lag]] += 1
            if _matches(recent, lag, order):
                lags[found] = lag
                found += 1
        if deterministic:
            return order + 1
    return ORDERS


@kernel
def _matches(recent: Recent, lag: int, back: int) -> bool:
    """Whether the context of the note at `lag` agrees with the present one, `back` symbols in."""
    place = lag + back + 1
    return bool(place < recent.heard and recent.symbols[place] == recent.symbols[back])
