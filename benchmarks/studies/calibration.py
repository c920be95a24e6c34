"""Sets the scales of the ready-made signals, and reports how they behave in each style.

python -m benchmarks.studies.calibration [--write] [--test] [--model FILE] [--harmony FILE]
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import PurePosixPath

import numpy as np
from msgspec import to_builtins
from msgspec.structs import replace

from benchmarks.paths import DATA, ROOT, results
from benchmarks.studies.thesis.statistics import Floats, bootstrap, pooled_mean
from surprise_live.analysis.hearing import Hearing
from surprise_live.ensemble import Ensemble
from surprise_live.live.settings import resolve
from surprise_live.messages import Chord, Key, Message, Note
from surprise_live.plugins import Heard
from surprise_live.scoring import NO_HARMONY, Scoring
from surprise_live.scoring.models import load_models
from surprise_live.signals.bank import SignalBank, comes_after
from surprise_live.signals.ready_made import GAINS, Marks, calibration, ready_made
from surprise_live.sources.library import MusicFile, find_files
from surprise_live.take import open_take

PERFORMED = "jazz-weimar"  # The only set of lines with performed timing gets half the weight.
PERFORMED_FILES, FILES_OF_EACH_OTHER_SET = 140, 16
TWO_HANDED = {
    "Classical piano": ("study/classical-piano.zip", 20),
    "Jazz piano": ("study/jazz-piano.zip", 20),
    "Pop": ("polyphonic/train/pop-pop909.zip", 10),
    "Hymns": ("polyphonic/train/hymn-freehymns.zip", 20),
}
LINE_EVENTS, TWO_HANDED_EVENTS = 400, 2000  # From the start of each file.
TEST = DATA / "test" / "performances.zip"

GRADED = (2, 30, 68, 95, 99.95)  # Uneven, to leave room at the top.
RARE = (75, 99.5)
FLASH = 0.5  # The page flashes when a jolt jumps this high.

Piece = list[Message]
Columns = Mapping[str, Floats]


def graded(x: Floats, percentiles: tuple[float, ...] = GRADED) -> Floats:
    return np.asarray(np.percentile(x, percentiles))


def flashing(x: Floats, start: float, flash: float) -> Floats:
    """Marks for a scale that leaves 0 at one percentile, and is a flash at the other."""
    low, middle = np.percentile(x, [start, flash])
    return np.array([low, low + (middle - low) / FLASH])


def size(x: Floats) -> Floats:
    return np.sqrt([np.mean(x**2)])


# Each set of marks, with the formula that it measures, that formula's clock, and how.
Measure = tuple[str, str, Callable[[Floats], Floats]]
OF_LINES: dict[str, Measure] = {
    "surprisal": ("surprisal", "notes", graded),
    "entropy": ("next_entropy", "notes", graded),
    "curve": ("_curve", "notes", lambda x: np.array([0, *graded(x)[1:]])),  # The softest shows.
    "shock": ("_shock", "notes", partial(graded, percentiles=RARE)),
    "relief": ("_relief", "notes", partial(graded, percentiles=RARE)),
    "complexity": ("_complexity", "notes", graded),
    **{f"usual_{x}": (GAINS[x][0], "notes", size) for x in ("bits", "entropy", "curve", "shock")},
}
OF_SCALED_LINES: dict[str, Measure] = {"strain": ("_strain", "notes", graded)}
OF_TWO_HANDS: dict[str, Measure] = {
    "usual_misfit": ("_misfit", "notes", size),
    "usual_class": ("key_class_surprisal", "keys", size),
    "usual_rarity": ("_rarity", "chords", size),
    "usual_chord_entropy": ("chord_next_entropy", "chords", size),
}
OF_ADAPTED_TWO_HANDS: dict[str, Measure] = {
    "misfit": ("_scaled_misfit", "notes", partial(flashing, start=75, flash=95)),
    "key_shock": (
        "key_class_surprisal * _class_gain",
        "keys",
        partial(flashing, start=95, flash=99),
    ),
    "chord_shock": ("_chord_bits", "chords", partial(flashing, start=85, flash=97)),
    "rarity": ("_chord_bits", "chords", lambda x: np.array([0, np.percentile(x, 99)])),
    "chord_entropy": ("chord_next_entropy * _chord_entropy_gain", "chords", graded),
}


def line_files() -> Iterator[MusicFile]:
    chance = random.Random(0)
    for corpus in sorted((DATA / "train").glob("*.zip")):
        count = PERFORMED_FILES if corpus.stem == PERFORMED else FILES_OF_EACH_OTHER_SET
        yield from chance.sample(find_files([corpus]), count)


def two_handed_files(corpus: str, count: int) -> list[MusicFile]:
    tested = {_title(file) for file in find_files([TEST])}
    files = [file for file in find_files([DATA / corpus]) if _title(file) not in tested]
    return random.Random(0).sample(files, count)


def _title(file: MusicFile) -> str:
    """The same for each pianist's take of a piece."""
    return re.sub(r"_p\d+$|[\W_]", "", PurePosixPath(file.name).stem).lower()


