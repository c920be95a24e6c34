"""Fits the tracker's network in torch, on evidence gathered by the tracker's own kernels.

The evidence includes the tracker's beliefs about earlier keys. So each round plays fresh material
through the latest weights, and the network learns to recover from its own mistakes.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from benchmarks.studies.melody.material import Material
from benchmarks.studies.melody.pieces import PEDAL, UP, Piece
from surprise_live.jit import kernel
from surprise_live.model.store import ModelFile
from surprise_live.scoring import chords
from surprise_live.scoring.melody import rules, verdicts
from surprise_live.scoring.melody.evidence import EVIDENCE
from surprise_live.scoring.melody.network import (
    ANSWERS,
    EARLIER_KEY,
    FRONT,
    LATER_KEY,
    NO_KEY,
    THIS_KEY,
    WIDTH,
    Network,
    build_network,
)

ROUND_KEYS = 200_000
_STRETCH, _LANES = 32, 48
_RATE, _DECAY, _AVERAGING = 4e-3, 0.05, 0.995


class Trace(NamedTuple):
    """What the tracker saw and believed at each key."""

    evidence: np.ndarray
    chances: np.ndarray
    asked: np.ndarray  # Whether the network was stepped. If not, the two above mean nothing.
    joins: np.ndarray


class Module(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.front = nn.Linear(EVIDENCE, FRONT)
        self.lstm = nn.LSTM(FRONT, WIDTH)
        self.readout = nn.Linear(WIDTH, len(ANSWERS))

    def forward(self, evidence: torch.Tensor, state=None):
        """From evidence of shape (keys, lanes, EVIDENCE) to logits, and the LSTM's state."""
        hidden, state = self.lstm(self.front(evidence).relu(), state)
        return self.readout(hidden), state

    def load(self, model: ModelFile) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in model.arrays.items()})

    def exported(self, **details: object) -> ModelFile:
        arrays = {name: array.half().numpy() for name, array in self.state_dict().items()}
        return ModelFile("melody tracker", arrays, details)


def fit(rounds: int, seed: int, tell: Callable[[float], None]) -> Module:
    """`tell` is given each round's mean loss, in nats."""
    torch.manual_seed(seed)
    module, random, material = Module(), np.random.default_rng(seed), Material()
    # The running average plays the material: raw weights swing, and feed their swings back.
    average = AveragedModel(module, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGING))
    optimiser = torch.optim.AdamW(
        module.parameters(), betas=(0.9, 0.98), weight_decay=_DECAY, fused=True
    )
    for finished in range(rounds):
        optimiser.param_groups[0]["lr"] = _RATE * min(1.5 * (1 - finished / rounds), 1)
        network = build_network(average.module.exported())
        state, losses = (torch.zeros(1, _LANES, WIDTH),) * 2, []
        for evidence, answers, goes_on in _batches(material.mixture(ROUND_KEYS, random), network):
            logits, state = module(evidence, [part.detach() * goes_on[:, None] for part in state])
            loss = nn.functional.cross_entropy(logits.flatten(0, 1), answers.flatten())
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(module.parameters(), 0.5)
            optimiser.step()
            average.update_parameters(module)
            losses.append(loss.item())
        tell(np.mean(losses))
    return average.module


def play(piece: Piece, network: Network) -> Trace:
    count = len(piece.notes)
    trace = Trace(
        np.empty((count, EVIDENCE), np.float32),
        np.empty((count, len(ANSWERS))),
        np.empty(count, bool),
        np.empty(count, bool),
    )
    states = np.zeros(1, verdicts.STATE), np.zeros(1, chords.CHORD)
    _play(*piece.timeline(), piece.notes, *states, network, trace)
    return trace


def true_answers(is_melody: np.ndarray, joins: np.ndarray) -> np.ndarray:
    """For each key, which key of its chord is the melody. Of several, the last counts."""
    index, chord = np.arange(len(joins)), np.cumsum(~joins) - 1
    melody = np.maximum.reduceat(np.where(is_melody, index, -1), index[~joins])[chord]
    cases = [melody < 0, melody < index, melody > index]
    return np.select(cases, [NO_KEY, EARLIER_KEY, LATER_KEY], THIS_KEY)


def _batches(pieces: list[Piece], network: Network) -> Iterator[tuple[torch.Tensor, ...]]:
    """The pieces, end to end in lanes. With each stretch comes whether it carries on the last."""
    evidence, answers, goes_on = [], [], []
    for piece in pieces:
        trace = play(piece, network)
        asked = np.flatnonzero(trace.asked)
        stretches = asked[: len(asked) // _STRETCH * _STRETCH].reshape(-1, _STRETCH)
        evidence.append(trace.evidence[stretches])
        answers.append(true_answers(piece.notes["melody"], trace.joins)[stretches])
        goes_on.append(np.arange(len(stretches)) > 0)
    evidence, answers, goes_on = (
        torch.from_numpy(np.concatenate(column)) for column in (evidence, answers, goes_on)
    )
    for batch in torch.arange(len(answers) // _LANES * _LANES).reshape(_LANES, -1).T:
        yield evidence[batch].transpose(0, 1).contiguous(), answers[batch].T, goes_on[batch]


@kernel
def _play(times, kinds, values, notes, states, chord, network, trace):
    state = states[0]
    for time, kind, value in zip(times, kinds, values):  # noqa: B905 (numba's zip has no strict)
        if kind == PEDAL:
            verdicts.pedal(states, value > 0, time)
        elif kind == UP:
            chords.lift(chord, notes[value].pitch)
            verdicts.key_up(states, notes[value].pitch, time)
        else:
            pitch, velocity = notes[value].pitch, notes[value].velocity
            joins = chords.strike(chord, pitch, time)
            verdicts.key_down(states, network, pitch, time, velocity, joins)
            trace.asked[value] = state.texture.kind != rules.ONE_LINE
            trace.joins[value] = state.history.chord_size > 1
            for feature in range(EVIDENCE):
                trace.evidence[value, feature] = state.activity.evidence[feature]
            for answer in range(trace.chances.shape[1]):
                trace.chances[value, answer] = state.activity.chances[answer]
