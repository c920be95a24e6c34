"""The paper's experiment: which does the network learn first, the scale or harmony?"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from benchmarks.studies.lents.network import POSITIONS, Lents, encode
from benchmarks.studies.lents.sequences import (
    COUNT,
    IRREGULAR,
    OUT_OF_SCALE,
    REGULAR,
    SHUFFLED,
    sequences,
)
from benchmarks.studies.lents.songs import ESSEN, Song, load_songs, transpose_key
from benchmarks.studies.report import image, new_figure, section, table

MAJOR_SONGS, MINOR_SONGS = 315, 41
TESTS = 40  # Evenly spaced through training.
_TRAINING, _MINOR, _HELD_OUT = "training songs", "minor training songs", "held-out songs"
_CONDITIONS = (REGULAR, IRREGULAR, OUT_OF_SCALE, SHUFFLED)
_PAPER = {_TRAINING: 0.87, REGULAR: 0.8, IRREGULAR: 0.4, OUT_OF_SCALE: 0.0}
_GAPS = {
    "Scale: irregular over out of scale": (IRREGULAR, OUT_OF_SCALE),
    "Harmony: regular over irregular": (REGULAR, IRREGULAR),
    "Order alone: regular over shuffled": (REGULAR, SHUFFLED),
}


class Results(NamedTuple):
    """By material, arrays of shape (seeds, TESTS, melodies, 12 transpositions)."""

    epochs: np.ndarray
    right: dict[str, np.ndarray]
    activation: dict[str, np.ndarray]  # Of the right key's unit.


def run(out: Path, seeds: int, epochs: int) -> str:
    results = learn(seeds, epochs)
    right = _by_seed(results.right)
    level = np.abs(right[_TRAINING].mean(axis=0) - _PAPER[_TRAINING]).argmin()
    accuracies = (
        {
            "Right key": name,
            "Paper": _PAPER.get(name, ""),
            f"Epoch {results.epochs[level]}": shares[:, level].mean(),
            f"Epoch {results.epochs[-1]}": shares[:, -1].mean(),
            "SD over seeds": shares[:, -1].std(ddof=1),
        }
        for name, shares in right.items()
    )
    return section(
        "The paper's network",
        f"Means of {seeds} seeds, where training accuracy is nearest the paper's, and at the end.",
        table(accuracies),
        table(
            _gaps(results, "right key", results.right)
            + _gaps(results, "activation", results.activation)
        ),
        "With five sequences a condition, in C major only, as in the paper. Share of 500 draws:",
        table([_small_test_sets(results)]),
        image(_draw(results), out / "acquisition.png", "Learning curves"),
    )


def learn(seeds: int, epochs: int) -> Results:
    split = load_songs()
    songs = _short_essen(split.training)
    songs = [songs[index] for index in np.random.default_rng(0).permutation(len(songs))]
    major = [song for song in songs if song.is_major][:MAJOR_SONGS]
    minor = [song for song in songs if not song.is_major][:MINOR_SONGS]
    materials = {
        _TRAINING: _encode_songs(major + minor),
        _MINOR: _encode_songs(minor),
        _HELD_OUT: _encode_songs(_short_essen(split.test)),
    }
    for name, melodies in sequences().items():
        materials[name] = encode(melodies), np.tile(np.arange(12), len(melodies))

    right, activation = (
        {
            name: np.zeros((seeds, TESTS, len(keys) // 12, 12), "f")
            for name, (_, keys) in materials.items()
        }
        for _ in range(2)
    )
    for seed in range(seeds):
        network = Lents(seed)
        for test in range(TESTS):
            for _ in range(epochs // TESTS):
                network.train_epoch(*materials[_TRAINING])
            for name, (inputs, keys) in materials.items():
                outputs = network.outputs(inputs)
                right[name][seed, test].flat = outputs.argmax(axis=1) == keys
                activation[name][seed, test].flat = outputs[np.arange(len(keys)), keys]
    return Results(epochs // TESTS * np.arange(1, TESTS + 1), right, activation)


def _short_essen(songs: list[Song]) -> list[Song]:
    return [song for song in songs if song.collection == ESSEN and len(song.pitches) <= POSITIONS]


def _encode_songs(songs: list[Song]) -> tuple:
    keys = [transpose_key(song.key, shift) for song in songs for shift in range(12)]
    return encode([song.pitches for song in songs]), np.array(keys)


def _by_seed(measure: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: values.mean(axis=(2, 3), dtype=float) for name, values in measure.items()}


def _gaps(results: Results, name: str, measure: dict[str, np.ndarray]) -> list[dict]:
    means, epochs, rows = _by_seed(measure), [*results.epochs, "never"], []
    for sensitivity, (higher, lower) in _GAPS.items():
        gap = means[higher] - means[lower]
        mean = gap.mean(axis=0)
        rows.append(
            {
                "Sensitivity": sensitivity,
                "By": name,
                "Final gap": mean[-1],
                "p < 0.05 from epoch": epochs[_onset(gap)],
                "Half open at epoch": epochs[np.argmax(mean >= mean[-1] / 2)],
            }
        )
    return rows


def _onset(gap: np.ndarray) -> int:
    """The test from which the gap stays above zero, by a t-test over seeds. TESTS means never."""
    critical = stats.t.ppf(0.95, len(gap) - 1)
    significant = gap.mean(axis=0) > critical * gap.std(axis=0, ddof=1) / np.sqrt(len(gap))
    return TESTS - np.logical_and.accumulate(significant[::-1]).sum()


def _small_test_sets(results: Results) -> dict[str, float]:
    rng, onsets = np.random.default_rng(0), []
    for _ in range(500):
        regular, irregular, out_of_scale = (
            results.right[name][..., rng.choice(COUNT, 5, replace=False), 0].mean(axis=2)
            for name in (REGULAR, IRREGULAR, OUT_OF_SCALE)
        )
        onsets.append((_onset(irregular - out_of_scale), _onset(regular - irregular)))
    scale, harmony = np.transpose(onsets)
    return {
        "Scale first": np.mean(scale < harmony),
        "Harmony first": np.mean(harmony < scale),
        "Neither": np.mean(scale == harmony),
    }


def _draw(results: Results) -> Figure:
    figure, [panels] = new_figure(1, 3, (4, 3.2))
    plans = [
        ("Songs", "Share in the right key", results.right, (_TRAINING, _MINOR, _HELD_OUT)),
        ("Test sequences", "Share in the right key", results.right, _CONDITIONS),
        ("Test sequences", "Activation of the right key", results.activation, _CONDITIONS),
    ]
    for axes, (title, label, measure, names) in zip(panels, plans, strict=True):
        means = _by_seed(measure)
        for name in names:
            mean, spread = means[name].mean(axis=0), means[name].std(axis=0)
            axes.plot(results.epochs, mean, "-" if name in _PAPER else "--", label=name)
            axes.fill_between(results.epochs, mean - spread, mean + spread, alpha=0.15)
        axes.set(title=title, xlabel="Epoch", ylabel=label)
        axes.legend(frameon=False, fontsize="small")
    return figure
