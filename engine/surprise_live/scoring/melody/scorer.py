"""Scores one melodic line, and can take its last note back."""

import copy
import math
from typing import Self

from surprise_live.messages import Expectation, Note
from surprise_live.plugins import Predictor


class MelodyScorer:
    """`score` only looks a note up. The predictor takes it in when `expectation` is next read."""

    prior: Expectation  # What the last note was scored against.
    position: int  # Notes since it last forgot.
    sounding: int | None  # The last note's pitch, until that note ends.
    _expectation: Expectation | None  # None while it is out of date.
    _unobserved: Note | None  # Scored, but not yet given to the predictor.

    def __init__(self, predictor: Predictor, voice: str | None) -> None:
        self.predictor, self.index = predictor.fork(), 0
        self._voice = voice
        self._undo = _Undo(predictor)
        self._is_final = False
        self.forget()

    def score(
        self,
        pitch: int,
        time: float,
        velocity: int,
        *,
        replaces: bool = False,
        is_final: bool = False,
    ) -> Note:
        """`is_final` promises that the next note will not replace this one, which saves a copy."""
        if replaces:
            self._take_back()
        else:
            self.end_note(time)
        expected = self.expectation
        probability = expected.probabilities.item(pitch)
        timing = self.predictor.timing_probability(time)
        note = Note(
            self.index,
            time,
            pitch,
            velocity,
            -math.log2(probability),
            probability,
            expected.entropy,
            None if timing is None else -math.log2(timing),
            self.position,
            replaces,
            self._voice,
        )
        self.index += 1
        self.position += 1
        self.prior, self.sounding, self._is_final = expected, pitch, is_final
        self._unobserved, self._expectation = note, None
        return note

    @property
    def expectation(self) -> Expectation:
        if self._expectation is None:
            predictor = self.predictor
            if note := self._unobserved:
                if not self._is_final:
                    self._undo.mark(predictor)
                predictor.observe(note.pitch, note.time, note.velocity)
                self._unobserved, self._undo.is_ready = None, False
            predictor.probabilities.setflags(write=False)  # Forks and outputs share it.
            self._expectation = Expectation(
                predictor.entropy(), predictor.probabilities, self._voice
            )
        return self._expectation

    def end_note(self, time: float) -> None:
        """Tell a model that uses durations that the last note is over."""
        if self.sounding is not None:
            self.sounding, _ = None, self.expectation
            if self.predictor.settle(time):
                self._expectation, self._undo.is_ready = None, False

    def prepare(self, *, may_undo: bool) -> None:
        _ = self.expectation
        self.predictor.prepare()
        if may_undo:
            self._undo.copy_ahead(self.predictor)

    def set_beat(self, seconds: float) -> None:
        self.predictor.set_beat(seconds)
        self._undo.is_ready = False

    def forget(self) -> None:
        self.predictor.reset()
        self._undo.is_ready = False
        self.position = 0
        self.sounding = self._unobserved = self._expectation = None
        self.prior = self.expectation

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin.predictor = self.predictor.fork()
        twin._undo = _Undo(self._undo.marked)
        return twin

    def _take_back(self) -> None:
        if self._unobserved is None:
            self.predictor = self._undo.restore(self.predictor)
        self._expectation = self.prior
        self.index -= 1
        self.position -= 1


class _Undo:
    """Keeps a predictor as it was before its last note.

    Copying takes time, so the copy for the next `mark` is made ahead, between notes. The two
    copies then change places, and nothing is allocated.
    """

    def __init__(self, marked: Predictor) -> None:
        self.marked = marked.fork()
        self.is_ready = False  # Whether `_ahead` is a copy of the predictor as it is now.
        self._ahead: Predictor | None = None

    def copy_ahead(self, predictor: Predictor) -> Predictor:
        if self._ahead is None:
            self._ahead = predictor.fork()
        elif not self.is_ready:
            self._ahead = predictor.fork_into(self._ahead)
        self.is_ready = True
        return self._ahead

    def mark(self, predictor: Predictor) -> None:
        """It is about to take a note in."""
        self.marked, self._ahead = self.copy_ahead(predictor), self.marked

    def restore(self, spoilt: Predictor) -> Predictor:
        """The predictor as it was at the mark, in exchange for the present one."""
        restored, self.marked, self.is_ready = self.marked, spoilt, False
        return restored
