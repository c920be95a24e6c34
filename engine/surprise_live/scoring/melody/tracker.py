"""The melody tracker: decides at key-down, from the past alone, whether a note is melody."""

from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from surprise_live.jit import specialise
from surprise_live.model.records import copy_records
from surprise_live.model.store import ModelFile
from surprise_live.scoring.melody import verdicts
from surprise_live.scoring.melody.network import FITTED, Network, build_network


class Verdict(Enum):
    ACCOMPANIMENT = verdicts.ACCOMPANIMENT
    MELODY = verdicts.MELODY
    REPLACEMENT = verdicts.REPLACEMENT  # Melody, in place of the last one, from the same chord.


_VERDICTS = tuple(Verdict)


class Tracker:
    """Follows one player. Pitches run from 0 to 127, velocities from 1, and times are finite.

    >>> tracker = Tracker()
    >>> tracker.key_down(48, 0.00, 80, joins=False).name  # So far this could be a tune.
    'MELODY'
    >>> tracker.key_down(72, 0.01, 80, joins=True).name, tracker.is_in_doubt
    ('REPLACEMENT', True)
    """

    confidence = 1.0  # The probability that the last key is melody, if nothing replaces it.
    is_in_doubt = False  # Whether a later key of its chord may well replace it.

    def __init__(self, *, pedal: bool = False) -> None:
        self._state = np.zeros(1, verdicts.STATE)
        self._state["history"]["pedal"] = pedal
        _compiled()

    def key_down(self, pitch: int, time: float, velocity: int, joins: bool) -> Verdict:
        """`joins` is what `chords.strike` said of this key."""
        network, key_down, _, _ = _compiled()
        verdict, self.confidence, self.is_in_doubt = key_down(
            self._state, network, pitch, time, velocity, joins
        )
        return _VERDICTS[verdict]

    def key_up(self, pitch: int, time: float) -> None:
        _compiled().key_up(self._state, pitch, time)

    def pedal(self, down: bool, time: float) -> None:
        _compiled().pedal(self._state, down, time)

    def fork(self) -> Self:
        twin = object.__new__(type(self))
        twin.confidence, twin.is_in_doubt = self.confidence, self.is_in_doubt
        twin._state = copy_records(self._state)
        return twin


class _Compiled(NamedTuple):
    network: Network
    key_down: Callable[..., tuple[int, float, bool]]
    key_up: Callable[..., None]
    pedal: Callable[..., None]


@cache
def _compiled() -> _Compiled:
    network, state = build_network(ModelFile.load(FITTED)), np.zeros(1, verdicts.STATE)
    return _Compiled(
        network,
        specialise(verdicts.key_down, state, network, 60, 0.0, 80, False),
        specialise(verdicts.key_up, state, 60, 0.0),
        specialise(verdicts.pedal, state, False, 0.0),
    )
