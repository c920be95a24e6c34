"""Counting a corpus into long-term memories. It needs no torch."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from surprise_live.live.settings import convert
from surprise_live.toolkit.models import ModelFile, kernel
from surprise_live.toolkit.pieces import Melody, opening_distribution
from surprise_plugins.predictors.idyom import long_term, timing, viewpoints
from surprise_plugins.predictors.idyom.ppm import UNDEFINED
from surprise_plugins.predictors.idyom.settings import Settings
from surprise_plugins.predictors.running_key import running_keys

KIND = "idyom"
# A context is kept if it occurs once in this many notes, so a small corpus keeps them all and
# the size of a model is bounded.
_RAREST_ONE_IN = 110_000


def fit(melodies: Sequence[Melody], **chosen: Any) -> ModelFile:
    """`chosen` overrides fields of `Settings`."""
    settings = convert(chosen, Settings, KIND)
    links = viewpoints.parse(settings.viewpoints)
    described = [_describe(melody, links) for melody in melodies]
    symbols, outcomes = np.concatenate(described, axis=1)
    positions = np.concatenate([np.arange(len(m.pitches), dtype=np.int32) for m in melodies])
    rarest = 1 + len(positions) // _RAREST_ONE_IN

    arrays: dict[str, NDArray[Any]] = {"opening": opening_distribution(melodies)}
    for column, name in enumerate(settings.viewpoints):
        notes = symbols[:, column].copy(), outcomes[:, column].copy(), positions
        arrays[name] = long_term.grow(*notes, rarest, settings.long_term.update_exclusion)
    arrays |= _count_gaps(melodies, positions, rarest, settings.long_term.update_exclusion)
    return ModelFile(KIND, arrays, {"settings": msgspec.to_builtins(settings)})


def _count_gaps(
    melodies: Sequence[Melody], positions: NDArray[np.int32], rarest: int, update_exclusion: bool
) -> dict[str, NDArray[Any]]:
    each = [timing.classes_of(melody.times.tolist()) for melody in melodies]
    ratios = np.concatenate(each, dtype=np.int32)
    first = 1 + np.bincount(ratios[positions == 1], minlength=timing.RATIOS)
    ratios[positions == 1] = UNDEFINED
    # The first note is no part of any context: it has no gap.
    tree = long_term.grow(ratios - UNDEFINED, ratios, positions - 1, rarest, update_exclusion)
    return {"gaps": tree, "first_gap": first / first.sum()}


def _describe(melody: Melody, links: viewpoints.Links) -> NDArray[np.int32]:
    """Symbols and outcomes, each of shape (notes, viewpoints)."""
    tonics = np.zeros_like(melody.pitches)
    if viewpoints.needs_key(links):
        tonics = running_keys(melody.pitches, melody.times) % 12
    seen = np.empty((2, len(melody.pitches), len(links)), np.int32)
    context = np.zeros(1, viewpoints.CONTEXT)
    _describe_notes(context, links, melody.pitches, melody.times, tonics, seen)
    return seen


@kernel
def _describe_notes(
    contexts: NDArray[np.void],
    links: viewpoints.Links,
    pitches: NDArray[np.int64],
    times: NDArray[np.float64],
    tonics: NDArray[np.int64],
    seen: NDArray[np.int32],
) -> None:
    for note, pitch in enumerate(pitches):
        symbols, outcomes = seen[0, note], seen[1, note]
        viewpoints.describe(contexts[0], links, pitch, times[note], tonics[note], symbols, outcomes)