def play(files: Iterable[MusicFile], scoring: Scoring, events: int | None) -> list[Piece]:
    unplayed = Ensemble(scoring, load_models(scoring).predictor)
    return [
        list(Hearing(unplayed.afresh()).messages(islice(open_take(file).events(), events)))
        for file in files
    ]


def bank_for(marks: Marks, formulas: Mapping[str, str], *, fixed_scales: bool) -> SignalBank:
    signals = to_builtins(ready_made(marks, fixed_scales=fixed_scales))
    signals |= {name: {"formula": formula} for name, formula in formulas.items()}
    bank = SignalBank(resolve({"signal": signals}))
    bank.follow(formulas)
    return bank


def readings(piece: Piece, bank: SignalBank) -> Iterator[tuple[Heard, dict[str, float]]]:
    """Each note, key-down and chord, with the values that a show would send for it."""
    bank, note = bank.fresh(), None
    for message in piece:
        assert isinstance(message, Heard)
        if note and comes_after(message, note.time):
            yield note, bank.read(note.time)
            note = None
        bank.hear(message)
        if isinstance(message, Note):
            note = message
        elif isinstance(message, Chord):
            yield message, bank.read(message.complete)
        elif isinstance(message, Key) and message.velocity:
            yield message, bank.read(message.time)


def columns(pieces: list[Piece], bank: SignalBank) -> dict[str, Columns]:
    """By clock and name, less replaced notes and the first five of a piece."""
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for piece in pieces:
        rows: dict[str, list[dict[str, float]]] = defaultdict(list)
        for message, values in readings(piece, bank):
            clock = {Note: "notes", Key: "keys", Chord: "chords"}[type(message)]
            if isinstance(message, Note) and message.replaces:
                rows[clock].pop()
            rows[clock].append(values)
        for clock, each in rows.items():
            for name, x in (item for row in each[5:] for item in row.items()):
                found[clock][name].append(x)
    return {clock: {name: np.array(x) for name, x in by.items()} for clock, by in found.items()}


def calibrate(lines: list[Piece], two_handed: list[Piece]) -> Marks:
    """In stages, since each rests on the marks of those before. With no lines, theirs are kept."""
    stages = [(OF_LINES, lines, True), (OF_SCALED_LINES, lines, True)] if lines else []
    stages += [(OF_TWO_HANDS, two_handed, True), (OF_ADAPTED_TWO_HANDS, two_handed, False)]
    marks = dict(calibration().marks)
    for measures, pieces, fixed_scales in stages:
        formulas = {f"measured_{name}": formula for name, (formula, *_) in measures.items()}
        values = columns(pieces, bank_for(marks, formulas, fixed_scales=fixed_scales))
        for name, (_, clock, how) in measures.items():
            marks[name] = how(values[clock][f"measured_{name}"]).round(2).tolist()
        marks["stretch"] = [round(marks["usual_bits"][0] / marks["usual_misfit"][0], 2)]
    return marks


