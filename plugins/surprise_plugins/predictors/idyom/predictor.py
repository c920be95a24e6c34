"""Each memory has an opinion in each viewpoint; they are combined by how sure they are."""

import copy
import hashlib
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel, specialise
from surprise_live.model.kernels import FLOOR
from surprise_live.model.records import UsesKernels, copy_records, read_only
from surprise_live.model.store import ModelFile
from surprise_live.plugins import Predictor
from surprise_plugins.predictors.idyom import long_term, ppm, short_term, viewpoints
from surprise_plugins.predictors.idyom.long_term import Tree
from surprise_plugins.predictors.idyom.ppm import ESCAPES, ORDERS, Floats
from surprise_plugins.predictors.idyom.settings import Settings, Smoothing
from surprise_plugins.predictors.running_key import RunningKey

BUNDLED = Path(__file__).with_name("bundled.safetensors")
LONG, SHORT = 0, 1
_MEMORIES = {"both": slice(0, 2), "long": slice(LONG, 1), "short": slice(SHORT, 2)}

_Rule = tuple[int, bool, bool]  # A Smoothing, as kernels take it.
_Scratch = tuple[Floats, Floats, NDArray[np.int64]]


class Idyom(UsesKernels, Predictor):
    opinions: Floats
    """After a note: the next pitch's distribution by memory (LONG, SHORT) and by viewpoint."""

    def __init__(self, model: ModelFile | None = None) -> None:
        model = model or ModelFile.load(BUNDLED)
        self.settings = settings = msgspec.convert(model.details["settings"], Settings)
        # Two models can share their counts and differ in how they use them.
        self.digest = hashlib.sha256(f"{model.digest()}{settings}".encode()).hexdigest()
        self._links = viewpoints.parse(settings.viewpoints)
        self._trees = [long_term.unpack(model.arrays[name]) for name in settings.viewpoints]
        self._rules = _rule(settings.long_term), _rule(settings.short_term)
        self._opening = read_only(_floored(model.arrays["opening"].reshape(PITCHES)))
        self._key = RunningKey() if viewpoints.needs_key(self._links) else None
        self.reset()
        self._specialise()

    def _specialise(self) -> None:
        examples = self._trees[0], self._context, self._recent, 0, 0, self._rules, _scratch()
        self._consult = specialise(_consult, *examples, np.empty_like(self.opinions))

    def reset(self) -> None:
        self.probabilities = self._opening
        self.opinions = read_only(np.tile(self._opening, (2, len(self._links), 1)))
        self._context = np.zeros(1, viewpoints.CONTEXT)
        self._recent = np.zeros(len(self._links), short_term.RECENT)
        if self._key:
            self._key.reset()

    def observe(self, pitch: int, time: float, velocity: int) -> None:
        if self._key:
            self._key.observe(pitch, time)
        seen = np.empty((2, len(self._links)), np.int32)
        tonic = self._key.tonic if self._key else 0
        _hear(self._context, self._recent, self._links, pitch, float(time), tonic, seen)

        self.opinions, scratch = read_only(np.empty_like(self.opinions)), _scratch()
        for viewpoint, tree in enumerate(self._trees):
            attribute = self._links.item(viewpoint, 0)
            self._consult(
                tree,
                self._context,
                self._recent,
                viewpoint,
                attribute,
                self._rules,
                scratch,
                self.opinions,
            )
        self.probabilities = read_only(verdict(self.opinions, self.settings))

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin._context, twin._recent = copy_records(self._context), copy_records(self._recent)
        twin._key = self._key and self._key.fork()
        return twin


def verdict(opinions: Floats, settings: Settings) -> Floats:
    """One distribution from `Idyom.opinions`: first within each memory, and then between them."""
    consulted = opinions[_MEMORIES[settings.memory]].copy()
    memories, probabilities = np.empty((len(consulted), PITCHES)), np.empty(PITCHES)
    for views, memory in zip(consulted, memories, strict=True):
        ppm.combine(views, settings.viewpoint_bias, memory)
    ppm.combine(memories, settings.memory_bias, probabilities)
    return _floored(probabilities)


def _floored(probabilities: Floats) -> Floats:
    return (1 - FLOOR) * probabilities + FLOOR / PITCHES


def _rule(smoothing: Smoothing) -> _Rule:
    return ESCAPES.index(smoothing.escape), smoothing.exclusion, smoothing.update_exclusion


def _scratch() -> _Scratch:
    """Made for each note, because forks run on other threads."""
    return np.empty((ORDERS, PITCHES)), np.empty((2, PITCHES)), np.empty(short_term.SPAN, np.int64)


@kernel
def _hear(
    contexts: NDArray[np.void],
    recents: NDArray[np.void],
    links: viewpoints.Links,
    pitch: int,
    time: float,
    tonic: int,
    seen: NDArray[np.int32],
) -> None:
    symbols, outcomes = seen[0], seen[1]
    viewpoints.describe(contexts[0], links, pitch, time, tonic, symbols, outcomes)
    for viewpoint in range(len(links)):
        short_term.remember(recents[viewpoint], symbols[viewpoint], outcomes[viewpoint])


@kernel
def _consult(
    tree: Tree,
    contexts: NDArray[np.void],
    recents: NDArray[np.void],
    viewpoint: int,
    attribute: int,
    rules: tuple[_Rule, _Rule],
    scratch: _Scratch,
    opinions: Floats,
) -> None:
    counts, by_outcome, lags = scratch
    recent, alphabet = recents[viewpoint], viewpoints.alphabet(attribute)
    for memory, (escape, exclusion, update_exclusion) in enumerate(rules):
        if memory == LONG:
            orders = long_term.count(tree, recent, counts)
        else:
            orders = short_term.count(recent, update_exclusion, lags, counts)
        ppm.blend(counts[:orders], escape, exclusion, by_outcome[0, :alphabet])
        _spread(contexts[0], attribute, by_outcome[0], by_outcome[1], opinions[memory, viewpoint])


@kernel
def _spread(
    context: viewpoints.Context,
    attribute: int,
    by_outcome: Floats,
    sharers: Floats,
    by_pitch: Floats,
) -> None:
    """Each outcome's probability is shared among the pitches that would give it."""
    sharers[:] = 0
    for pitch in range(PITCHES):
        sharers[viewpoints.value(context, attribute, pitch, 0.0)] += 1
    for pitch in range(PITCHES):
        outcome = viewpoints.value(context, attribute, pitch, 0.0)
        by_pitch[pitch] = by_outcome[outcome] / sharers[outcome]
    ppm.normalise(by_pitch)  # Some outcomes lie off the keyboard.
