import os

import numpy as np
import pandas as pd
import pytest

from surprise_live import Engine, SurpriseError, score
from surprise_live.model.store import BUNDLED, ModelFile
from tests.support import SCALE, line


def test_pandas_takes_the_result_and_it_matches_the_command(table, tune):
    frame = pd.DataFrame(score(tune, listen="consonance", distribution=True))
    rows = pd.DataFrame(table(tune, "--listen", "consonance", "--distribution"))
    numbers = ["index", "time", "pitch", "surprisal", "entropy", "timing_surprisal", "signal_level"]
    np.testing.assert_array_equal(frame[numbers], rows[numbers].replace("", "nan").astype(float))
    np.testing.assert_array_equal(np.stack(frame["next"]), rows.filter(like="next_").astype(float))
    assert frame.model_hash.tolist() == rows.model_hash.tolist()
    assert frame.duration.to_numpy() == pytest.approx(0.36)


def test_notes_score_as_their_file_does_in_any_order_or_container(tune):
    notes = [(pitch, onset, release - onset) for pitch, onset, release in line(SCALE)]
    for music in (notes, notes[::-1], np.array(notes), iter(notes), [n[:2] for n in notes]):
        assert score(music)["surprisal"] == pytest.approx(score(str(tune))["surprisal"])


def test_bare_pitches_are_half_a_second_apart():
    scores, engine = score(np.array(SCALE)), Engine(all_notes=True)
    expected = [engine.note_on(pitch, index / 2).surprisal for index, pitch in enumerate(SCALE)]
    assert scores["surprisal"] == pytest.approx(expected)
    assert scores["duration"].tolist() == [0.5] * len(SCALE)


def test_a_repeated_pitch_keeps_its_length_despite_rounding():
    scores = score([(60, 0.1, 0.2, 30), (60, 0.3, 0.2, 100)])
    assert scores["duration"] == pytest.approx([0.2, 0.2])
    assert scores["velocity"].tolist() == [30, 100]


def test_keywords_override_the_show_file(tmp_path):
    show = tmp_path / "show.toml"
    show.write_text("all_notes = true\nsilence = 1")
    chords = [(48, 0, 1), (72, 0, 1), (48, 5, 1), (72, 5, 1)]
    assert score(chords, config=show)["position"].tolist() == [0, 1, 0, 1]
    assert score(chords, config=show, all_notes=False, silence=0)["position"].tolist() == [0, 1]


def test_no_notes_give_an_empty_frame():
    assert pd.DataFrame(score([], distribution=True)).empty


def test_a_model_file_that_changes_is_read_again(tmp_path):
    path, model = tmp_path / "mine.safetensors", ModelFile.load(BUNDLED)
    model.save(path)
    before = score(SCALE, model=path)
    model.arrays["opening"] = np.ones_like(model.arrays["opening"])
    model.save(path)
    os.utime(path, (0, 0))
    after = score(SCALE, model=path)
    assert after["surprisal"][0] == pytest.approx(7)
    assert after["model_hash"][0] != before["model_hash"][0]


def test_a_predictor_passed_in_is_left_as_it_was(engine):
    engine.note_on(40, 0)
    expected = engine.expectation.probabilities
    assert score(SCALE, model=engine.predictor)["surprisal"] == pytest.approx(
        score(SCALE)["surprisal"]
    )
    assert engine.predictor.probabilities is expected


@pytest.mark.parametrize(
    ("note", "complaint"),
    [
        (128, "pitch"),
        (60.5, "whole number"),
        ("C4", "C4"),
        (None, "must be a pitch"),
        ((60,), "must be a pitch"),
        ((60, float("nan")), "time"),
        ((60, 1, -1), "duration"),
        ((60, 1, 1, 0), "velocity"),
    ],
)
def test_a_bad_note_is_named(note, complaint):
    with pytest.raises(ValueError, match=f"note 1.*{complaint}"):
        score([60, note])


def test_a_missing_file_is_named_and_a_cut_one_warns(tune):
    with pytest.raises(SurpriseError, match=r"gone\.mid: no such file"):
        score(tune.with_name("gone.mid"))
    tune.write_bytes(tune.read_bytes()[:-12])
    with pytest.warns(UserWarning, match="cut short"):
        assert 0 < len(score(tune)["pitch"]) < len(SCALE)
