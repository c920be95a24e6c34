"""The `sound` listener."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surprise_live.live.settings import convert
from surprise_live.messages import Reset
from surprise_live.plugins import HOP, Heard, Listener
from surprise_live.scoring import Table
from surprise_plugins.listeners.consonance.spectrum import Reals
from surprise_plugins.listeners.sound.analysis import Analysis, Family
from surprise_plugins.listeners.sound.consonance import Harmonics, Pairs
from surprise_plugins.listeners.sound.energy import Energy
from surprise_plugins.listeners.sound.harmony import Harmony
from surprise_plugins.listeners.sound.modulation import Modulation
from surprise_plugins.listeners.sound.readouts import READOUTS
from surprise_plugins.listeners.sound.rhythm import Rhythm
from surprise_plugins.listeners.sound.spectra import Block
from surprise_plugins.listeners.sound.surprisal import Surprisal
from surprise_plugins.listeners.sound.timbre import Balance, Cepstrum, Contrast, Timbre

FAMILIES: tuple[type[Family], ...] = (
    Energy,
    Balance,
    Timbre,
    Cepstrum,
    Contrast,
    Pairs,
    Harmonics,
    Harmony,
    Rhythm,
    Modulation,
    Surprisal,
)
CHANNELS = {f"sound_{name}": spec for kind in FAMILIES for name, spec in kind.channels.items()}

_MOST_FRAMES = 64  # At once, so that their spectra stay in the processor's cache.


class Options(Table):
    pass


class SoundListener(Listener):
    """A family of channels is worked out only while one of them is asked for."""

    signals = READOUTS | CHANNELS

    def __init__(self, table: Mapping[str, Any] | None = None) -> None:
        convert(table or {}, Options, "[plugin.sound]")
        _compile()
        self._block = Block()
        self._running: dict[type[Family], _Held] = {}

    def hear(self, message: Heard) -> None:
        if isinstance(message, Reset) and message.cause == "request":
            self._block, self._running = Block(), {}

    def read(self, time: float) -> Mapping[str, float]:
        return {}

    def hear_sound(self, frames: NDArray[np.float32], names: Sequence[str]) -> Reals:
        kinds, columns = _layout(tuple(names))
        self._running = {kind: self._running.get(kind) or _Held(kind()) for kind in kinds}
        out = np.empty((len(frames), len(names)))
        for start in range(0, len(frames), _MOST_FRAMES):
            self._block = self._block.then(frames[start : start + _MOST_FRAMES])
            analysis = Analysis(self._block)
            parts = [held.measure(analysis) for held in self._running.values()]
            out[start : start + _MOST_FRAMES] = np.concatenate(parts, axis=1)[:, columns]
        return out


class _Held:
    """Gives a family's values for every frame, holding them from one of its steps to the next."""

    def __init__(self, family: Family) -> None:
        self._family, self._last = family, np.zeros((1, len(family.channels)))

    def measure(self, analysis: Analysis) -> Reals:
        block, step = analysis.block, self._family.step
        if step == 1:
            return self._family.measure(analysis)
        if not block.every(step):
            return self._last.repeat(block.frames, axis=0)
        rows = np.concatenate([self._last, self._family.measure(analysis)])
        self._last, waited = rows[-1:], block.first % step + 1
        return rows.repeat(step, axis=0)[waited : waited + block.frames]


@lru_cache(maxsize=16)
def _layout(names: tuple[str, ...]) -> tuple[list[type[Family]], NDArray[np.intp]]:
    """The families that give these channels, and where each channel is among all of theirs."""
    short = [name.removeprefix("sound_") for name in names]
    kinds = [kind for kind in FAMILIES if kind.channels.keys() & short]
    given = [name for kind in kinds for name in kind.channels]
    return kinds, np.array([given.index(name) for name in short], np.intp)


@cache
def _compile() -> None:
    """Run every kernel once, so that a channel which is asked for in a show compiles nothing."""
    frames = np.zeros((max(kind.step for kind in FAMILIES), HOP), np.float32)
    analysis = Analysis(Block().then(frames))
    for kind in FAMILIES:
        kind().measure(analysis)
