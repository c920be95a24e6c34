"""The statistics are checked against published figures and against other implementations."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from statsmodels.discrete.conditional_models import ConditionalLogit

from benchmarks import paths
from benchmarks.studies.thesis import (
    cadence,
    calibration,
    long_set,
    measures,
    models,
    pleasantness,
    statistics,
    timing,
    wundt,
)
from benchmarks.studies.thesis.__main__ import main
from surprise_live import SurpriseError

PUBLISHED = {  # In the order of `measures.MEASURES`, where the model has a figure.
    "Temperley, published": [2.897, 0.263, 0.709, 2.938],
    "IDyOM, published": [2.486, 0.549, 0.806, 3.879, 0.313],
    "SurpriseLSTM ensemble, published": [2.936, 0.717, 0.620, 2.836],
    "Transformer ensemble, published": [2.095, 0.725, 0.828, 2.927],
    "IDyOMpy, published": [0.379],
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_peers_figures_follow_from_their_predictions(data):
    found = {peer.name: list(measures.measure(peer).values()) for peer in models.published()}
    assert {name: [round(e.value, 3) for e in row] for name, row in found.items()} == PUBLISHED
    assert all(e.interval[0] < e.value < e.interval[1] for row in found.values() for e in row)
    assert round(measures.liking_explained(models.note_rate()).value, 3) == 0.409


def test_paired_statistics_match_scipy_and_numpy(rng):
    x = rng.integers(10, size=40).astype(float)
    y = x + rng.normal(0, 3, 40)
    line, rho = stats.linregress(x, y), stats.spearmanr(x, y).statistic
    adjusted = 1 - (1 - line.rvalue**2) * 39 / 38
    assert statistics.agreement(x, y) == pytest.approx((rho, line.slope, adjusted))
    assert statistics.spearman(np.stack([x, -x]), np.stack([y, y])) == pytest.approx([rho, -rho])
    residuals = y - np.polyval(np.polyfit(x, y, 2), x)
    assert statistics.quadratic_r2(x, y) == pytest.approx(1 - residuals.var() / y.var())


def test_a_bootstrap_interval_has_the_textbook_width_and_pairs_up(rng):
    values, ones = rng.normal(size=400), np.ones(400)
    mean = statistics.bootstrap(statistics.pooled_mean, values, ones)
    assert np.ptp(mean.interval) == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.08)
    shifted = statistics.bootstrap(statistics.pooled_mean, values + 1, ones)
    assert f"{shifted.minus(mean):+}" == "+1.000 [+1.000, +1.000]"


def test_the_conditional_logit_matches_statsmodels(rng):
    predictors = rng.normal(size=(2, 10, 4))
    odds = np.exp(predictors[0] - 0.5 * predictors[1])
    counts = rng.multinomial(6, odds / odds.sum(1, keepdims=True))
    sets, choices = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), 4)
    reference = ConditionalLogit(
        np.eye(4)[choices].ravel(),
        predictors[:, sets].reshape(2, -1).T,
        groups=np.repeat(np.arange(len(sets)), 4),
    ).fit(method="newton", disp=False)
    estimates = cadence.conditional_logit(counts, *predictors)
    np.testing.assert_allclose(estimates, (reference.params, reference.bse), rtol=1e-3)


def test_an_answer_in_another_octave_counts_only_by_class():
    expected, sung = np.zeros((2, 1, 128))
    expected[0, [60, 62, 48]] = 0.5, 0.3, 0.2
    sung[0, [48, 62]] = 3, 1
    assert cadence.fit_to_singers(expected, sung) == pytest.approx(
        {
            "Note top 1": 0,
            "Note top 3": 1,
            "Note MRR": 1 / 3,
            "Class top 1": 1,
            "Class top 3": 1,
            "Class MRR": 1,
            "Log-probability": 0.75 * np.log(0.2) + 0.25 * np.log(0.3),
            "Error": 0.55,
            "Class error": 0.05,
        }
    )


def test_the_mixed_model_finds_a_planted_inverted_u(data, rng):
    liking = wundt.material.liking().to_numpy()
    distance = np.sqrt(liking.max() + 0.1 - liking) + rng.normal(0, 0.2, len(liking))
    curve = wundt.fit(4 + np.resize([-1, 1], len(liking)) * distance)
    assert curve.peak == pytest.approx(4, abs=0.2)
    assert curve.p_crossed < 0.001


def test_calibration_error_tells_an_honest_forecaster_from_a_boastful_one(rng):
    stated, edges = rng.random(50_000), np.linspace(0, 1, 11)
    for skill, error in [(1, 0), (0.5, 0.25)]:
        bins = calibration.reliability(stated, rng.random(len(stated)) < skill * stated, edges)
        assert calibration.calibration_error(bins) == pytest.approx(error, abs=0.01)


def test_the_timing_baseline_learns_only_from_other_pieces():
    classes = np.r_[[0, 1] * 100, [2] * 20]
    pieces = np.repeat(["a", "b", "c"], [100, 100, 20])
    gaps = pd.DataFrame({"gap_class": classes, "last": np.roll(classes, 1), "piece": pieces})
    bits = timing.first_order_bits(gaps, "last", 1)
    assert np.median(bits[:200]) < 0.1 < 5 < bits[200:].min()


def test_songs_are_joined_and_performed_without_changing_their_notes(rng):
    song = np.array([[60 + step % 5, 3 + step / 2, 0.5, 80] for step in range(200)])
    joined = long_set.back_to_back([song, song], pause=1)
    assert joined[[0, 199, 200], 1].tolist() == [0, 99.5, 101]
    faster = long_set.perform(song, 1.3, rng)
    gaps = np.diff(faster[:, 1])
    assert faster[:, 0].tolist() == song[:, 0].tolist()
    assert gaps.mean() == pytest.approx(0.5 / 1.3, rel=0.01)
    assert gaps.std() == pytest.approx(long_set.JITTER_SECONDS * 2**0.5, rel=0.2)


def test_dense_interval_ratings_are_smoothed_onto_semitones(tmp_path, rng):
    intervals, path = rng.uniform(-15, 15, 15_000), tmp_path / "trials.csv"
    ratings = 7 - abs(intervals) / 3 + rng.normal(0, 0.5, len(intervals))
    pd.DataFrame({"interval": intervals, "rating": ratings}).to_csv(path)
    means = pleasantness.load(path, ("interval", "rating"))
    assert means.index.tolist() == list(range(-15, 16))
    assert means.to_numpy() == pytest.approx(7 - abs(means.index.to_numpy()) / 3, abs=0.2)
    with pytest.raises(SurpriseError, match="did you mean 'rating'"):
        pleasantness.load(path, ("interval", "ratings"))


def test_the_command_writes_a_report_with_figures_for_any_model(data, tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "ROOT", tmp_path)
    (paths.results("feature_selection") / "report.md").write_text("## An earlier search")
    parts = [f"--only={part}" for part in ("features", "chorales", "pleasantness", "timing")]
    words = ["--model", "temperley", "--out", str(tmp_path), *parts]
    CliRunner().invoke(main, words, catch_exceptions=False)
    text = (tmp_path / "report.md").read_text()
    for expected in ("| temperley |", "Thesis: IDyOM", "substitute data", "An earlier search"):
        assert expected in text
    assert "does not predict timing" in text
    assert {path.name for path in tmp_path.glob("*.png")} == {"chorales.png", "pleasantness.png"}
