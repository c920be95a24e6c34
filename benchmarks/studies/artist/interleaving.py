"""Dowling's task: is a familiar tune recognised with distractors between its notes?"""

import copy

import numpy as np
from matplotlib.figure import Figure

from benchmarks.studies.artist.hearing import (
    Reading,
    activations,
    learn,
    respond,
    to_bars,
)
from benchmarks.studies.report import new_figure
from surprise_plugins.listeners.familiarity.network import Network, Pattern

TRIALS = 100
# In the paper's order, from sure recognition to none. It has the third and fourth about level.
CONDITIONS = (
    "Tune alone",
    "Distractors, one hypothesis",
    "Distractors, four hypotheses",
    "Distractors, no hypothesis",
    "No tune, one hypothesis",
)
# Two bars each, a pitch to the beat; 0 holds the note before.
_TWINKLE = (60, 60, 67, 67, 69, 69, 67, 0)
_RIVALS = (
    (60, 62, 64, 60, 60, 62, 64, 60),  # Frère Jacques
    (64, 62, 60, 62, 64, 64, 64, 0),  # Mary Had a Little Lamb
    (64, 64, 65, 67, 67, 65, 64, 62),  # Ode to Joy
)


def summed_ranks(acculturated: Network, priming: float, seed: int) -> dict[str, np.ndarray]:
    """For each condition and trial, the ranks of the tune's two categories, added: 3 at best."""
    network, rng = copy.deepcopy(acculturated), np.random.default_rng(seed)
    tunes = [learn(network, _hear(tune), vigilance=1, rate=1) for tune in (_TWINKLE, *_RIVALS)]
    labels, every_label = tunes[0], np.ravel(tunes).tolist()

    def rank(matches: np.ndarray) -> int:
        return sum(1 + np.sum(matches > matches[label]) for label in labels)

    trials = []
    for _ in range(TRIALS):
        distractors, others = rng.integers(58, 72, (2, len(_TWINKLE)))  # Around the tune's range.
        hidden = _hear(np.ravel([_TWINKLE, distractors], "F"))
        absent = _hear(np.ravel([others, distractors], "F"))
        responses = (
            respond(network, _hear(_TWINKLE)),
            respond(network, hidden, labels, priming),
            respond(network, hidden, every_label, priming),
            respond(network, hidden),
            respond(network, absent, labels, priming),
        )
        trials.append(list(map(rank, responses)))
    return dict(zip(CONDITIONS, np.transpose(trials), strict=True))


def draw(ranks: dict[float, dict[str, float]]) -> Figure:
    """A panel of the five conditions for each strength of priming."""
    figure, [panels] = new_figure(1, len(ranks), (3, 2.8), sharex=True, sharey=True)
    for axes, (priming, means) in zip(panels, ranks.items(), strict=True):
        axes.barh(list(means), list(means.values()))
        axes.set(title=f"Priming {priming:g}", xlabel="Summed rank", xscale="log", xlim=(1, 500))
    panels[0].invert_yaxis()
    return figure


def _hear(pitches: tuple[int, ...] | np.ndarray) -> list[Pattern]:
    """Pitches spread evenly over two bars."""
    times, pitches = 2 * np.arange(len(pitches)) / len(pitches), np.array(pitches)
    struck = pitches > 0
    return list(activations(to_bars(times[struck], pitches[struck], 1), Reading().carry))
