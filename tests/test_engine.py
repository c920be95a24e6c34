import math
import pickle
import random

import numpy as np
import pytest

from surprise_live import Engine
from surprise_live.conformance import check_predictor
from surprise_live.messages import to_json
from surprise_live.model.lstm import LstmPredictor
from tests.support import SCALE


def play(engine, pitches, start=0.0, gap=0.4):
    notes = []
    for index, pitch in enumerate(pitches):
        notes.append(engine.note_on(pitch, time=start + index * gap))
        engine.note_off(pitch, time=start + (index + 0.9) * gap)
    return notes


def bits(notes):
    return [note.surprisal for note in notes]


def wander(seed, length):
    rng = random.Random(seed)
    return [rng.randint(55, 79) for _ in range(length)]


@pytest.mark.parametrize("seed", range(3))
def test_surprisal_is_a_look_up_in_the_expectation_before_it(engine, seed):
    rng = random.Random(seed)
    for index in range(300):
        expected, pitch = engine.expectation, rng.randrange(128)
        probabilities = expected.probabilities
        assert probabilities.shape == (128,)
        assert probabilities.min() > 0
        assert probabilities.sum() == pytest.approx(1)
        assert expected.entropy == pytest.approx(-probabilities @ np.log2(probabilities))
        note = engine.note_on(pitch, time=index / 4)
        engine.note_off(pitch, time=index / 4 + 0.1)
        assert (note.index, note.probability) == (index, probabilities[pitch])
        assert (note.surprisal, note.entropy) == (-math.log2(note.probability), expected.entropy)


def test_a_repeated_motif_stops_surprising(engine):
    motif = [61, 70, 63, 58, 66, 69]
    heard = bits(play(engine, motif * 5))
    assert np.mean(heard[:6]) > 4
    assert np.mean(heard[-6:]) < 1.5


def test_a_late_note_is_a_timing_surprise_and_a_first_note_has_none(engine):
    notes = play(engine, SCALE * 2)
    assert notes[0].timing_surprisal is None
    assert notes[-1].timing_surprisal < 1.5
    assert engine.note_on(72, time=notes[-1].time + 1.9).timing_surprisal > 4


@pytest.mark.parametrize("shift", [-12, -5, 1, 12])
def test_a_melody_scores_the_same_in_any_key(shift):
    tune = wander(1, 60)
    moved = play(Engine(), [pitch + shift for pitch in tune])
    assert bits(moved)[1:] == pytest.approx(bits(play(Engine(), tune))[1:], abs=0.05)


def test_when_the_work_is_done_changes_no_value():
    tune = wander(2, 40)
    lazy, eager = Engine(all_notes=True), Engine(all_notes=True)
    for index, pitch in enumerate(tune):
        assert lazy.note_on(pitch, index / 3) == eager.note_on(pitch, index / 3)
        eager.prepare()
        eager.prepare()


def test_an_expectation_that_was_handed_out_never_changes(engine):
    play(engine, SCALE)
    kept = engine.expectation
    copy = kept.probabilities.copy()
    play(engine, SCALE, start=4)
    assert np.array_equal(kept.probabilities, copy)


def test_reset_gives_a_new_engine(engine):
    first = play(engine, SCALE)
    engine.reset()
    assert play(engine, SCALE) == first


@pytest.mark.parametrize(
    ("options", "rest", "forgets"),
    [({}, 59.5, False), ({}, 60.5, True), ({"silence": 2}, 3, True), ({"silence": 0}, 999, False)],
)
def test_silence_resets(options, rest, forgets):
    engine = Engine(**options)
    first = play(engine, SCALE)
    again = play(engine, SCALE, start=3.2 + rest)
    assert (bits(again) == bits(first)) == forgets
    assert (again[0].index, again[0].position) == (8, 0 if forgets else 8)


def test_a_long_held_note_is_not_silence(engine):
    engine.note_on(60, time=0)
    engine.note_off(60, time=90)
    assert engine.note_on(62, time=90.1).position == 1


@pytest.mark.parametrize("between", [lambda engine: None, Engine.prepare, lambda e: e.expectation])
def test_a_rolled_chord_scores_as_if_only_its_top_note_were_played(between):
    chord, alone = Engine(), Engine()
    play(chord, SCALE)
    play(alone, SCALE)
    notes = []
    for pitch, time in [(67, 3.2), (71, 3.205), (74, 3.21)]:
        notes.append(chord.note_on(pitch, time))
        between(chord)
    expected = alone.note_on(74, 3.21)
    assert notes[-1].replaces
    notes[-1].replaces, notes[-1].confidence = False, 1.0
    assert notes[-1] == expected
    assert np.array_equal(chord.expectation.probabilities, alone.expectation.probabilities)


