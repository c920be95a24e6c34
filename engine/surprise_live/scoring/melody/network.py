"""The fitted part of the tracker: a belief about which key was the latest melody note.

`beliefs[place]` is the probability that the key at that place was it; the last place stands for
any older key, or none. For each place a small network weighs two stories: the new key carries the
melody on from there, or it accompanies. So later keys revise the belief in earlier ones, and one
wrong verdict does not lead the rest astray. This is the forward pass of a conditional random field.
"""

import math
from pathlib import Path

import numpy as np

from surprise_live.jit import kernel
from surprise_live.model.store import ModelFile
from surprise_live.scoring.melody.evidence import CONTEXT, PAIR
from surprise_live.scoring.melody.history import KEYS, Record, Records

FITTED = Path(__file__).with_name("fitted.safetensors")
PLACES = KEYS + 1
HIDDEN, LINK = 96, 16
LEAST_BELIEF = 1e-9
MOST_LOG_WEIGHT = 15.0

# One record holds every weight, because each array passed to a kernel costs time.
WEIGHTS = np.dtype(
    [
        ("context", "f4", (CONTEXT, HIDDEN)),
        ("context_bias", "f4", (HIDDEN,)),
        ("summary", "f4", (HIDDEN, 2 * LINK)),  # The key as the new one, then as an earlier one.
        ("summary_bias", "f4", (2 * LINK,)),
        ("pair", "f4", (PAIR, LINK)),
        ("story", "f4", (2, LINK)),  # Melody, then accompaniment.
        ("story_bias", "f4", (2,)),
    ]
)


def pack(model: ModelFile) -> Records:
    return np.array([tuple(model.arrays[name] for name in WEIGHTS.names or ())], WEIGHTS)


@kernel
def weigh(state: Record, network: Records) -> None:
    """Bring the beliefs up to date with a new key, whose evidence has been gathered."""
    weights: Record = network[0]
    hidden, summary, link = state.hidden, state.summary, state.link
    for unit in range(HIDDEN):
        hidden[unit] = weights.context_bias[unit]
    for source in range(CONTEXT):
        value = state.context[source]
        for unit in range(HIDDEN):
            hidden[unit] += value * weights.context[source, unit]
    for unit in range(2 * LINK):
        summary[unit] = weights.summary_bias[unit]
    for source in range(HIDDEN):
        value = max(hidden[source], np.float32(0))
        for unit in range(2 * LINK):
            summary[unit] += value * weights.summary[source, unit]

    as_melody = total = 0.0
    for place in range(PLACES):
        for unit in range(LINK):
            link[unit] = summary[unit] + state.traces[place, unit]
        for source in range(PAIR):
            value = state.pairs[place, source]
            for unit in range(LINK):
                link[unit] += value * weights.pair[source, unit]
        as_melody += state.beliefs[place] * _weight_of_story(weights, 0, link)
        state.beliefs[place] *= _weight_of_story(weights, 1, link)
        total += state.beliefs[place]

    _advance(state, as_melody)
    for place in range(PLACES):
        state.beliefs[place] = state.beliefs[place] / (total + as_melody) + LEAST_BELIEF
    for unit in range(LINK):
        state.traces[0, unit] = summary[LINK + unit]


@kernel
def assume(state: Record, melody: bool) -> None:
    """The same, for a key that a rule has decided."""
    if melody:
        state.beliefs[:] = 0
    _advance(state, 1.0 * melody)
    state.traces[0] = 0


@kernel
def _weight_of_story(weights: Record, story: int, link: Record) -> float:
    total = weights.story_bias[story]
    for unit in range(LINK):
        total += weights.story[story, unit] * max(link[unit], np.float32(0))
    return math.exp(min(max(total, -MOST_LOG_WEIGHT), MOST_LOG_WEIGHT))


@kernel
def _advance(state: Record, belief: float) -> None:
    """Move every key back one place, to make room for the new one."""
    state.beliefs[KEYS] += state.beliefs[KEYS - 1]
    for place in range(KEYS - 1, 0, -1):
        state.beliefs[place] = state.beliefs[place - 1]
        for unit in range(LINK):
            state.traces[place, unit] = state.traces[place - 1, unit]
    state.beliefs[0] = belief
