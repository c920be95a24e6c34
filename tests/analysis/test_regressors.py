"""What a study takes away: timing entropy, each memory's values, frames and BIDS events."""

import io

import numpy as np
import pandas as pd
import pytest

from surprise_live import Engine, SurpriseError, limits, score
from surprise_live.training.corpus import Melody
from surprise_plugins.predictors.idyom import Idyom, fit
from tests.analysis.music import CADENCES, loose_hands
from tests.support import SCALE


@pytest.mark.parametrize("model", ["lstm", "idyom"])
def test_timing_entropy_is_from_before_the_note_though_notes_wait_and_are_replaced(model):
    scores = score(loose_hands(1), model=model)
    engine, expected = Engine(model, harmony=None, all_notes=True), []
    for pitch, time in zip(scores["pitch"], scores["time"], strict=True):
        gaps = engine.predictor.gap_distribution()
        expected.append(-gaps[1] @ np.log2(gaps[1]) if gaps else np.nan)
        engine.note_on(pitch, time)
        engine.prepare()
    np.testing.assert_allclose(scores["timing_entropy"], expected, rtol=1e-5)
    assert np.isfinite(scores["timing_entropy"][1:]).all()
    assert np.isnan(score(SCALE, model="temperley")["timing_entropy"]).all()


def test_idyom_learns_a_rhythm_and_is_surprised_when_it_breaks():
    times = np.cumsum([0, *[0.6, 0.2, 0.4] * 8, 0.6, 0.2, 1.2])
    scores = score([(60, time) for time in times], model="idyom", memories=True)
    bits = scores["timing_surprisal"]
    assert bits[-2] < 1 < 6 < bits[-1]
    assert scores["short_timing_surprisal"][-2] < scores["short_timing_surprisal"][3]


def test_each_memory_is_what_a_model_with_that_memory_alone_would_say():
    chance = np.random.default_rng(0)
    pitches, times = chance.choice(SCALE, (9, 30)), chance.choice([0.2, 0.4], (9, 30)).cumsum(1)
    corpus = [Melody("c", "p", *melody) for melody in zip(pitches[1:], times[1:], strict=True)]
    tune = np.column_stack([pitches[0], times[0]])
    both = score(tune, model=Idyom(fit(corpus)), memories=True)
    for memory in ("long", "short"):
        alone = score(tune, model=Idyom(fit(corpus, memory=memory)))
        for measure in ("surprisal", "entropy", "timing_surprisal", "timing_entropy"):
            np.testing.assert_allclose(both[f"{memory}_{measure}"], alone[measure])
    assert both["surprisal"].tolist() == score(tune, model=Idyom(fit(corpus)))["surprisal"].tolist()


def test_frames_are_even_agree_at_any_rate_and_know_nothing_of_the_future():
    def frames(notes, rate):
        return pd.DataFrame(score(notes, rows="frames", rate=rate, listen="consonance"))

    slow, fast = frames(CADENCES, 4), frames(CADENCES, 20)
    assert slow.time.tolist() == [frame / 4 for frame in range(40)]
    pd.testing.assert_frame_equal(slow, fast[::5].reset_index(drop=True))
    pd.testing.assert_frame_equal(slow[:36], frames(CADENCES[:-4], 4))
    assert slow.signal_level.nunique() > 5


def test_frames_and_notes_read_the_same_signals_at_a_key_down():
    notes, frames = score(SCALE, listen="key"), score(SCALE, rows="frames", rate=2, listen="key")
    np.testing.assert_allclose(frames["signal_level"][:-1], notes["signal_level"])


def test_bids_events_begin_with_onset_and_duration_and_spell_out_what_is_missing(printed, tune):
    text = printed(tune, "--format", "bids")
    assert text.startswith("onset\tduration\ttrial_type\t")
    assert "\t\t" not in text
    events, scores = pd.read_csv(io.StringIO(text), sep="\t"), score(tune)
    for column, name in (("onset", "time"), ("duration",) * 2, ("timing_surprisal",) * 2):
        np.testing.assert_allclose(events[column], scores[name])
    chords = pd.read_csv(io.StringIO(printed(tune, "--format=bids", "--rows=chords")), sep="\t")
    assert set(zip(chords.trial_type, chords.duration, strict=True)) == {("chord", 0)}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"rate": 5}, "add --rows frames"),
        ({"rows": "frames", "rate": 0}, "no rate"),
        ({"rows": "chord"}, "did you mean 'chords'"),
        ({"memories": True}, "add --model idyom"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, complaint):
    with pytest.raises(SurpriseError, match=complaint):
        score(SCALE, **options)


def test_too_many_frames_are_refused_before_they_are_made():
    with pytest.raises(SurpriseError, match="lower --rate"):
        score([(60, 0, limits.FILE_FRAMES)], rows="frames")