def test_a_fork_asks_what_if_without_disturbing_the_original(engine):
    undisturbed = Engine()
    for each in (engine, undisturbed):
        play(each, SCALE)
        each.note_on(74, time=3.2)
    twin = engine.fork()
    assert twin.note_on(79, time=3.21) == undisturbed.fork().note_on(79, time=3.21)
    play(twin, wander(3, 20), start=4)
    assert play(engine, [77, *SCALE], start=3.21) == play(undisturbed, [77, *SCALE], start=3.21)


def test_velocity_zero_is_a_release(engine):
    engine.note_on(60, time=0)
    assert engine.note_on(60, time=0.2, velocity=0) is None
    assert engine.note_on(62, time=0.4).index == 1


@pytest.mark.parametrize(
    ("note", "cause"),
    [
        ((128, 2), "pitch"),
        ((-1, 2), "pitch"),
        ((60, 2, 128), "velocity"),
        ((60, math.nan), "time"),
        ((60, math.inf), "time"),
        ((60, 0.5), "went back"),
    ],
)
def test_a_bad_note_is_refused_and_changes_nothing(engine, note, cause):
    clean = Engine()
    for each in (engine, clean):
        each.note_on(60, time=1)
    with pytest.raises(ValueError, match=cause):
        engine.note_on(*note)
    assert engine.note_on(62, time=2) == clean.note_on(62, time=2)


def test_numpy_numbers_are_welcome(engine):
    note = engine.note_on(np.int8(60), np.float32(0.5), np.uint8(90))
    assert (type(note.pitch), type(note.time), type(note.velocity)) == (int, float, int)


def test_the_bundled_predictor_keeps_the_plugin_promises():
    check_predictor(LstmPredictor())


def test_the_conformance_check_catches_a_fork_that_shares_state():
    class Careless(LstmPredictor):
        def fork(self):
            return self

    with pytest.raises(AssertionError, match="forks"):
        check_predictor(Careless())


@pytest.mark.parametrize("release", [13.99, 14.01])
@pytest.mark.parametrize("opening", [SCALE[:6], []])
def test_a_chord_held_for_eleven_seconds_is_not_silence(engine, opening, release):
    engine.silence = 10
    play(engine, opening)
    for pitch in (48, 55, 72):
        engine.note_on(pitch, time=3)
    for pitch in (48, 55, 72) if release < 14 else ():
        engine.note_off(pitch, release)
    assert not engine.lapse(14)


def test_keys_that_are_never_released_do_not_put_off_the_reset(engine):
    for time, pitch in enumerate(SCALE):
        engine.note_on(pitch, time)
    assert engine.note_on(60, time=80).position == 0


def test_a_fork_cannot_write_into_its_parent_s_expectation(engine):
    play(engine, SCALE)
    with pytest.raises(ValueError, match="read-only"):
        engine.fork().expectation.probabilities[:] = 1


def test_an_engine_pickles_in_the_middle_of_a_chord(engine):
    play(engine, SCALE)
    engine.note_on(48, time=4)
    twin = pickle.loads(pickle.dumps(engine))
    results = [
        (each.note_on(76, 4.01), each.key, each.end_chord().surprisal, play(each, SCALE, start=5))
        for each in (engine, twin)
    ]
    assert results[0] == results[1]


def test_keys_and_chords_score_alike_whether_or_not_anyone_asks_in_between():
    rng, lazy, eager = random.Random(0), Engine(), Engine()
    for onset in range(30):
        for pitch in sorted(rng.sample(range(48, 84), rng.randint(1, 4))):
            for each in (lazy, eager):
                each.note_on(pitch, onset / 2)
            eager.prepare()
            assert lazy.key == eager.key
        chord = eager.end_chord()
        for each in (lazy, eager):
            each.note_off(pitch, onset / 2 + 0.3)
        assert to_json(lazy.chord) == to_json(chord)


def test_harmony_changes_no_melody_note_and_can_be_off():
    off = Engine(harmony="off")
    assert play(off, wander(4, 30)) == play(Engine(), wander(4, 30))
    assert (off.key.surprisal, off.end_chord(), off.next_harmony) == (None, None, None)
