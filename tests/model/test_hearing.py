"""How notes are described to a network: the long memory, rests, and timing without edges."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from surprise_live import SurpriseError
from surprise_live.model.features import HEARING, Hearing
from surprise_live.model.loading import start_predictor
from surprise_live.model.lstm import LstmPredictor
from surprise_live.model.memory import LONGEST, PITCH, SPAN
from surprise_live.training.batches import make_batch
from surprise_live.training.network import Network

THEME = [60, 67, 65, 64, 62, 72, 69, 71]


@pytest.fixture(scope="module")
def untrained():
    torch.manual_seed(0)
    return Network(16, 1).to_model_file({})


def after(model, times):
    predictor = LstmPredictor(model, precision="float32")
    for pitch, time in zip(THEME, times, strict=False):
        predictor.observe(pitch, time, 80)
    return predictor


@pytest.mark.parametrize(
    ("hearing", "between", "recalls"),
    [
        (HEARING, SPAN - 20, True),
        (HEARING, SPAN, False),
        (Hearing(), 240, True),
        (Hearing(), 256, False),
    ],
)
def test_a_theme_is_recalled_for_as_long_as_the_memory_holds_it(hearing, between, recalls):
    filler = np.random.default_rng(0).integers(30, 50, between)
    pitches = np.concatenate([THEME, filler, THEME])[:, None]
    times = np.arange(len(pitches))[:, None] / 4
    batch = make_batch(hearing.fresh_contexts(1), pitches, times, torch.device("cpu"))
    votes = batch.features.evidence[-1, 0, LONGEST + PITCH]
    assert votes.nonzero().flatten().tolist() == THEME[-1:] * recalls


def test_a_break_is_heard_alike_however_long_it_is(untrained):
    short, long = (after(untrained, [0, 0.5, 1, 1 + rest, 1.5 + rest]) for rest in (8, 55))
    assert short.probabilities == pytest.approx(long.probabilities)
    assert short.timing_probability(10) == pytest.approx(long.timing_probability(57))


def test_no_small_change_of_timing_makes_a_value_jump(untrained):
    gaps = np.linspace(0.41, 0.61, 201)  # Through two edges between classes.
    steady = after(untrained, [0, 0.5, 1])
    timing = np.log2([steady.timing_probability(1 + gap) for gap in gaps])
    pitch = np.log2([after(untrained, [0, 0.5, 1, 1 + gap]).probabilities for gap in gaps])
    for bits in (timing, pitch):
        assert np.abs(np.diff(bits, axis=0)).max() < np.ptp(bits, axis=0).max() / 20


def test_the_distribution_of_gaps_is_the_one_that_they_are_scored_by(untrained):
    predictor = after(untrained, [0, 0.5, 0.75])
    seconds, probabilities = predictor.gap_distribution()
    heard = (seconds > 0.02) & (seconds < HEARING.longest_gap)
    scored = [predictor.timing_probability(0.75 + gap) for gap in seconds[heard]]
    assert scored == pytest.approx(probabilities[heard], rel=0.03)
    assert probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize("hearing", [{"span": SPAN + 1}, {"span": 0}, {"ears": 3}, {"span": "all"}])
def test_a_file_that_asks_for_other_hearing_is_refused(untrained, hearing):
    with pytest.raises(SurpriseError, match="not a whole lstm model"):
        start_predictor(replace(untrained, details={"hearing": hearing}), "file")
