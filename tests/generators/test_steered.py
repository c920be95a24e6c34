from itertools import islice

import numpy as np
import pytest

from surprise_live import Engine
from surprise_live.analysis.rows import score_events
from surprise_live.demo import demo_events
from surprise_live.ensemble import Ensemble
from surprise_live.events import NoteOff, NoteOn
from surprise_live.generation import Cue, Manner, check_generator
from surprise_live.generation.composing import Prompt
from surprise_live.generation.scales import MODES
from surprise_live.midi.reader import MidiFile
from surprise_live.model.loading import load_predictor
from surprise_live.scoring import Scoring
from surprise_plugins.generators.metre import PULSE, Metre, pulse_of
from surprise_plugins.generators.steered import Steered
from surprise_plugins.listeners.style import STYLES, StyleFinder


def steady(bits):
    return lambda index, seconds: bits


def play(cue, **manner):
    return list(Steered(Manner(**{"seed": 0} | manner)).propose(cue))


def bits_of(notes):
    return np.array([note.surprisal for note in notes])


@pytest.fixture(scope="module")
def ode():
    tune = (event for event in demo_events() if event.pitch >= 60)
    return Prompt(islice(tune, 60), load_predictor("lstm"))


def test_it_keeps_the_promises_of_a_generator():
    check_generator(Steered)


def test_the_check_catches_a_generator_that_misreports():
    class Boastful(Steered):
        def propose(self, cue):
            return (note._replace(surprisal=3) for note in super().propose(cue))

    with pytest.raises(AssertionError, match="the surprisal that the Engine will"):
        check_generator(Boastful)


def test_a_low_target_is_met_without_a_loop(engine):
    notes = play(Cue(engine, target=steady(1.5), notes=200))
    pitches = [note.pitch for note in notes]
    assert bits_of(notes).mean() == pytest.approx(1.5, abs=0.1)
    assert len({tuple(pitches[i : i + 4]) for i in range(197)}) > 60


def test_a_high_target_is_met_without_noise(engine):
    notes = play(Cue(engine, target=steady(5), notes=200))
    pitches = np.array([note.pitch for note in notes])
    assert bits_of(notes).mean() == pytest.approx(5, abs=0.1)
    assert np.abs(np.diff(pitches)).mean() < 5
    assert max(np.isin((pitches - tonic) % 12, MODES["major"]).mean() for tonic in range(12)) > 0.72


def test_a_model_with_no_sense_of_time_can_be_steered():
    notes = play(Cue(Engine("temperley"), target=steady(3.5), notes=60))
    assert bits_of(notes).mean() == pytest.approx(3.5, abs=0.1)
    assert len({round(gap, 3) for gap in np.diff([note.time for note in notes])}) > 1


def test_without_lookahead_a_knob_is_read_once_for_each_note_and_takes_effect_at_once(ode):
    readings = []

    def knob(index, seconds):
        readings.append(index)
        return 2 if index < 20 else 5

    cue = Cue(ode.engine, ode.melody, ode.end + 1, at_once=True, target=knob)
    answer = Steered(Manner(seed=0, lookahead=0)).propose(cue)
    assert next(answer).time == cue.start
    assert readings == [0]
    bits = bits_of(islice(answer, 29))
    assert bits[:19].mean() == pytest.approx(2, abs=0.4)
    assert bits[19:].mean() == pytest.approx(5, abs=0.6)


def test_an_impossible_target_is_forgiven_when_the_knob_comes_back(engine):
    cue = Cue(engine, target=lambda index, seconds: 16 if index < 40 else 3, notes=80)
    notes = play(cue, keys=(60, 72), lookahead=0)
    assert bits_of(notes[55:]).mean() == pytest.approx(3, abs=0.4)


@pytest.mark.parametrize("seed", range(4))
def test_the_tempo_does_not_drift(engine, seed):
    tempo = np.random.default_rng(seed).uniform(50, 200)
    times = np.array([n.time for n in play(Cue(engine, notes=400), tempo=tempo, seed=seed)])
    twelfths = times * tempo / 60 * 12
    assert np.abs(twelfths - twelfths.round()).max() < 0.01
    assert 0.3 < np.diff(times[-150:]).mean() * tempo / 60 < 1


def test_a_continuation_falls_on_the_pulse_of_the_prompt(ode):
    first, *_ = play(Cue(ode.engine, ode.melody, ode.end, notes=4))
    assert first.time - ode.melody[-1].time == pytest.approx(2 * 0.36, abs=1e-3)


def test_each_answer_is_new(ode):
    generator, cue = Steered(Manner(seed=0)), Cue(ode.engine, ode.melody, ode.end, notes=24)
    assert list(generator.propose(cue)) != list(generator.propose(cue))


def test_a_cold_temperature_is_more_predictable_than_a_hot_one(engine):
    cold, hot = (play(Cue(engine, notes=100), temperature=t) for t in (0.3, 3))
    assert bits_of(cold).mean() + 1 < bits_of(hot).mean()


