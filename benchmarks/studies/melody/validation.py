"""Fits the melody tracker, and reports its F1 cross-validated by piece.

python -m benchmarks.studies.melody [--install]
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.paths import results
from benchmarks.studies.melody import material
from benchmarks.studies.melody.fitting import fit, play
from benchmarks.studies.melody.material import Piece
from surprise_live.analysis.rows import score_events
from surprise_live.ensemble import Ensemble
from surprise_live.events import Event, NoteOn
from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.model.store import ModelFile
from surprise_live.plugins import Predictor
from surprise_live.scoring import Scoring
from surprise_live.scoring.engine import Engine
from surprise_live.scoring.melody import rules
from surprise_live.scoring.melody.network import FITTED, pack
from surprise_live.scoring.melody.tracker import CHORD_SECONDS, Tracker
from surprise_live.sources.library import MusicFile, find_files
from surprise_live.take import open_take

FOLDS = 4
VIENNA, POP = HALVES = "vienna4x22", "pop909"
ARRANGEMENTS = 140  # In each round of fitting.
ADVICE = (0.1, 0.25)  # Log-odds of melody for each bit of the predictor's surprisal.


@dataclass(frozen=True)
class Labelled:
    source: MusicFile
    piece: Piece
    half: str
    fold: int

    def events(self) -> Iterator[Event]:
        return open_take(self.source).events()


class Score(NamedTuple):
    f1: float
    precision: float
    recall: float

    def __str__(self) -> str:
        return f"{self.f1:.3f} ({self.precision:.2f}, {self.recall:.2f})"


def read_truth() -> list[Labelled]:
    """The pieces of each half go to the folds in turn, each with all of its performances."""
    files, works = [], {half: [] for half in HALVES}
    for source in find_files([material.TRUTH]):
        half, name = source.member.split("/")
        work = name.rpartition("_p")[0] if half == VIENNA else name
        if work not in works[half]:
            works[half].append(work)
        fold = works[half].index(work) % FOLDS
        files.append(Labelled(source, material.read_labelled(source), half, fold))
    return files


def rounds(files: list[Labelled], tunes: list[np.ndarray], seed: int) -> Iterator[list[Piece]]:
    random = np.random.default_rng(seed)
    solos = [file.piece for file in files if file.half == VIENNA]
    songs = [file.piece for file in files if file.half == POP]
    while True:
        # Songs keep their velocities: without them, little tells the singer from the piano.
        pieces = [
            *solos,
            *(material.flattened(solo) if random.random() < 0.4 else solo for solo in solos),
            *(material.rebalanced(song, random) for song in songs),
        ]
        yield [material.varied(piece, random) for piece in pieces] + [
            material.arranged(tunes[random.integers(len(tunes))], style, random)
            for style in random.choice(material.STYLES, ARRANGEMENTS)
        ]


def analyze(
    events: Iterable[Event], model: ModelFile, predictor: Predictor, advice: float = 0.0
) -> set[tuple[float, int]]:
    """The time and pitch of each row that `surprise-live analyze` would print with this model."""
    network = pack(model)
    with patch("surprise_live.scoring.engine.Tracker", partial(Tracker, network=network)):
        ensemble = Ensemble(Scoring(), predictor)
        if advice:
            events = _advised(events, ensemble.voices[None].engine, network, advice)
        return {(row.note.time, row.note.pitch) for row in score_events(events, ensemble)}


def _advised(
    events: Iterable[Event], engine: Engine, network: np.ndarray, advice: float
) -> Iterator[Event]:
    """Before each key, lean the network towards melody as far as the predictor expects the key."""
    bias = network["story_bias"][0]
    fitted, expected, last_onset = bias[0], engine.expectation, -np.inf
    for event in events:
        if isinstance(event, NoteOn):
            if event.time - last_onset > CHORD_SECONDS:
                expected = engine.expectation
            last_onset = event.time
            unexpected = -np.log2(expected.probabilities[event.pitch]) - expected.entropy
            bias[0] = fitted + advice * (1 - min(unexpected, 8))
        yield event


def skyline(piece: Piece) -> set[tuple[float, int]]:
    """Each note with no higher key in its chord or held across it."""
    onset, release, pitch = (piece.notes[field] for field in ("onset", "release", "pitch"))
    now = onset[:, None]
    sounding = (onset <= now + CHORD_SECONDS) & (release > now + CHORD_SECONDS)
    on_top = ~(sounding & (pitch > pitch[:, None])).any(axis=1)
    return set(piece.notes[on_top][["onset", "pitch"]].tolist())


def score(files: list[Labelled], choose: Callable[[Labelled], set[tuple[float, int]]]) -> Score:
    """Pooled over the notes of the files."""
    right = chosen = true = 0
    for file in files:
        notes, choices = file.piece.notes, choose(file)
        melody = set(notes[notes["melody"]][["onset", "pitch"]].tolist())
        right += len(choices & melody)
        chosen += len(choices)
        true += len(melody)
    return Score(2 * right / (chosen + true), right / chosen, right / true)


def report(files: list[Labelled], held_out: list[ModelFile], final: ModelFile) -> Iterator[str]:
    predictor, random = load_predictor(DEFAULT_MODEL), np.random.default_rng(0)

    def unseen(file: Labelled, events: Iterable[Event] | None = None, advice: float = 0.0):
        return analyze(events or file.events(), held_out[file.fold], predictor, advice)

    def reordered(file: Labelled, piece: Piece):
        return unseen(file, material.shuffled(piece, random).events())

    conditions = {
        "Tracker, cross-validated": unseen,
        "Simultaneous keys shuffled": lambda file: reordered(file, file.piece),
        "Shuffled, at one velocity": lambda file: reordered(file, material.flattened(file.piece)),
        **{f"With the predictor, {each} a bit": partial(unseen, advice=each) for each in ADVICE},
        "Fitted on all (not a test)": lambda file: analyze(file.events(), final, predictor),
        "Skyline": lambda file: skyline(file.piece),
    }
    halves = [[file for file in files if file.half == half] for half in HALVES]
    yield _row("F1 (precision, recall)", HALVES)
    yield _row("---", ["---"] * len(HALVES))
    for name, choose in conditions.items():
        yield _row(name, (score(half, choose) for half in halves))
    for fold in range(FOLDS):
        parts = ([file for file in half if file.fold == fold] for half in halves)
        yield _row(f"Fold {fold + 1}", (score(part, unseen) for part in parts))
    shares = (f"{_replaced(half, held_out):.0%}" for half in halves)
    yield _row("Melody verdicts that were replaced", shares)


def _row(name: str, cells: Iterable[object]) -> str:
    return f"| {name} | {' | '.join(map(str, cells))} |"


def _replaced(files: list[Labelled], held_out: list[ModelFile]) -> float:
    verdicts = np.concatenate([play(f.piece, pack(held_out[f.fold])).verdicts for f in files])
    return np.mean(verdicts[verdicts != rules.ACCOMPANIMENT] == rules.REPLACEMENT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--install", action="store_true", help="replace the tracker's weights")
    install = parser.parse_args().install
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    folder, files, tunes = results("melody"), read_truth(), material.read_tunes(each=100)

    final = fit(rounds(files, tunes, FOLDS), FOLDS)
    final.save(FITTED if install else folder / FITTED.name)
    held_out = []
    for fold in range(FOLDS):
        others = [file for file in files if file.fold != fold]
        held_out.append(fit(rounds(others, tunes, fold), fold))
        held_out[fold].save(folder / f"fold-{fold + 1}.safetensors")

    table = "\n".join(report(files, held_out, final))
    (folder / "report.md").write_text(table + "\n")
    print(table)
