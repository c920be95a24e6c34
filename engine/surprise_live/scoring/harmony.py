"""Scores every key and every chord of one voice. It does no I/O and reads no clock."""

import copy
import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.jit import kernel
from surprise_live.messages import Chord
from surprise_live.model.harmony.sets import SETS, SIZES
from surprise_live.model.information import entropy
from surprise_live.plugins.harmony import HarmonyModel
from surprise_live.scoring.chord_names import HARMONY_NAMES, chord_name, classes_of, harmony_chances
from surprise_live.scoring.sounding import Sounding

_NAMED_CHORDS = 5


class HarmonyExpectation(NamedTuple):
    """What is expected after the latest complete chord."""

    entropy: float  # Bits of uncertainty about the next chord.
    chroma: NDArray[np.float64]  # 12 values, from C: the chance that the next chord has each.
    chords: list[tuple[str, float]]  # Where the harmony will likeliest go when it next changes.
    sets: NDArray[np.float64]  # 4,096 values: the next chord's pitch classes, with C in bit 0.


class Harmony:
    """It plays a fresh fork of `model`, so voices may share one.

    For each key: `look_up`, send the answer, `key_down`, and `prepare` if there is time. Call
    `close_chord` for every chord, before the key that starts the next, or else for none.
    """

    def __init__(self, model: HarmonyModel, voice: str | None = None) -> None:
        self.model, self.voice = model.fork(), voice
        self.reset()
        _rarity(self._expectation.sets, 1)  # Compile now, not at the first chord.

    def reset(self) -> None:
        self.model.reset()
        self._sounding = Sounding()
        self._struck: set[int] = set()
        self._time = 0.0  # Of the latest chord's first key.
        self._expectation = self._expect()

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin.model, twin._sounding = self.model.fork(), self._sounding.fork()
        twin._struck = self._struck.copy()
        return twin

    @property
    def expectation(self) -> HarmonyExpectation:
        return self._expectation

    def look_up(self, pitch: int, joins: bool) -> tuple[float, float]:
        """The surprisal of this key, were it next, and the entropy before it, in bits."""
        model = self.model
        return -math.log2(model.probabilities.item(int(joins), pitch)), model.entropy(joins)

    def key_down(self, pitch: int, time: float, velocity: int, joins: bool) -> None:
        if not (joins and self._struck):
            self._struck, self._time = set(), time
        self._struck.add(pitch)
        self._sounding.key_down(pitch, time)
        self.model.key_down(pitch, time, velocity, joins)

    def key_up(self, pitch: int, time: float) -> None:
        self._sounding.key_up(pitch, time)
        self.model.key_up(pitch, time)

    def pedal(self, down: bool, time: float) -> None:
        self._sounding.pedal(down, time)
        self.model.pedal(down, time)

    def prepare(self) -> None:
        self.model.prepare()

    def close_chord(self, complete: float) -> Chord:
        """Score the latest chord, which no key could join from the time `complete`."""
        pitches, before = sorted(self._struck), self._expectation
        classes = classes_of(pitches)
        self._expectation = after = self._expect()
        return Chord(
            time=self._time,
            complete=complete,
            pitches=pitches,
            name=chord_name(self._sounding.harmony(pitches, complete)),
            surprisal=-math.log2(before.sets.item(classes)),
            entropy=before.entropy,
            next_entropy=after.entropy,
            next_chroma=after.chroma,
            next_chords=after.chords,
            voice=self.voice,
            rarity=_rarity(before.sets, classes),
        )

    def _expect(self) -> HarmonyExpectation:
        sets, harmonies, chroma = self.model.next_sets(), self.model.next_harmonies(), np.empty(12)
        if harmonies is None:
            harmonies = harmony_chances(sets)
        likeliest = (-harmonies).argsort(kind="stable")[:_NAMED_CHORDS].tolist()
        chords = [(HARMONY_NAMES[harmony], harmonies.item(harmony)) for harmony in likeliest]
        _sum_by_class(sets.copy(), chroma)
        return HarmonyExpectation(entropy(sets), chroma, chords, sets)


@kernel
def _sum_by_class(sets: NDArray[np.float64], chroma: NDArray[np.float64]) -> None:
    """Overwrites `sets`: each class in turn is summed, and then folded away."""
    for pitch_class in range(11, -1, -1):
        without, having, total = sets[: 1 << pitch_class], sets[1 << pitch_class :], 0.0
        for classes in range(len(without)):
            total += having[classes]
            without[classes] += having[classes]
        chroma[pitch_class] = total


@kernel
def _rarity(sets: NDArray[np.float64], classes: int) -> float:
    """-log2 of the chance, given its size, of a set that is no likelier than `classes`."""
    likelier = as_unlikely = 0.0
    for other in range(SETS):
        chance = sets[other] * (SIZES[other] == SIZES[classes])
        likelier += chance * (chance > sets[classes])
        as_unlikely += chance * (chance <= sets[classes])
    return math.log2(1 + likelier / as_unlikely)
