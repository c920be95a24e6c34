"""The published figures are measured again, and must come out as the docs have them."""

from functools import cache

import pytest

from benchmarks.studies.harmony import measures as harmony
from benchmarks.studies.style import material
from benchmarks.studies.style.__main__ import verdict
from benchmarks.studies.thesis import calibration, measures, timing
from benchmarks.studies.thesis.models import Ours
from surprise_live.model.harmony.loading import load_harmony
from surprise_live.sources.library import find_files
from surprise_live.training.corpus import read_melody, read_usable
from surprise_plugins.listeners.style import StyleFinder
from tests.published import as_published, published

ours = cache(Ours)


@pytest.mark.parametrize("model", ["lstm", "idyom", "temperley"])
def test_the_five_measures(data, model):
    found = [estimate.value for estimate in measures.measure(ours(model)).values()]
    assert found == as_published("accuracy", f"`{model}`", within=0.002)


def test_calibration(data):
    found = list(calibration.confidence(ours("lstm")).values())
    assert found == as_published("accuracy", "`lstm` on the folk songs", within=0.002)


@pytest.mark.parametrize("gap", timing.EVEN_GAPS)
def test_a_little_jitter_hardly_moves_timing_surprisal(data, gap):
    exact, jittered = timing.on_an_even_rhythm(ours("lstm"), gap)
    assert [exact, jittered] == as_published("accuracy", f"{gap:g} s", slice(2), within=0.005)
    assert jittered - exact < 0.15


@pytest.mark.parametrize(
    ("corpus", "row"),
    [("pop-pop909", "Pop: POP909, the only one"), ("folk-ryans", "Folk: Ryan's")],
)
def test_the_style_of_pieces_left_out(data, corpus, row):
    melodies = read_usable(find_files([data / "train" / f"{corpus}.zip"]), read_melody)
    _, judged = material.by_piece({corpus: melodies})
    right = [verdict(StyleFinder(), melody) == material.style_of(corpus) for melody in judged]
    assert sum(right) / len(right) == pytest.approx(published("style", row)[-1], abs=0.015)


def test_chord_surprise(data):
    rows = list(harmony.chord_surprise({"ours": load_harmony("harmony")}))
    for row, name in zip(rows[1:], ["`surprisal`", "`rarity`"], strict=True):
        found = [float(row[measure].split()[0]) for measure in ("r", "rho")]
        assert found == pytest.approx(published("harmony", name, nth=-1), abs=0.003)
