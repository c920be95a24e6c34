"""Fits the melody tracker's network in torch, on evidence gathered by the tracker's own kernels."""

from collections.abc import Iterable
from typing import NamedTuple

import numba
import numpy as np
import torch
from torch.nn import functional

from benchmarks.studies.melody.material import PEDAL, UP, Piece
from surprise_live.model.store import ModelFile
from surprise_live.scoring.melody import rules
from surprise_live.scoring.melody.evidence import CONTEXT, PAIR
from surprise_live.scoring.melody.history import KEY, KEYS
from surprise_live.scoring.melody.network import (
    LEAST_BELIEF,
    LINK,
    MOST_LOG_WEIGHT,
    PLACES,
    WEIGHTS,
)

ROUNDS = 30  # Each on fresh material.
_STRETCH, _WARM_UP, _BATCH = 64, 10, 24
_RATE, _DECAY = 1.2e-2, 0.1

# Where each place's belief goes: to the new key if that is melody, or else back by one.
_MOVES = torch.eye(PLACES)[
    [target for place in range(PLACES) for target in (0, min(place + 1, KEYS))]
]


class Trace(NamedTuple):
    """What the tracker saw and did at each key."""

    context: np.ndarray
    pairs: np.ndarray
    asked: np.ndarray  # Whether the network decided, and not a rule.
    verdicts: np.ndarray
    beliefs: np.ndarray


def fit(rounds: Iterable[list[Piece]], seed: int) -> ModelFile:
    torch.manual_seed(seed)
    weights = {name: _initial(name) for name in WEIGHTS.names}
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=_DECAY, fused=True)
    # One that calls every key melody: the evidence does not depend on the verdicts.
    eager = np.zeros(1, WEIGHTS)
    eager["story_bias"] = MOST_LOG_WEIGHT, 0
    for finished, pieces in zip(range(ROUNDS), rounds, strict=False):
        optimiser.param_groups[0]["lr"] = _RATE * (1 - finished / ROUNDS)
        traces = [play(piece, eager)[:4] for piece in pieces]
        columns = [*zip(*traces, strict=True), [_true_places(piece) for piece in pieces]]
        *inputs, places = (_stretches(np.concatenate(column)) for column in columns)
        for batch in torch.randperm(len(places)).split(_BATCH)[:-1]:
            context, pairs, asked, verdicts = (column[batch] for column in inputs)
            beliefs = follow(weights, context, pairs, asked, verdicts)
            counted = asked & (torch.arange(_STRETCH) >= _WARM_UP)
            optimiser.zero_grad()
            _loss(beliefs[counted], places[batch][counted]).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1)
            optimiser.step()
    arrays = {name: weight.detach().numpy() for name, weight in weights.items()}
    return ModelFile("melody tracker", arrays)


def follow(weights, context, pairs, asked, verdicts) -> torch.Tensor:
    """The beliefs after each key of a batch of stretches, as `network.weigh` has them."""
    hidden = (context @ weights["context"] + weights["context_bias"]).relu()
    new, trace = (hidden @ weights["summary"] + weights["summary_bias"]).split(LINK, -1)
    traces = functional.pad(trace * asked[..., None], (0, 0, KEYS, 0)).unfold(1, KEYS, 1)
    traces = functional.pad(traces[:, :-1].flip(-1).mT, (0, 0, 0, 1))
    links = (pairs @ weights["pair"] + traces + new[:, :, None]).relu()
    stories = links @ weights["story"].T + weights["story_bias"]
    stories = stories.clamp(-MOST_LOG_WEIGHT, MOST_LOG_WEIGHT).exp()
    ruled = functional.one_hot((verdicts == rules.ACCOMPANIMENT).long(), 2).float()
    stories = torch.where(asked[..., None, None], stories, ruled[:, :, None])

    belief, beliefs = torch.eye(PLACES)[KEYS], []
    for story in stories.unbind(1):
        belief = (belief[..., None] * story).flatten(1) @ _MOVES
        belief = belief / belief.sum(1, keepdim=True) + LEAST_BELIEF
        beliefs.append(belief)
    return torch.stack(beliefs, 1)


def _loss(beliefs: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    """Is this key melody? And, at half the weight, which key was the latest that is?"""
    now = torch.where(places == 0, beliefs[:, 0], beliefs[:, 1:].sum(1))
    latest = beliefs.gather(1, places[:, None])
    return -(now + 1e-5).log().mean() - (latest + 1e-4).log().mean() / 2


def _initial(name: str) -> torch.Tensor:
    shape = WEIGHTS[name].shape
    scale = 0 if name.endswith("bias") else 0.5 / max(shape) ** 0.5
    return (torch.randn(shape) * scale).requires_grad_()


def _true_places(piece: Piece) -> np.ndarray:
    index = np.arange(len(piece.notes))
    latest = np.maximum.accumulate(np.where(piece.notes["melody"], index, -KEYS))
    return np.minimum(index - latest, KEYS)


def _stretches(column: np.ndarray) -> torch.Tensor:
    whole = len(column) // _STRETCH * _STRETCH
    return torch.from_numpy(column[:whole]).unflatten(0, (-1, _STRETCH))


def play(piece: Piece, network: np.ndarray) -> Trace:
    notes = piece.notes
    trace = Trace(
        np.empty((len(notes), CONTEXT), np.float32),
        np.empty((len(notes), PLACES, PAIR), np.float32),
        np.empty(len(notes), bool),
        np.empty(len(notes), int),
        np.empty((len(notes), PLACES)),
    )
    tracker = np.zeros(1, rules.STATE), np.zeros(KEYS, KEY), network
    _play(*piece.timeline(), notes, *tracker, trace)
    return trace


@numba.njit
def _play(times, kinds, values, notes, states, keys, network, trace):
    state = states[0]
    for time, kind, value in zip(times, kinds, values):  # noqa: B905 (numba's zip has no strict)
        if kind == PEDAL:
            state.pedal = value
        elif kind == UP:
            rules.key_up(states, keys, notes[value].pitch, time)
        else:
            pitch, velocity = notes[value].pitch, notes[value].velocity
            trace.verdicts[value] = rules.key_down(states, keys, network, pitch, time, velocity)
            trace.asked[value] = state.texture == rules.TWO_HANDS
            for feature in range(CONTEXT):
                trace.context[value, feature] = state.context[feature]
            for place in range(PLACES):
                trace.beliefs[value, place] = state.beliefs[place]
                for feature in range(PAIR):
                    trace.pairs[value, place, feature] = state.pairs[place, feature]
