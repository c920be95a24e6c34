import numpy as np
import pytest

from surprise_live import Engine
from surprise_live.conformance import check_predictor
from surprise_plugins.predictors import temperley
from tests.support import SCALE


def after(pitches):
    engine = Engine("temperley", all_notes=True)
    for index, pitch in enumerate(pitches):
        engine.note_on(pitch, index / 2)
    return engine.expectation.probabilities


def test_it_conforms():
    check_predictor(temperley.Temperley())


def test_it_is_the_ratio_of_two_melodies_probabilities():
    pitches, centres = np.arange(128), np.arange(128)[:, None]
    keys = [
        (share, np.array(profile)[(pitches - tonic) % 12])
        for share, profile in [(0.88, temperley.MAJOR), (0.12, temperley.MINOR)]
        for tonic in range(12)
    ]

    def probability(melody):
        total = 0
        for share, key in keys:
            joint, nearness = share * np.exp(-((centres[:, 0] - 68) ** 2) / 26.4), 1
            for pitch in melody:
                profile = key * nearness * np.exp(-((pitches - centres) ** 2) / 58)
                joint = joint * profile[:, pitch] / profile.sum(axis=1)
                nearness = np.exp(-((pitches - pitch) ** 2) / 14.4)
            total += joint.sum()
        return total

    heard = [67, 69, 71, 72]
    for pitch in (74, 73, 67):
        expected = probability([*heard, pitch]) / probability(heard)
        assert after(heard)[pitch] == pytest.approx(expected, rel=0.01)


def test_it_expects_near_notes_in_the_key():
    expected = after([*SCALE, 71, 69, 67])
    assert expected[69] > 10 * expected[68]
    assert expected[64] > 10 * expected[76]


def test_it_follows_a_new_key_after_a_long_time_in_one():
    up_and_down = SCALE + SCALE[-2:0:-1]
    expected = after(up_and_down * 100 + [pitch + 1 for pitch in up_and_down])
    assert expected[61] > 10 * expected[62]
