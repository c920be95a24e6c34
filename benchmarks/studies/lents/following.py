"""The live key finder beside Krumhansl-Schmuckler, on music that it was not trained on."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.paths import DATA
from benchmarks.studies.lents.songs import ESSEN, HYMNS, Song, load_songs, read_songs, transpose_key
from benchmarks.studies.probe_tones import key_profiles, listeners_profiles
from benchmarks.studies.report import image, new_figure, section, table
from surprise_plugins.listeners.key import KeyFinder
from surprise_plugins.listeners.key.listener import Options

EARLY = 16
Method = Callable[[Song], np.ndarray]


def key_finder(song: Song) -> np.ndarray:
    """The key after each note, as the listener gives it."""
    finder, keys = KeyFinder(smoothing=Options().smoothing), []
    for pitch, time in zip(song.pitches.tolist(), song.times.tolist(), strict=True):
        finder.observe(pitch, time)
        keys.append(finder.key)
    return np.array(keys)


def krumhansl_schmuckler(song: Song) -> np.ndarray:
    """The profile that correlates best with each pitch class's total length so far.

    It is told each note's length at key-down, which nothing live can be.
    """
    totals = np.cumsum(np.eye(12)[song.pitches % 12] * song.lengths[:, None], axis=0)
    return (totals @ _standard_profiles().T).argmax(axis=1)


METHODS: dict[str, Method] = {"Ours": key_finder, "Krumhansl-Schmuckler": krumhansl_schmuckler}


def run(out: Path) -> str:
    test = load_songs().test
    essen = [song for song in test if song.collection == ESSEN]
    groups = {
        "Essen": essen,
        "Essen, minor only": [song for song in essen if not song.is_major],
        "Hymns": [song for song in test if song.collection in HYMNS],
        "Dance tunes, jazz": [song for song in test if song.collection not in (ESSEN, *HYMNS)],
        "Bach preludes, all notes": list(read_songs(DATA / "study" / "wtc1-preludes.zip")),
    }
    rows = [
        {"Music": group, "Pieces": len(songs), "Method": name} | accuracy(songs, method)
        for group, songs in groups.items()
        for name, method in METHODS.items()
    ]
    figure, [[opening, changing]] = new_figure(1, 2, (5, 3.2), sharey=True)
    changes = []
    for name, method in METHODS.items():
        opening.plot(range(1, 33), _by_note([_right(song, method) for song in essen]), label=name)
        after = _by_note(after_a_change(essen, method))
        changing.plot(range(1, 33), after, label=name)
        changes.append({"Method": name} | {f"{n} notes on": after[n - 1] for n in (4, 8, 16, 32)})
    opening.set(xlabel="Notes from the start", ylabel="Share in the right key", ylim=(0, 1))
    changing.set(xlabel="Notes from a change of key")
    opening.legend(frameon=False)
    return section(
        "The live key finder",
        table(rows),
        "After one held-out Essen song runs straight into another, on another tonic:",
        table(changes),
        image(figure, out / "following.png", "Accuracy by note"),
    )


def accuracy(songs: list[Song], method: Method) -> dict[str, float]:
    right = [_right(song, method) for song in songs]
    return {
        f"After {EARLY} notes": _by_note(right)[EARLY - 1],
        "At the end": np.mean([marks[-1] for marks in right]),
    }


def after_a_change(songs: list[Song], method: Method) -> list[np.ndarray]:
    """Whether each note of a song gets its key, when it follows a song 1 to 11 semitones away."""
    rng, right = np.random.default_rng(0), []
    for second, index in zip(songs, rng.permutation(len(songs)), strict=True):
        first = songs[index]
        shift = (first.key - second.key + rng.integers(1, 12) + 6) % 12 - 6
        pitches = np.concatenate([first.pitches, second.pitches + shift])
        times = np.concatenate([first.times, second.times - second.times[0] + first.times[-1] + 1])
        lengths = np.concatenate([first.lengths, second.lengths])
        keys = method(replace(first, pitches=pitches, times=times, lengths=lengths))[
            len(first.pitches) :
        ]
        right.append(keys == transpose_key(second.key, shift))
    return right


def _right(song: Song, method: Method) -> np.ndarray:
    return method(song) == song.key


def _by_note(right: list[np.ndarray]) -> np.ndarray:
    """The share right after each of 32 notes. A shorter piece keeps its last answer."""
    return np.mean([marks.take(range(32), mode="clip") for marks in right], axis=0)


@cache
def _standard_profiles() -> np.ndarray:
    profiles = key_profiles(listeners_profiles())
    return (profiles - profiles.mean(axis=1, keepdims=True)) / profiles.std(axis=1, keepdims=True)
