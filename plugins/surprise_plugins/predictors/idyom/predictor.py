"""Each memory has an opinion in each viewpoint; they are combined by how sure they are."""

import copy
import hashlib
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.plugins import Predictor
from surprise_live.toolkit.models import (
    FLOOR,
    ModelFile,
    UsesKernels,
    copy_records,
    kernel,
    read_only,
    specialise,
)
from surprise_plugins.predictors.idyom import long_term, ppm, short_term, timing, viewpoints
from surprise_plugins.predictors.idyom.long_term import Tree
from surprise_plugins.predictors.idyom.ppm import ESCAPES, ORDERS, UNDEFINED, Floats
from surprise_plugins.predictors.idyom.settings import Settings, Smoothing
from surprise_plugins.predictors.idyom.timing import Rule
from surprise_plugins.predictors.running_key import RunningKey

BUNDLED = Path(__file__).with_name("bundled.safetensors")
LONG, SHORT = 0, 1
_MEMORIES = {"both": slice(0, 2), "long": slice(LONG, 1), "short": slice(SHORT, 2)}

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
        self._gap_tree = None  # A model from before it predicted onsets has none.
        if "gaps" in model.arrays:
            self._gap_tree = long_term.unpack(model.arrays["gaps"])
            first_gap = _floored(model.arrays["first_gap"].reshape(timing.RATIOS))
            self._first_gap = read_only(np.tile(first_gap, (2, 1)))
        self.reset()
        self._specialise()

    def _specialise(self) -> None:
        examples = self._trees[0], self._context, self._recent, 0, 0, self._rules, _scratch()
        self._consult = specialise(_consult, *examples, np.empty_like(self.opinions))
        counts, _, lags = _scratch()
        gaps = self._trees[0], self._recent_gaps, 0, self._rules, counts, lags, counts
        self._consult_gaps = specialise(timing.consult, *gaps)

    def reset(self) -> None:
        self.probabilities = self._opening
        self.opinions = read_only(np.tile(self._opening, (2, len(self._links), 1)))
        self._context = np.zeros(1, viewpoints.CONTEXT)
        self._recent = np.zeros(len(self._links), short_term.RECENT)
        self._recent_gaps = np.zeros(1, short_term.RECENT)
        self._gap_opinions: Floats | None = None  # By memory.
        self._gap_chances: Floats | None = None
        self._time, self._gap, self._has_gap = 0.0, timing.TYPICAL_GAP, False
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
        if self._gap_tree:
            self._observe_gap(self._gap_tree, time, scratch)

    def timing_probability(self, time: float) -> float | None:
        if self._gap_chances is None:
            return None
        ratio = timing.ratio_class(timing.gap_between(self._time, time), self._gap)
        return self._gap_chances.item(ratio)

    def gap_distribution(self) -> tuple[Floats, Floats] | None:
        if self._gap_chances is None:
            return None
        return self._gap * timing.MULTIPLES, self._gap_chances

    def memories(self) -> dict[str, Self]:
        """What each memory expects alone, to be read and not played."""
        alone = {"long": copy.copy(self), "short": copy.copy(self)}
        for name, twin in alone.items():
            twin.settings = msgspec.structs.replace(self.settings, memory=name)
            if self._context["heard"][0]:
                twin.probabilities = verdict(self.opinions, twin.settings)
            if self._gap_opinions is not None:
                twin._gap_chances = _between_memories(self._gap_opinions, twin.settings)
        return alone

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin._context, twin._recent = copy_records(self._context), copy_records(self._recent)
        twin._recent_gaps = copy_records(self._recent_gaps)
        twin._key = self._key and self._key.fork()
        return twin

    def _observe_gap(self, tree: Tree, time: float, scratch: _Scratch) -> None:
        opinions = self._first_gap
        if self._gap_opinions is not None:
            gap = timing.gap_between(self._time, time)
            ratio = timing.ratio_class(gap, self._gap) if self._has_gap else UNDEFINED
            opinions, (counts, _, lags) = np.empty_like(opinions), scratch
            self._consult_gaps(tree, self._recent_gaps, ratio, self._rules, counts, lags, opinions)
            self._gap, self._has_gap = gap, True
        self._time, self._gap_opinions = time, opinions
        self._gap_chances = read_only(_between_memories(opinions, self.settings))


def verdict(opinions: Floats, settings: Settings) -> Floats:
    """One distribution from `Idyom.opinions`: first within each memory, and then between them."""
    memories, consulted = np.empty((2, PITCHES)), _MEMORIES[settings.memory]
    for views, memory in zip(opinions[consulted].copy(), memories[consulted], strict=True):
        ppm.combine(views, settings.viewpoint_bias, memory)
    return _between_memories(memories, settings)


def _between_memories(memories: Floats, settings: Settings) -> Floats:
    probabilities = np.empty(memories.shape[1])
    ppm.combine(memories[_MEMORIES[settings.memory]].copy(), settings.memory_bias, probabilities)
    return _floored(probabilities)


def _floored(probabilities: Floats) -> Floats:
    return (1 - FLOOR) * probabilities + FLOOR / len(probabilities)


def _rule(smoothing: Smoothing) -> Rule:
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
    rules: tuple[Rule, Rule],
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
