"""What several families of channels need of a block. Each part is worked out once, if at all."""

import math
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Protocol

import numpy as np

from surprise_live.events import SOUND_RATE
from surprise_live.plugins import SOUND_FRAME_RATE, SignalSpec
from surprise_plugins.listeners.consonance.spectrum import Reals
from surprise_plugins.listeners.sound.partials import Partials, find_partials
from surprise_plugins.listeners.sound.spectra import Bands, Block, hertz_of_bins, to_mean_square

WINDOW = 2048
HERTZ = hertz_of_bins(WINDOW)
FLOOR = 1e-10  # Of an unscaled power, as in librosa.
MEL_BANDS, CRITICAL_BANDS = 128, 24

# Zwicker's critical bands.
_BARK_EDGES = np.array([
    20, 100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720,
    2000, 2320, 2700, 3150, 3700, 4400, 5300, 6400, 7700, 9500, 12_000, 15_500,
])  # fmt: skip


class Analysis:
    """Each array has a row for each frame."""

    def __init__(self, block: Block) -> None:
        self.block = block

    @cached_property
    def power(self) -> Reals:
        return self.block.power(WINDOW)

    @cached_property
    def magnitude(self) -> Reals:
        return np.sqrt(self.power)

    @cached_property
    def mel_decibels(self) -> Reals:
        return decibels(_mel_bands().of(self.power))

    @cached_property
    def specific_loudness(self) -> Reals:
        """Of each critical band: 1 in all if a mean square of 1 is shared equally among them."""
        return np.asarray(_critical_bands().of(self.power) ** 0.23)

    @cached_property
    def partials(self) -> Partials:
        """These have a row only for every PARTIALS_STEP frames."""
        return find_partials(self.block)


class Family(Protocol):
    """Channels that are worked out together. It holds whatever they remember."""

    channels: Mapping[str, SignalSpec]
    step: int = 1  # Frames from one value to the next.

    def measure(self, analysis: Analysis) -> Reals:
        """A row for each step that ends in the block, and a column for each channel."""


def channel(
    formula: str, source: str = "", low: float = 0, high: float = 1, unit: str = ""
) -> SignalSpec:
    return SignalSpec(formula, low, high, source, clock="sound", is_sent=False, unit=unit)


def decibels(power: Reals) -> Reals:
    levels = np.maximum(power, FLOOR)
    np.log10(levels, out=levels)
    levels *= 10
    return levels


def share(half_life: float, step: int = 1) -> float:
    """How far a running mean with this half-life, in seconds, moves towards each new value."""
    return 1 - math.pow(0.5, step / (half_life * SOUND_FRAME_RATE))


@cache
def _mel_bands() -> Bands:
    """Slaney's: triangles of equal area, evenly spaced below 1 kHz and by ratio above."""
    ratio = 6.4 ** (1 / 27)
    mels = np.linspace(0, 15 + math.log(SOUND_RATE / 2000, ratio), MEL_BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * ratio ** (mels - 15))
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return Bands(np.array([np.interp(HERTZ, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners]))


@cache
def _critical_bands() -> Bands:
    is_within = np.digitize(HERTZ, _BARK_EDGES) == np.arange(1, CRITICAL_BANDS + 1)[:, None]
    return Bands(is_within * CRITICAL_BANDS * to_mean_square(WINDOW))
