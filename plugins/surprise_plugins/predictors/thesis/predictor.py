"""Plays Lissenko's SurpriseLSTM one note at a time, imported or trained here."""

import copy
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from surprise_live.errors import SurpriseError
from surprise_live.events import PITCHES
from surprise_live.plugins import Predictor
from surprise_live.toolkit.models import (
    Floats,
    ModelFile,
    StackState,
    UsesKernels,
    copy_records,
    kernels,
    read_only,
    specialise,
)
from surprise_plugins.predictors.running_key import RunningKey
from surprise_plugins.predictors.thesis import features

_LONGEST_LEAD_IN = 10.0  # Seconds of rest that a file may have before its first note.


class Thesis(UsesKernels, Predictor):
    """A note's duration is not known at key-down, so it is first taken to be the last note's.
    `settle` then runs the same step again with the true one.

    Each step makes new arrays and leaves the old ones alone, so forks share them.
    """

    probabilities: NDArray[np.float64]
    _before: StackState  # Prepared for the latest step, or once `_prepared`, for the next.
    _after: StackState
    _sounding: tuple[int, float] | None  # A pitch and its time, while its duration is a guess.

    def __init__(self, model: ModelFile | None = None) -> None:
        if model is None:
            raise SurpriseError(
                "no thesis weights are bundled; make a file with `surprise-live import` or "
                "`surprise-live train --preset thesis`, and give it to --model"
            )
        self.digest = model.digest()
        self._description = about = msgspec.convert(model.details, features.Description)
        self._columns = features.columns(about.features)
        if model.arrays["lstm.weight_ih_l0"].shape[1:] != self._columns.shape:
            raise ValueError("its first layer does not fit its features")
        if model.arrays["readout.bias"].shape != (PITCHES,):
            raise ValueError(f"it does not predict {PITCHES} pitches")
        self._stack = kernels.build_stack(model.arrays, int8=about.precision == "int8")
        self._waits = features.needs_duration(about.features)
        follows_key = about.key is None and features.needs_key(about.features)
        self._finder = RunningKey() if follows_key else None
        self._beat = about.beat

        self._before = kernels.fresh_state(self._stack)
        self._specialise()
        self._step(self._no_input())  # Its answer to zeros is the first note's distribution.
        self._started, self._opening = self._after, self.probabilities
        self.reset()

    def reset(self) -> None:
        self._after, self.probabilities = self._started, self._opening
        self._context = self._context_before = np.zeros(1, features.CONTEXT)
        self._origin: float | None = None
        self._duration: float | None = None
        self._sounding, self._prepared = None, False
        if self._finder:
            self._finder.reset()

    def set_beat(self, seconds: float) -> None:
        self._beat = seconds

    def observe(self, pitch: int, time: float, velocity: int) -> None:
        self.settle(time)
        self.prepare()
        if self._origin is None:
            # Onsets count from a file's start. Later in a show, the first note is the start.
            self._origin = 0.0 if 0 <= time < _LONGEST_LEAD_IN else time
        if self._finder:
            self._finder.observe(pitch, time)
        self._context_before = self._context
        self._hear(pitch, time, self._beat if self._duration is None else self._duration)
        self._sounding = (pitch, time) if self._waits else None

    def settle(self, time: float) -> bool:
        if self._sounding is None:
            return False
        (pitch, onset), self._sounding = self._sounding, None
        self._duration = max(time - onset, 0.0)
        self._hear(pitch, onset, self._duration)
        return True

    def prepare(self) -> None:
        if not self._prepared and self._sounding is None:
            self._before = self._after.copy()
            self._kernel_prepare(self._stack, self._before)
            self._prepared = True

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin._finder = self._finder and self._finder.fork()
        return twin

    def _specialise(self) -> None:
        self._kernel_step = specialise(kernels.step, self._stack, self._before, self._no_input())
        self._kernel_prepare = specialise(kernels.prepare, self._stack, self._before)

    def _no_input(self) -> Floats:
        return np.zeros(len(self._columns), np.float32)

    def _hear(self, pitch: int, time: float, duration: float) -> None:
        about, onset = self._description, float(time - (self._origin or 0))
        key = self._finder.key if self._finder else about.key or 0
        self._context = copy_records(self._context_before)
        vector = np.empty(features.SIZE, np.float32)
        note = pitch, onset, float(duration), float(self._beat), key
        features.encode(self._context[0], *note, about.maxima, vector)
        self._step(vector[self._columns])

    def _step(self, inputs: Floats) -> None:
        self._after, self._prepared = self._before.copy(), False
        self._kernel_step(self._stack, self._after, inputs)
        self.probabilities = np.empty(PITCHES)
        kernels.softmax(self._after.readout, 0.0, self.probabilities)
        read_only(self.probabilities)
