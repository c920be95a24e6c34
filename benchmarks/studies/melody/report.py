"""The table of the tracker's accuracy, on the test set or on the validation split."""

from collections.abc import Iterator

import numpy as np

from benchmarks.studies.melody import measures
from benchmarks.studies.melody.material import SHARES, Material
from benchmarks.studies.melody.performing import flattened, shuffled
from benchmarks.studies.melody.pieces import Piece, on_one_keyboard, read_truth
from benchmarks.studies.thesis.statistics import Estimate

HALVES = "vienna4x22", "pop909"
_VALIDATION_KEYS = 20_000  # Of each kind of performance.


def halves_of_truth() -> dict[str, list[Piece]]:
    truth = read_truth()
    return {half: [truth[name] for name in truth if name.startswith(half)] for half in HALVES}


def validation_sets() -> dict[str, list[Piece]]:
    material, random = Material(validation=True), np.random.default_rng(1)
    sets = {kind: material.draw(kind, _VALIDATION_KEYS, random) for kind in SHARES}
    whole = [Piece(on_one_keyboard(song.notes), song.pedal) for song in material.songs]
    return sets | {"sequenced songs": [shuffled(song, random) for song in whole]}


def table(sets: dict[str, list[Piece]]) -> Iterator[str]:
    columns = [_column(pieces) for pieces in sets.values()]
    yield f"| | {' | '.join(sets)} |"
    yield "| --- " * (len(sets) + 1) + "|"
    for row in columns[0]:
        yield f"| {row} | {' | '.join(column[row] for column in columns)} |"


def _column(pieces: list[Piece]) -> dict[str, str]:
    random = np.random.default_rng(0)
    reordered = [shuffled(piece, random) for piece in pieces]
    sent, sent_reordered, sent_flat = (
        measures.sent_notes(each) for each in (pieces, reordered, map(flattened, reordered))
    )
    choices = measures.final_choices(sent)
    right, true = list(map(np.sum, choices)), (piece.notes["melody"].sum() for piece in pieces)

    def f1(notes: list[np.ndarray]) -> str:
        return f"{measures.f1(pieces, measures.final_choices(notes))}"

    def of_all(field: str) -> str:
        return _percent(measures.share((notes[field].sum() for notes in sent), map(len, sent)))

    return {
        "F1": f1(sent),
        "Precision": f"{measures.share(right, map(len, choices))}",
        "Recall": f"{measures.share(right, true)}",
        "F1, simultaneous keys shuffled": f1(sent_reordered),
        "F1, shuffled and at one velocity": f1(sent_flat),
        "F1 of the skyline": f"{measures.f1(pieces, list(map(measures.skyline, pieces)))}",
        "Calibration error": f"{measures.calibration_error(sent):.3f}",
        "Notes that waited": of_all("waited"),
        "Notes sent and then replaced": of_all("replaced"),
        "The same, of those at 8 bits or more": _percent(measures.false_alarms(sent)),
        "The same, keys shuffled": _percent(measures.false_alarms(sent_reordered)),
    }


def _percent(estimate: Estimate) -> str:
    return "{:.1%} [{:.1%}, {:.1%}]".format(estimate.value, *estimate.interval)
