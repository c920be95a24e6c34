"""The probe-tone experiment, and the distances between keys that follow from it."""

import copy

import numpy as np
from matplotlib.figure import Figure

from benchmarks.studies.artist.hearing import activations, respond, to_bars
from benchmarks.studies.probe_tones import MODES, key_profiles, listeners_profiles
from benchmarks.studies.report import new_figure
from surprise_live.events import PITCH_CLASS_NAMES
from surprise_plugins.listeners.familiarity.network import INPUTS, LOWEST_PITCH, Network

PAPER = {
    "major": -0.95,
    "minor": -0.91,
    "major-major": 0.988,
    "minor-minor": 0.974,
    "major-minor": 0.972,
}
_SCALES = ((0, 2, 4, 5, 7, 9, 11, 12), (0, 2, 3, 5, 7, 8, 11, 12))
_SHEPARD = np.exp(-(((np.arange(INPUTS) - INPUTS / 2) / 15) ** 2) / 2)  # Loudness by pitch.
_FIFTHS = 7 * np.arange(12) % 12
# For each kind of distance: the key that it is from, and the keys that it is to.
_DISTANCES = {
    "major-major": (0, _FIFTHS),
    "minor-minor": (12, 12 + _FIFTHS),
    "major-minor": (0, 12 + (_FIFTHS + 9) % 12),
}


def profiles(network: Network, carry: float, probe_time: float = 1) -> np.ndarray:
    """Total activation after each probe, by mode and degree: a mean of 3 contexts and 12 keys.

    `probe_time` is in bars: the context fills the first seven eighths of bar 0.
    """
    totals = np.zeros((2, 12))
    for mode, probe, tonic in np.ndindex(2, 12, 12):
        for context in _contexts(mode):
            bars = _shepard_bars([*context, (probe_time, probe)], tonic)
            totals[mode, probe] += respond(network, activations(bars, carry)).sum()
    return totals / 36


def context_counts() -> np.ndarray:
    """A control with no network at all: each degree's share of the contexts."""
    heard = [
        [degree % 12 for _, degree in context] for mode in (0, 1) for context in _contexts(mode)
    ]
    shares = [np.bincount(degrees, minlength=12) / len(degrees) for degrees in heard]
    return np.reshape(shares, (2, 3, 12)).mean(axis=1)


def scrambled(network: Network) -> Network:
    """A control that knows no music: each prototype's weights, dealt out to random pitches."""
    control = copy.deepcopy(network)
    control.prototypes = np.random.default_rng(0).permuted(network.prototypes, axis=1)
    return control


def correlations(model: np.ndarray) -> dict[str, float]:
    """With the listeners' two profiles, and their three kinds of distance."""
    human = listeners_profiles()
    ours, theirs = (
        dict(zip(MODES, profile, strict=True)) | _distances(profile) for profile in (model, human)
    )
    return {name: np.corrcoef(ours[name], theirs[name])[0, 1] for name in ours}


def draw(model: np.ndarray) -> Figure:
    figure, [[*by_mode, by_key]] = new_figure(1, 3, (4.3, 3.2))
    for label, profile, style in (
        ("Listeners", listeners_profiles(), "ko-"),
        ("ARTIST, inverted", -model, "o-"),
    ):
        for axes, mode, values in zip(by_mode, MODES, profile, strict=True):
            axes.plot(
                PITCH_CLASS_NAMES, (values - values.mean()) / values.std(), style, label=label
            )
            axes.set(title=f"C {mode}", xlabel="Probe tone", ylabel="Standard score")
        names = [PITCH_CLASS_NAMES[key % 12].lower() for key in _DISTANCES["major-minor"][1]]
        by_key.plot(names, _distances(profile)["major-minor"], style)
    by_key.set(title="C major to the minor keys", xlabel="Key", ylabel="Correlation of profiles")
    by_mode[0].legend(frameon=False, fontsize="small")
    return figure


def _contexts(mode: int) -> list[list[tuple[float, int]]]:
    """The tonic chord and the scale up and down, each a bar of (time, degree)."""
    scale = _SCALES[mode]
    runs = [
        [(index / 8, degree) for index, degree in enumerate(run)] for run in (scale, scale[::-1])
    ]
    return [[(0, degree) for degree in scale[:5:2]], *runs]


def _shepard_bars(notes: list[tuple[float, int]], tonic: int) -> np.ndarray:
    times, degrees = np.transpose(notes)
    places = ((degrees[:, None] + tonic) % 12 + np.arange(0, INPUTS, 12)).astype(int).ravel()
    return to_bars(times.repeat(INPUTS // 12), places + LOWEST_PITCH, _SHEPARD[places])


def _distances(profile: np.ndarray) -> dict[str, np.ndarray]:
    between = np.corrcoef(key_profiles(profile))
    return {name: between[key, others] for name, (key, others) in _DISTANCES.items()}
