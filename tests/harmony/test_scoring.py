"""The bundled model's ear."""

import numpy as np
import pytest

from benchmarks.studies.harmony.playing import play
from surprise_live.conformance import check_harmony
from surprise_live.model.harmony.sets import MEMBERS, SETS, SIZES
from surprise_live.plugins.harmony import HarmonyModel
from surprise_live.scoring.harmony import Harmony
from tests.harmony.playing import CADENCE, C, actions_of, blocks


def ending(model, chord, before=CADENCE, **manner):
    return play(model, actions_of(blocks([*before, chord], **manner)))[1][-1]


def test_a_cadence_surprises_more_the_further_it_strays(model):
    endings = [C, (45, 64, 69, 72), (44, 63, 68, 72), (49, 65, 68, 72)]
    home, deceptive, flat_six, neapolitan = chords = [ending(model, chord) for chord in endings]
    assert [chord.name for chord in chords] == ["C", "Am", "Ab", "Dbmaj7"]
    assert home.surprisal < deceptive.surprisal < flat_six.surprisal < neapolitan.surprisal
    assert home.rarity == 0 < deceptive.rarity < 5 < min(flat_six.rarity, neapolitan.rarity)


def test_voicing_and_finger_order_do_not_change_a_chords_value(model):
    voicings = [C, C[::-1], (36, 43, 52, 60, 79, 88), (64, 67, 72)]
    chords = [ending(model, voicing, spread=0.003) for voicing in voicings]
    assert len({(chord.surprisal, chord.rarity) for chord in chords}) == 1


def test_rarity_forgives_a_thick_chord_but_not_a_wrong_note(model):
    thick, wrong = ending(model, (48, 62, 64, 67, 71)), ending(model, (48, 64, 67, 73))
    assert thick.surprisal > 6
    assert thick.rarity < 4.3 < wrong.rarity


@pytest.mark.parametrize(("shift", "tonic"), [(0, "C"), (3, "Eb"), (-5, "G")])
def test_the_tonic_is_expected_after_the_dominant_in_any_key(model, shift, tonic):
    *before, dominant = [[pitch + shift for pitch in chord] for chord in CADENCE]
    chord = ending(model, dominant, before)
    assert chord.next_chords[0][0] == tonic
    assert chord.next_chroma[shift % 12] > 0.5 > 0.1 > chord.next_chroma[(shift + 1) % 12]


@pytest.mark.parametrize("shift", [0, 2])
def test_an_odd_passage_is_remembered_even_in_another_key(model, shift):
    random = np.random.default_rng(0)
    odd = [np.sort(random.choice(np.arange(48, 80), 3, replace=False)) for _ in range(12)]
    _, chords = play(model, actions_of(blocks(odd + [chord + shift for chord in odd])))
    first, again = np.reshape([chord.surprisal for chord in chords], (2, 12))[:, 4:].mean(axis=1)
    assert again < first / 2


def test_each_chord_reports_the_expectation_that_scores_the_next(model):
    harmony = Harmony(model, "left")
    for time, pitches in enumerate(CADENCE):
        before = harmony.expectation
        for place, pitch in enumerate(pitches[::-1]):
            harmony.key_down(pitch, time + place / 100, 80, place > 0)
        chord = harmony.close_chord(time + 0.08)
        classes = sum({1 << pitch % 12 for pitch in pitches})
        assert (chord.time, chord.pitches, chord.voice) == (time, list(pitches), "left")
        assert chord.surprisal == pytest.approx(-np.log2(before.sets[classes]))
        assert chord.entropy == pytest.approx(-before.sets @ np.log2(before.sets))
        assert chord.next_chroma == pytest.approx(harmony.expectation.sets @ MEMBERS)
    harmony.reset()
    assert harmony.look_up(60, False) == Harmony(model).look_up(60, False)


class Thin(HarmonyModel):
    """The least that a plugin can be: any key is as likely, and small chords are likelier."""

    probabilities = np.full((2, 128), 1 / 128)

    def key_down(self, pitch, time, velocity, joins):
        pass

    def next_sets(self):
        return 0.25**SIZES / 1.25**12

    def reset(self):
        pass

    def fork(self):
        return type(self)()


def test_the_bundled_model_and_the_least_plugin_conform(model):
    check_harmony(model.fork())
    check_harmony(Thin())


def test_a_plugin_gets_names_and_rarity_for_nothing():
    keys, chords = play(Thin(), actions_of(blocks([C])))
    assert keys == [pytest.approx((7, 7))] * 4
    assert (chords[0].name, chords[0].rarity, chords[0].next_chords[0][0]) == ("C", 0, "C")


def test_the_check_names_a_broken_promise():
    class Stubborn(Thin):
        heard = 1

        def key_down(self, pitch, time, velocity, joins):
            self.heard += 1

        def next_sets(self):
            chances = np.arange(SETS) + self.heard
            return chances / chances.sum()

    with pytest.raises(AssertionError, match="forget everything on reset"):
        check_harmony(Stubborn())
