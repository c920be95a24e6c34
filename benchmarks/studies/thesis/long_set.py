"""Does a model hold up on stage: with no reset, in another key, at another tempo?"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.studies import report
from benchmarks.studies.thesis.material import Floats
from benchmarks.studies.thesis.models import Ours
from benchmarks.studies.thesis.statistics import bootstrap, pooled_mean
from surprise_live import Scores

PAUSE_SECONDS = 1.0
JITTER_SECONDS = 0.02
_ROUNDS = 3
_SHORTEST_GAP = 0.01


def as_notes(song: Scores) -> Floats:
    """Rows of pitch, time, duration and velocity."""
    return np.column_stack([song[name] for name in ("pitch", "time", "duration", "velocity")])


def back_to_back(songs: Iterable[Floats], pause: float) -> Floats:
    placed, start = [], 0.0
    for song in songs:
        placed.append(song + np.array([0, start - song[0, 1], 0, 0]))
        start = placed[-1][-1, 1:3].sum() + pause
    return np.concatenate(placed)


def transpose(song: Floats, semitones: int) -> Floats:
    return song + np.array([semitones, 0, 0, 0])


def perform(song: Floats, speed: float, rng: np.random.Generator) -> Floats:
    """At another speed, with each onset off by a normal error. The notes keep their order."""
    played = song / np.array([1, speed, speed, 1])
    gaps = np.diff(played[:, 1] + rng.normal(0, JITTER_SECONDS, len(song)))
    played[1:, 1] = played[0, 1] + gaps.clip(_SHORTEST_GAP).cumsum()
    return played


def run(model: Ours, out: Path) -> str:
    return report.section(
        f"A long set: {model.name}", *_without_reset(model, out), *_played_otherwise(model)
    )


def _change(before: list[Floats], after: list[Floats]) -> dict[str, float | str]:
    """Mean bits, and their change with an interval over songs."""
    differences = np.array([new.sum() - old.sum() for old, new in zip(before, after, strict=True)])
    change = bootstrap(pooled_mean, differences, np.array([len(bits) for bits in before]))
    return {"Bits": np.concatenate(after).mean(), "Change": f"{change:+}"}


def _without_reset(model: Ours, out: Path) -> list[str]:
    def in_one_take(order: list[int], pause: float) -> list[Floats]:
        bits = model.play(back_to_back((songs[number] for number in order), pause))["surprisal"]
        return np.split(bits, np.cumsum([len(songs[number]) for number in order[:-1]]))

    songs = [as_notes(song) for song in model.songs]
    alone, count = [song["surprisal"] for song in model.songs], len(songs)
    take = in_one_take(list(range(count)) * _ROUNDS, PAUSE_SECONDS)
    rounds = [take[start : start + count] for start in range(0, len(take), count)]
    shuffled = np.random.default_rng(0).permutation(count).tolist()
    rows = [{"Played": "Reset before each song", "Bits": model.folk.mean()}]
    rows += [
        {"Played": f"Back to back, round {number}", **_change(alone, bits)}
        for number, bits in enumerate(rounds, 1)
    ]
    mixed = _change([alone[number] for number in shuffled], in_one_take(shuffled, 0))
    rows.append({"Played": "Back to back, shuffled, with no pause", **mixed})

    drift = _change(rounds[0], rounds[-1])["Change"]
    excess = np.concatenate(take) - np.tile(model.folk, _ROUNDS)
    blocks = np.array_split(excess, 16 * _ROUNDS)
    figure, ((axes,),) = report.new_figure(1, 1, (8, 2.8))
    axes.plot(np.cumsum([len(block) for block in blocks]), [block.mean() for block in blocks], ".-")
    axes.axhline(0, color="0.6", lw=1)
    axes.set(xlabel="Notes since the last reset", ylabel="Bits above a reset per song")
    return [
        f"The folk songs are played {_ROUNDS} times over, {len(excess):,} notes with no reset and "
        f"{PAUSE_SECONDS:g} s between songs. Each round is the same music, so a difference between "
        "rounds is drift. Brackets are 95% intervals over songs.",
        report.table(rows),
        f"The drift from the first round to the last is {drift}.",
        report.image(figure, out / "drift.png", "The cost of never resetting"),
    ]


def _played_otherwise(model: Ours) -> list[str]:
    rng = np.random.default_rng(0)
    ways: dict[str, Callable[[Floats], Floats]] = {
        f"Transposed by {semitones:+}": partial(transpose, semitones=semitones)
        for semitones in (-12, -5, 1, 12)
    } | {
        f"At {speed:.0%} speed, with jitter": partial(perform, speed=speed, rng=rng)
        for speed in (0.7, 1.0, 1.3)
    }
    written = [song["surprisal"][1:] for song in model.songs]
    rows = [{"Played": "As written", "Bits": np.concatenate(written).mean()}]
    for title, way in ways.items():
        bits = [model.play(way(as_notes(song)))["surprisal"][1:] for song in model.songs]
        rows.append({"Played": title, **_change(written, bits)})
    return [
        "The same songs in other keys and at other speeds, first notes aside. Jitter moves each "
        f"onset by a normal error of {JITTER_SECONDS * 1000:g} ms.",
        report.table(rows),
    ]