def flash_table(styles: Mapping[str, list[list[Piece]]], marks: Marks) -> str:
    """`styles` holds the takes of each piece. Intervals are from resampling the pieces."""
    names = ("level", "tension", "envelope")
    formulas = {f"_{name}_now": name for name in (*names, "jolt", "chord_jolt")}
    bank = bank_for(
        marks, formulas | {"_n": "_note_jolt", "_c": "_chord_shock"}, fixed_scales=False
    )
    lines = [
        "| Style | Pieces | Melody notes | Note flashes, % | Chord flashes, % | "
        + " | ".join(f"Median `{name}`" for name in names)
        + " |",
        "| --- |" + " --: |" * (4 + len(names)),
    ]
    for style, pieces in styles.items():
        notes, note_flashes, chord_flashes = np.zeros((3, len(pieces)))
        at_notes = []
        for index, takes in enumerate(pieces):
            for message, x in (reading for take in takes for reading in readings(take, bank)):
                if isinstance(message, Note):
                    notes[index] += not message.replaces
                    note_flashes[index] += x["_n"] >= max(FLASH, x["_jolt_now"])
                    at_notes.append([x[f"_{name}_now"] for name in names])
                elif isinstance(message, Chord):
                    chord_flashes[index] += x.get("_c", 0) >= max(FLASH, x["_chord_jolt_now"])
        cells = [style, f"{len(pieces)}", f"{notes.sum():,.0f}"]
        for flashes in (note_flashes, chord_flashes):
            share = bootstrap(pooled_mean, 100 * flashes, notes)
            cells.append("{:.1f} ({:.1f} to {:.1f})".format(share.value, *share.interval))
        cells += [f"{median:.2f}" for median in np.median(at_notes, axis=0)]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def test_styles(scoring: Scoring) -> dict[str, list[list[Piece]]]:
    takes: dict[str, dict[str, list[MusicFile]]] = defaultdict(lambda: defaultdict(list))
    for file in find_files([TEST]):
        takes[PurePosixPath(file.name).parent.name][_title(file)].append(file)
    return {
        style: [play(files, scoring, None) for files in pieces.values()]
        for style, pieces in takes.items()
    }


def as_toml(marks: Marks, digests: tuple[str, str | None]) -> str:
    return (
        "# Written by `python -m benchmarks.studies.calibration --write`.\n"
        'version = 2\nmodel_hash = "{}"\nharmony_hash = "{}"\n\n[marks]\n'.format(*digests)
    ) + "".join(f"{name} = {list(ends)}\n" for name, ends in marks.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the bundled marks")
    parser.add_argument("--test", action="store_true", help="report on the test performances too")
    parser.add_argument("--model", default=Scoring().model, help="another melody model")
    parser.add_argument("--harmony", default=Scoring().harmony, help="another harmony model")
    arguments = parser.parse_args()
    scoring = Scoring(model=arguments.model, harmony=arguments.harmony)
    if scoring.harmony == NO_HARMONY or (arguments.write and scoring != Scoring()):
        parser.error("calibrating needs a harmony model, and --write needs the bundled models")

    melody_only = replace(scoring, harmony=NO_HARMONY)
    lines = play(line_files(), melody_only, LINE_EVENTS)
    styles = {
        style: play(two_handed_files(*source), scoring, TWO_HANDED_EVENTS)
        for style, source in TWO_HANDED.items()
    }
    digests = load_models(scoring).digests
    # While the melody model is the same, shows on a single line keep their values to the digit.
    is_new = digests[0] != calibration().model_hash
    marks = calibrate(lines if is_new else [], [x for pieces in styles.values() for x in pieces])
    if arguments.write:
        bundled = ROOT / "engine" / "surprise_live" / "signals" / "calibration.toml"
        bundled.write_text(as_toml(marks, digests))

    styles["Single lines"] = lines
    tables = {"Calibration": {style: [[x] for x in pieces] for style, pieces in styles.items()}}
    if arguments.test:
        tables |= {"Test": test_styles(scoring), "Test, harmony off": test_styles(melody_only)}
    report = "\n".join(f"{title}\n\n{flash_table(each, marks)}" for title, each in tables.items())
    folder = results("calibration")
    (folder / "report.md").write_text(report)
    (folder / "show.toml").write_text(
        "".join(
            f'[signal.{name}]\nformula = "{signal.formula}"\nabout = "{signal.about}"\n\n'
            for name, signal in ready_made(marks).items()
        )
    )
    print(report)


if __name__ == "__main__":
    main()
