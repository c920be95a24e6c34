"""The melody tracker: decides at key-down, from the past alone, whether a note is melody."""

import copy
from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import Self

import numpy as np

from surprise_live.jit import specialise
from surprise_live.model.records import copy_records
from surprise_live.model.store import ModelFile
from surprise_live.scoring.melody import rules
from surprise_live.scoring.melody.history import CHORD_SECONDS, KEY, KEYS, Records
from surprise_live.scoring.melody.network import FITTED, pack

__all__ = ["CHORD_SECONDS", "Tracker", "Verdict"]


class Verdict(Enum):
    ACCOMPANIMENT = rules.ACCOMPANIMENT
    MELODY = rules.MELODY
    REPLACEMENT = rules.REPLACEMENT  # Melody, in place of the last one, from the same chord.


_VERDICTS = tuple(Verdict)


class Tracker:
    """Follows one player. Times must be finite, and velocities 1 or more.

    `network` stands in for the fitted weights, for cross-validation.
    """

    confidence = 1.0
    is_in_doubt = False

    def __init__(self, *, pedal: bool = False, network: Records | None = None) -> None:
        fitted, self._key_down, self._key_up = _compiled()
        self._network = fitted if network is None else network
        self._state, self._keys = np.zeros(1, rules.STATE), np.zeros(KEYS, KEY)
        self._state["pedal"] = pedal

    def key_down(self, pitch: int, time: float, velocity: int, joins: bool = False) -> Verdict:
        return _VERDICTS[
            self._key_down(self._state, self._keys, self._network, pitch, time, velocity)
        ]

    def key_up(self, pitch: int, time: float) -> None:
        self._key_up(self._state, self._keys, pitch, time)

    def pedal(self, down: bool, time: float) -> None:
        self._state["pedal"] = down

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin._state, twin._keys = copy_records(self._state), copy_records(self._keys)
        return twin


@cache
def _compiled() -> tuple[Records, Callable[..., int], Callable[..., None]]:
    network = pack(ModelFile.load(FITTED))
    state, keys = np.zeros(1, rules.STATE), np.zeros(KEYS, KEY)
    return (
        network,
        specialise(rules.key_down, state, keys, network, 60, 0.0, 80),
        specialise(rules.key_up, state, keys, 60, 0.0),
    )
