import numpy as np
import pytest
import torch

from surprise_live import Engine, SurpriseError
from surprise_live.conformance import check_predictor
from surprise_live.model.store import ModelFile
from surprise_plugins.predictors.thesis import Thesis
from surprise_plugins.predictors.thesis import features as thesis
from surprise_plugins.presets.thesis import ThesisRecipe
from surprise_plugins.presets.thesis.corpus import Line
from surprise_plugins.presets.thesis.task import ThesisTask

EVERYTHING = tuple(thesis.FEATURES)


def tune(length=90):
    rng = np.random.default_rng(0)
    gaps = rng.choice([0.15, 0.3, 0.6, 1.2], length)
    pitches = np.clip(60 + np.cumsum(rng.integers(-9, 10, length)), 20, 110)
    return Line(
        "", "", pitches, 1 + np.cumsum(gaps) - gaps, gaps * rng.uniform(0.3, 1, length), 0.6
    )


def untrained(features=EVERYTHING, width=12, layers=2):
    torch.manual_seed(0)
    task = ThesisTask([tune()], [], ThesisRecipe(width=width, layers=layers, features=features))
    for array in task.network.parameters():  # Large, so that a wrong input shows.
        torch.nn.init.normal_(array, std=0.5)
    return task


def predictor(features=EVERYTHING, **details):
    return Thesis(untrained(features).model_file(details))


def play(model, line, delay=0):
    engine, bits = Engine(model, all_notes=True), []
    engine.set_beat(line.beat)
    for pitch, onset, length in zip(line.pitches, line.times + delay, line.durations, strict=True):
        bits.append(engine.note_on(pitch, onset).surprisal)
        engine.note_off(pitch, onset + length)
    return bits


def features_after(*notes, key="C"):
    """Each feature of the last (pitch, onset, duration): a value, or the place that is hot."""
    context, vector = np.zeros(1, thesis.CONTEXT)[0], np.empty(thesis.SIZE, np.float32)
    for note in notes:
        thesis.encode(context, *note, 0.6, thesis.parse_key(key), (1.0, 20.0, 1.5), vector)
    parts = {name: vector[thesis.columns([name])] for name in thesis.FEATURES}
    return {
        name: part[0] if len(part) == 1 else part.argmax() if part.any() else None
        for name, part in parts.items()
    }


def test_all_fifteen_features_of_a_note():
    notes = (60, 0.0, 0.5), (64, 0.6, 0.2), (67, 0.9, 0.2), (64, 1.95, 0.9)
    assert features_after(*notes, key="A minor") == pytest.approx(
        {
            "pitch": 64,
            "duration": 0.9,
            "symbolic_duration": 7,  # A dotted beat.
            "interval": 36 - 3,
            "onset": 1.95 / 20,
            "contour": 0,
            "pitch_class": 4,
            "beat_position": 0.25,
            "ioi": 0.7,
            "scale_degree": 4,
            "key_membership": 1,
            "is_repeated_pitch": 1,
            "register": 1,
            "phrase": 1,
            "cpintfip": 36 + 4,
        }
    )


def test_undefined_and_out_of_range_values_are_zeros_and_times_are_capped():
    first = features_after((61, 0.0, 0.5))
    assert (first["interval"], first["contour"], first["scale_degree"]) == (None, None, None)
    assert (first["ioi"], first["phrase"], first["key_membership"]) == (0, 1, 0)
    leap = features_after((35, 0.0, 0.5), (72, 30.0, 3.0))
    assert (leap["interval"], leap["cpintfip"], leap["contour"]) == (None, None, 2)
    assert (leap["duration"], leap["onset"], leap["ioi"], leap["register"]) == (1, 1, 1, 2)


def test_only_the_last_five_pitches_count_as_repeated():
    def repeated(between):
        notes = [(pitch, float(n), 0.5) for n, pitch in enumerate([60, *[62] * between, 60])]
        return features_after(*notes)["is_repeated_pitch"]

    assert (repeated(4), repeated(5)) == (1, 0)


def test_a_note_on_the_beat_is_not_rounded_to_just_before_it():
    positions = [
        features_after((60, n * 480 * (0.6 / 480), 0.1))["beat_position"] for n in range(99)
    ]
    assert max(positions) < 1e-6


@pytest.mark.parametrize(
    ("text", "key"), [("C", 0), ("bb", 10), ("F# minor", 18), ("Bbm", 22), ("Cb major", 11)]
)
def test_keys_are_read_as_musicians_write_them(text, key):
    assert thesis.parse_key(text) == key


@pytest.mark.parametrize("text", ["", "H", "C dorian", "#"])
def test_other_text_is_not_a_key(text):
    with pytest.raises(SurpriseError, match="is not a key"):
        thesis.parse_key(text)


@pytest.mark.parametrize(
    ("features", "width", "layers"),
    [(EVERYTHING, 20, 2), (("ioi", "pitch"), 7, 3), *(((name,), 5, 1) for name in EVERYTHING)],
)
def test_any_features_width_and_depth_play_as_in_torch(features, width, layers):
    task = untrained(features, width, layers)
    played = play(Thesis(task.model_file({})), tune())
    assert played == pytest.approx(task.surprisals([tune()])[0], abs=0.001)


@pytest.mark.parametrize("features", [EVERYTHING, ("pitch",)])
def test_it_conforms(features):
    check_predictor(predictor(features))


def test_the_expectation_at_key_down_is_revised_at_release():
    engine = Engine(predictor())
    engine.note_on(60, 0.0)
    provisional = engine.expectation
    engine.note_off(60, 0.1)
    assert not np.allclose(engine.expectation.probabilities, provisional.probabilities)


def test_a_held_note_ends_at_the_next_key_down():
    legato, released = (Engine(predictor(), all_notes=True) for _ in range(2))
    legato.note_on(60, 0.0)
    released.note_on(60, 0.0)
    released.note_off(60, 0.3)
    assert legato.note_on(62, 0.3) == released.note_on(62, 0.3)


def test_late_in_a_show_onsets_count_from_the_first_note():
    model = predictor(("pitch", "onset"))
    assert play(model, tune(), delay=3600) == pytest.approx(play(model, tune(), delay=-1), abs=1e-4)


def test_a_given_key_is_kept():
    def first_bits(key):
        return play(predictor(("scale_degree",), key=thesis.parse_key(key)), tune(8))

    assert first_bits("C") != first_bits("Db")


def test_int8_is_close_to_float32():
    exact, narrow = (play(predictor(precision=name), tune()) for name in ("float32", "int8"))
    assert 0 < np.abs(np.subtract(exact, narrow)).mean() < 0.05


def test_without_a_file_it_says_how_to_make_one():
    with pytest.raises(SurpriseError, match="surprise-live import"):
        Engine("thesis")


@pytest.mark.parametrize("change", [{"features": ["pitch"]}, {"max_ioi": 0}, {"key": 24}])
def test_a_description_that_does_not_fit_is_refused(tmp_path, change):
    model = untrained().model_file({})
    ModelFile("thesis", model.arrays, model.details | change).save(tmp_path / "m")
    with pytest.raises(SurpriseError, match="not a whole thesis model"):
        Engine(tmp_path / "m")
