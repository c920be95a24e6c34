"""Sets the marks of the ready-made signals from training music, and checks them on performances.

python -m benchmarks.studies.calibration [--write] [--model NAME|FILE]
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from msgspec import to_builtins

from benchmarks.paths import DATA, ROOT, results
from surprise_live.ensemble import Ensemble
from surprise_live.live.settings import resolve
from surprise_live.messages import Key, Message, Note
from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.plugins import Predictor
from surprise_live.scoring import Scoring
from surprise_live.signals.bank import SignalBank
from surprise_live.signals.ready_made import Marks, ready_made
from surprise_live.sources.library import MusicFile, find_files
from surprise_live.take import open_take

PERFORMED = "jazz-weimar"  # The only training set with performed timing gets half the weight.
PERFORMED_FILES, FILES_OF_EACH_OTHER_SET = 140, 16
TRAINING_EVENTS, CHECKED_EVENTS = 400, 6000  # From the start of each file.

# Uneven, to leave room at the top: two-handed playing is less predictable than these single lines.
GRADED = (2, 30, 68, 95, 99.95)
RARE = (75, 99.5)
# Each set of marks, with the step whose percentiles they are.
MARKS = {
    "surprisal": ("surprisal", GRADED),
    "entropy": ("next_entropy", GRADED),
    "curve": ("_curve", GRADED),
    "shock": ("_shock", RARE),
    "relief": ("_relief", RARE),
    "strain": ("_strain", GRADED),
    "complexity": ("_complexity", GRADED),
}
REPORTED = (5, 25, 50, 75, 95, 99)

Piece = list[Message]


def training_sources() -> Iterator[MusicFile]:
    chance = random.Random(0)
    for corpus in sorted((DATA / "train").glob("*.zip")):
        count = PERFORMED_FILES if corpus.stem == PERFORMED else FILES_OF_EACH_OTHER_SET
        yield from chance.sample(find_files([corpus]), count)


def play(sources: Iterable[MusicFile], predictor: Predictor, events: int) -> list[Piece]:
    pieces = []
    for source in sources:
        ensemble = Ensemble(Scoring(), predictor)
        opening = islice(open_take(source).events(), events)
        pieces.append([message for event in opening for message in ensemble.handle(event)])
    return pieces


def at_notes(pieces: list[Piece], marks: Marks) -> dict[str, np.ndarray]:
    """Every value just after each melody note, less replaced notes and those held back at first."""
    columns = defaultdict(list)
    settings = resolve({"signal": to_builtins(ready_made(marks))})
    for piece in pieces:
        bank, rows, note = SignalBank(settings), [], None
        bank.follow(bank.plan.nodes)
        for message in piece:
            bank.hear(message)
            if isinstance(message, Note):
                note = message
            elif isinstance(message, Key) and note:
                rows[len(rows) - note.replaces :] = [bank.graphs[None].values(note.time)]
                note = None
        for row in rows:
            if row["_trust"] == 1:
                for name, value in row.items():
                    columns[name].append(value)
    return {name: np.array(values) for name, values in columns.items()}


def calibrate(pieces: list[Piece]) -> Marks:
    marks: Marks = {name: range(len(percentiles)) for name, (_, percentiles) in MARKS.items()}
    for _ in range(2):  # Strain is made from signals that the first pass calibrates.
        values = at_notes(pieces, marks)
        marks = {
            name: np.percentile(values[step], percentiles).round(2).tolist()
            for name, (step, percentiles) in MARKS.items()
        }
        marks["curve"] = [0, *marks["curve"][1:]]  # So that the softest note still shows.
    return marks


def table(title: str, pieces: list[Piece], marks: Marks) -> str:
    values = at_notes(pieces, marks)
    lines = [
        f"{title}: {len(pieces)} files, {len(values['level']):,} notes\n",
        "| Signal | " + " | ".join(f"{percentile}%" for percentile in REPORTED) + " |",
        "| --- |" + " --: |" * len(REPORTED),
    ]
    for name in SignalBank(resolve({})).names:
        cells = " | ".join(f"{x:.2f}" for x in np.percentile(values[name], REPORTED))
        lines.append(f"| `{name}` | {cells} |")
    return "\n".join(lines) + "\n"


def as_toml(marks: Marks, digest: str) -> str:
    return (
        "# Written by `python -m benchmarks.studies.calibration --write`.\n"
        f'version = 1\nmodel_hash = "{digest}"\n\n[marks]\n'
    ) + "".join(f"{name} = {list(ends)}\n" for name, ends in marks.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--write", action="store_true", help="replace the bundled marks")
    choice.add_argument("--model", default=DEFAULT_MODEL, help="calibrate for another model")
    arguments = parser.parse_args()

    predictor = load_predictor(arguments.model)
    training = play(training_sources(), predictor, TRAINING_EVENTS)
    marks = calibrate(training)
    checked = play(find_files([DATA / "test" / "performances.zip"]), predictor, CHECKED_EVENTS)
    report = "\n".join([table("Training", training, marks), table("Performances", checked, marks)])

    folder = results("calibration")
    (folder / "report.md").write_text(report)
    (folder / "show.toml").write_text(
        "".join(
            f'[signal.{name}]\nformula = "{signal.formula}"\nabout = "{signal.about}"\n\n'
            for name, signal in ready_made(marks).items()
        )
    )
    if arguments.write:
        bundled = ROOT / "engine" / "surprise_live" / "signals" / "calibration.toml"
        bundled.write_text(as_toml(marks, predictor.digest))
    print(report)


if __name__ == "__main__":
    main()
