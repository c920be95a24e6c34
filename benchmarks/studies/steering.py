"""Does `generate` hit its target, and is the result still a melody?

Every figure is taken from the written MIDI file, scored afresh as `analyze` scores it.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from time import perf_counter, sleep

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.paths import DATA, results
from surprise_live.analysis.rows import score_events
from surprise_live.ensemble import Ensemble
from surprise_live.generation import Cue, Manner
from surprise_live.generation.composing import Prompt
from surprise_live.generation.curve import Curve
from surprise_live.generation.scales import MODES
from surprise_live.messages import Note
from surprise_live.midi.reader import MidiFile
from surprise_live.model.loading import load_predictor
from surprise_live.plugins import Predictor
from surprise_live.scoring import Scoring
from surprise_live.sources.library import find_files
from surprise_plugins.generators.steered import Steered

NOTES = 200
PROMPT_NOTES = 16
WINDOW = 8  # Notes, for the smoothed curve.
ARCH = "1.5,5,1.5"
TARGETS = ["1.5", "2", "3", "4", "5", ARCH]
REAL = ["folk-oneills", "classical-lieder", "pop-pop909", "jazz-weimar"]
REAL_MELODIES = 50


def score(data: bytes, predictor: Predictor) -> list[Note]:
    events = MidiFile(data).events()
    return [row.note for row in score_events(events, Ensemble(Scoring(), predictor))]


def describe(notes: list[Note]) -> dict[str, float]:
    pitches = np.array([note.pitch for note in notes])
    intervals = np.abs(np.diff(pitches))
    figures = np.lib.stride_tricks.sliding_window_view(pitches, 4)
    scales = [(tonic + np.array(MODES["major"])) % 12 for tonic in range(12)]
    return {
        "bits": np.mean([note.surprisal for note in notes]),
        "distinct 4-grams": len(np.unique(figures, axis=0)) / len(figures),
        "mean interval": intervals.mean(),
        "repeats": np.mean(intervals == 0),
        "steps": np.mean((intervals == 1) | (intervals == 2)),
        "over a fifth": np.mean(intervals > 7),
        "in one scale": max(np.isin(pitches % 12, scale).mean() for scale in scales),
        "range": np.ptp(pitches),
    }


def accuracy(notes: list[Note], curve: Curve) -> dict[str, float]:
    bits = np.array([note.surprisal for note in notes])
    wanted = np.array([curve.at(index, 0, notes=NOTES) for index in range(NOTES)])
    figures = {"miss": abs(bits.mean() - wanted.mean())}
    if len(curve.bits) > 1:
        figures["r by note"] = np.corrcoef(bits, wanted)[0, 1]
        figures["r smoothed"] = np.corrcoef(smooth(bits), smooth(wanted))[0, 1]
    return figures


def smooth(values: np.ndarray) -> np.ndarray:
    return np.convolve(values, np.full(WINDOW, 1 / WINDOW), "valid")


def prompts(count: int, predictor: Predictor) -> Iterator[Prompt]:
    """Nothing, and the opening of a folk song that the model has not seen, by turns."""
    songs = find_files([DATA / "test" / "folk.zip"])
    for run in range(count):
        events = list(MidiFile(songs[run * len(songs) // count].read()).events())
        yield Prompt(events[: 2 * PROMPT_NOTES + 1] if run % 2 else (), predictor)


def compose(prompt: Prompt, curve: Curve, manner: Manner, predictor: Predictor) -> list[Note]:
    target = partial(curve.at, notes=NOTES)
    cue = Cue(prompt.engine, prompt.melody, prompt.end, target=target, notes=NOTES)
    notes = score(prompt.followed_by(Steered(manner).propose(cue)), predictor)
    assert len(notes) == len(prompt.melody) + NOTES
    return notes[-NOTES:]


def real_melodies(corpus: str, predictor: Predictor) -> Iterator[list[Note]]:
    sources = find_files([DATA / "train" / f"{corpus}.zip"])
    for place in np.random.default_rng(0).permutation(len(sources)):
        data = sources[place].read()
        if sum(1 for _ in MidiFile(data).events()) > 2 * NOTES:
            notes = score(data, predictor)
            if len(notes) >= NOTES:
                yield notes[:NOTES]


def draw_rolls(pieces: dict[str, list[Note]], path: Path) -> None:
    figure = Figure(figsize=(12, 1.5 * len(pieces)), layout="constrained")
    for axes, (title, notes) in zip(figure.subplots(len(pieces)), pieces.items(), strict=True):
        times = np.array([note.time for note in notes]) - notes[0].time
        lengths = 0.9 * np.diff(times, append=times[-1] + 0.5)
        bars = axes.barh([note.pitch for note in notes], lengths, height=1, left=times)
        shades = axes.scatter([], [], c=[], cmap="plasma", vmin=0, vmax=7)
        for bar, note in zip(bars, notes, strict=True):
            bar.set_color(shades.to_rgba(note.surprisal))
        axes.set_ylabel(title)
    axes.set_xlabel("seconds")
    figure.colorbar(shades, ax=figure.axes, label="surprisal (bits)", aspect=50, pad=0.01)
    figure.savefig(path, dpi=80)


def time_answers(predictor: Predictor) -> str:
    """From a cue to its first note, with no lookahead, as a live partner asks for it."""
    lines, openings = [], list(prompts(40, predictor))[1::2]
    for style in (None, "jazz"):
        generator, waits = Steered(Manner(style=style, lookahead=0)), []
        for prompt in openings:
            cue = Cue(prompt.engine, prompt.melody, prompt.end + 1, True, lambda index, seconds: 3)
            sleep(0.05)
            start = perf_counter()
            next(generator.propose(cue))
            waits.append(1000 * (perf_counter() - start))
        lines.append(f"style {style}: median {np.median(waits):.1f} ms, worst {max(waits):.1f} ms")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10, help="pieces for each target")
    parser.add_argument("--model", default="lstm")
    parser.add_argument("--lookahead", type=int, default=Manner().lookahead)
    parser.add_argument("--timing", action="store_true", help="only time the first note")
    arguments = parser.parse_args()
    predictor, folder = load_predictor(arguments.model), results("steering")
    if arguments.timing:
        print(time_answers(predictor))
        return

    rows, examples = [], {}
    for target in TARGETS:
        curve = Curve.parse(target)
        for seed, prompt in enumerate(prompts(arguments.runs, predictor)):
            manner = Manner(seed=seed, lookahead=arguments.lookahead)
            notes = compose(prompt, curve, manner, predictor)
            rows.append(
                {"melodies": f"target {target}", **describe(notes), **accuracy(notes, curve)}
            )
            examples.setdefault(f"target {target}", notes)
    for corpus in REAL:
        for notes in islice(real_melodies(corpus, predictor), REAL_MELODIES):
            rows.append({"melodies": corpus, **describe(notes)})
            examples.setdefault("real folk", notes)

    table = pd.DataFrame(rows)
    table.to_csv(folder / "pieces.csv", index=False)
    draw_rolls(examples, folder / "rolls.png")
    groups = table.groupby("melodies", sort=False)
    worst = {"miss": "max", "r by note": "min", "r smoothed": "min", "distinct 4-grams": "min"}
    means = groups.mean().assign(n=groups.size())
    report = "\n\n".join(
        f"{title}\n{frame.to_string(float_format='%.3f', na_rep='')}"
        for title, frame in [("Mean", means), ("Worst piece", groups.agg(worst))]
    )
    (folder / "report.txt").write_text(f"Model {predictor.digest[:12]}\n\n{report}\n")
    print(report)


if __name__ == "__main__":
    main()