def test_variations_keep_the_rhythm_and_stray_further_for_more_bits(ode):
    theme, changed = ode.melody, []
    for bits in (1.5, 4):
        cue = Cue(ode.engine, theme, ode.end, target=steady(bits), notes=len(theme), theme=theme)
        notes = play(cue)
        assert bits_of(notes).mean() == pytest.approx(bits, abs=0.15)
        gaps = [np.diff([note.time for note in line]) for line in (notes, theme)]
        assert gaps[0] == pytest.approx(gaps[1], abs=1e-3)
        changed.append(np.mean([a.pitch != b.pitch for a, b in zip(notes, theme, strict=True)]))
    assert 0 < changed[0] < 0.4 < changed[1]


def test_a_silence_inside_a_theme_is_planned_for():
    events = [
        event
        for time, pitch in [(0, 60), (0.5, 64), (70, 67), (70.5, 65)]
        for event in (NoteOn(time, pitch, 80), NoteOff(time + 0.4, pitch))
    ]
    prompt = Prompt(events, load_predictor("lstm"))
    notes = play(Cue(prompt.engine, prompt.melody, prompt.end, notes=4, theme=prompt.melody))
    assert notes[2].surprisal == pytest.approx(Engine().note_on(notes[2].pitch, 0).surprisal)


@pytest.mark.parametrize(("pattern", "pulses"), [([2, 1, 1, 1, 1], 3), ([2, 1, 1, 2, 2, 1, 1], 2)])
def test_a_jig_is_counted_in_threes_and_a_march_in_twos(pattern, pulses):
    onsets = 0.2 * np.cumsum([0, *pattern * 4])
    onsets += np.random.default_rng(0).normal(0, 0.004, len(onsets))
    assert pulse_of(onsets) == pytest.approx(0.2, rel=0.03)
    assert Metre.of(onsets, 0.2) == (0.2, pulses * PULSE, 0)


def test_a_style_moves_the_listener_and_keeps_the_target(engine):
    def heard(notes):
        finder = StyleFinder()
        for note in notes:
            finder = finder.after(note.pitch, note.time)
        return STYLES[finder.probabilities.argmax()]

    for style in ("jazz", "hymn"):
        notes = play(Cue(engine, target=steady(2.5), notes=48), style=style, tempo=100)
        assert heard(notes) == style
        assert bits_of(notes).mean() == pytest.approx(2.5, abs=0.1)


@pytest.fixture(scope="module")
def two_hands():
    events = []
    for beat, pitch in enumerate(2 * [72, 74, 76, 77, 79, 77, 76, 74]):
        keys = (pitch, 48, 55)
        events += [NoteOn(0.5 * beat, key, 90 if key == pitch else 50) for key in keys]
        events += [NoteOff(0.5 * beat + 0.45, key) for key in keys]
    return Prompt(events, load_predictor("lstm"))


def test_a_bass_line_after_two_handed_playing_waits_until_it_will_be_heard(two_hands):
    cue = Cue(two_hands.engine, two_hands.melody, two_hands.end, target=steady(3), notes=12)
    notes = play(cue, keys=(36, 48))
    heard = Prompt(MidiFile(two_hands.followed_by(notes)).events(), load_predictor("lstm"))
    assert [key.pitch for key in heard.melody[-12:]] == [note.pitch for note in notes]


def test_a_live_answer_comes_at_once_even_with_a_key_and_the_pedal_down(two_hands):
    engine = two_hands.engine.fork()
    engine.sustain(True, 8.0)
    engine.note_on(84, 8.0)
    notes = play(Cue(engine, two_hands.melody, 8.2, at_once=True, notes=12), keys=(36, 48))
    assert notes[0].time == 8.2
    assert len(notes) == 12


@pytest.mark.parametrize("seed", range(12))
def test_after_any_prompt_the_file_scores_as_planned(seed):
    random, predictor = np.random.default_rng(seed), load_predictor("lstm")
    gaps = 0.03 * 1.5**seed * random.choice([0, 1, 1, 1, 1.5, 2], random.integers(1, 30))
    events = [
        event
        for time, pitch in zip(gaps.cumsum(), random.integers(0, 128, len(gaps)), strict=True)
        for event in (NoteOn(time, int(pitch), 80), NoteOff(time + random.random(), int(pitch)))
    ]
    prompt = Prompt(sorted(events, key=lambda event: event.time), predictor)
    theme = prompt.melody if seed % 4 == 0 else ()
    cue = Cue(prompt.engine, prompt.melody, prompt.end, False, steady(4), 60, theme)
    notes = play(cue, lookahead=0, temperature=3)
    written = MidiFile(prompt.followed_by(notes)).events()
    scored = [row.note for row in score_events(written, Ensemble(Scoring(), predictor))]
    assert bits_of(scored[len(prompt.melody) :]) == pytest.approx(bits_of(notes), abs=0.02)


def test_a_continuation_begins_in_the_chord_that_the_prompt_ends_on():
    chords = [(48, 55, 64, 72), (53, 57, 65, 72), (43, 55, 62, 71), (44, 51, 56, 72)]
    events = []
    for time, chord in enumerate(chords):
        events += [NoteOn(time, pitch, 80) for pitch in chord]
        events += [NoteOff(time + 0.9, pitch) for pitch in chord]
    prompt = Prompt(events, load_predictor("lstm"))
    notes = play(prompt.cue(steady(4), 24), tempo=200)
    opening = {note.pitch % 12 for note in notes if note.time < prompt.end + 4}
    assert opening & {8, 3}
    assert not opening & {9, 4, 11}
