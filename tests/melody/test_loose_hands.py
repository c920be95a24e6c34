"""Hands that do not land together: early, alternating, rolled, or moving under a held note."""

from random import Random

import pytest

from surprise_live.ensemble import Ensemble
from surprise_live.messages import Note
from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.scoring import Scoring
from tests.melody.playing import BEAT, CHORDS, events, melody, two_hands, whole

TOUCHES = pytest.mark.parametrize(("right", "left"), [(80, 80), (92, 56)])
CADENCE = [(46, 53, 62, 70), (41, 53, 60, 69), (43, 55, 62, 70), (39, 55, 63, 67), (41, 57, 65, 72)]


def tune_over_bass(late, right, left, key=0):
    pitches = [74, 72, 70, 72, 74, 77, 75, 74, 72, 72, 69, 72, 74, 70, 67, 70]
    tune = [(p + key, 1 + i * BEAT, 1.47 + i * BEAT, right) for i, p in enumerate(pitches)]
    bass = [
        ((46, 41)[index % 2] + key, onset + late, onset + late + 0.2, left)
        for index, (_, onset, _, _) in enumerate(tune)
    ]
    return tune, bass


@TOUCHES
@pytest.mark.parametrize("late", [-0.045, -0.025, -0.01, 0.02, 0.045])
def test_a_bass_that_is_early_or_late_leaves_the_same_melody(late, right, left):
    for key in range(-5, 7):
        tune, bass = tune_over_bass(late, right, left, key)
        assert melody(tune + bass) == whole(tune), key


@TOUCHES
@pytest.mark.parametrize("late", [-0.045, -0.025])
def test_after_the_first_chord_a_show_never_sends_an_early_bass(late, right, left):
    tune, bass = tune_over_bass(late, right, left)
    ensemble = Ensemble(Scoring(harmony="off"), load_predictor(DEFAULT_MODEL))
    sent = [message for event in events(tune + bass) for message in ensemble.handle(event)]
    notes = [(note.pitch, note.time) for note in sent if isinstance(note, Note)]
    assert notes == whole(bass[:1] + tune)


@TOUCHES
@pytest.mark.parametrize("late", [-0.08, 0.1, BEAT / 2])
def test_hands_that_never_strike_together_are_two_once_they_have_overlapped(late, right, left):
    for key in range(-5, 7):
        tune, bass = tune_over_bass(late, right, left, key)
        heard = melody(tune + bass)
        assert [note for note in heard if note not in whole(bass[:1])] == whole(tune), key


@TOUCHES
@pytest.mark.parametrize("gap", [0.004, 0.02, 0.045])
def test_rolled_chords_give_their_top_notes(gap, right, left):
    for key in range(-5, 7):
        notes = [
            (pitch + key, 1.1 * bar + gap * finger, 1.1 * bar + 1, right if finger == 3 else left)
            for bar, chord in enumerate(CADENCE * 2)
            for finger, pitch in enumerate(chord)
        ]
        assert melody(notes) == whole(notes[3::4]), key


@pytest.mark.parametrize("strokes", [[(0, 1, 2)], [(0,), (2,), (1,), (2,)]])
@pytest.mark.parametrize("close", [0, 8])
def test_a_left_hand_that_swells_does_not_take_over_from_a_held_note(strokes, close):
    for seed in range(8):
        tune, left = two_hands("a block chord", Random(seed), spread=0.01)
        pitch, onset, _, velocity = tune[-1]
        tune[-1] = pitch, onset, 28, velocity
        swell = [
            (CHORDS[step // 4 % 2][tone] + pitch - 72 + close, on, on + 0.36, 60 + 2 * step)
            for step in range(28)
            for tone in strokes[step % len(strokes)]
            if (on := 16 + 0.4 * step)
        ]
        assert melody(tune + left + swell) == whole(tune), seed


@pytest.mark.parametrize("left_hand", ["a block chord", "repeated chords", "Alberti bass"])
@pytest.mark.parametrize("leap", [-6, 1, 6, 13, 20])
def test_a_wrong_note_over_a_left_hand_is_still_the_melody(left_hand, leap):
    for seed in range(10):
        tune, left = two_hands(left_hand, Random(seed), spread=0.02)
        pitch, *stroke = tune[10 + seed]
        tune[10 + seed] = pitch + leap, *stroke
        assert melody(tune + left) == whole(tune), seed
