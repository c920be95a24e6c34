"""The note finder, on sounds whose notes are known because they are made here."""

import doctest
import itertools
import tracemalloc

import numpy as np
import pytest
from numba.core import event as numba_events

from surprise_live.errors import SurpriseError
from surprise_live.events import NoteOff, NoteOn
from surprise_live.model.store import ModelFile
from surprise_live.sound.notes import RATE, NoteFinder, finder, tuning
from surprise_live.sound.notes.network import FITTED
from surprise_live.sound.notes.onsets import Onset
from surprise_live.sound.notes.tuning import Tuning

TUNE = [60, 62, 64, 64, 67, 65, 72, 59]
GAP, LEAD_IN = 0.3, 0.2
every_instrument = pytest.mark.parametrize("instrument", ["line", "voice", "keys"])


def seconds(length):
    return np.arange(round(length * RATE)) / RATE


def tone(pitch, length, vibrato=0.0):
    time = seconds(length)
    hertz = 440 * 2 ** ((pitch - 69 + vibrato * np.sin(2 * np.pi * 5.5 * time)) / 12)
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    partials = sum(np.sin(n * phase) / n for n in range(1, 7) if n * hertz[0] < RATE / 2)
    return 0.1 * partials * np.minimum(time / 0.005, 1) * np.minimum(time[::-1] / 0.02, 1)


def played(pitches, length=0.22, gains=itertools.repeat(1)):  # noqa: B008
    """Each item is a pitch or a chord. They are GAP apart, after LEAD_IN."""
    sound = np.zeros(round((LEAD_IN + len(pitches) * GAP + length + 0.3) * RATE))
    for index, (chord, gain) in enumerate(zip(pitches, gains, strict=False)):
        notes = sum(tone(pitch, length) for pitch in np.atleast_1d(chord))
        sound[round((LEAD_IN + index * GAP) * RATE) :][: len(notes)] += gain * notes
    return sound


def heard(sound, instrument="line"):
    listener = NoteFinder(instrument)
    return listener.hear(sound.astype(np.float32)) + listener.finish()


def notes_in(sound, instrument="line"):
    return [event for event in heard(sound, instrument) if isinstance(event, NoteOn)]


def pitches_in(sound, instrument="line"):
    return [note.pitch for note in notes_in(sound, instrument)]


def jumble(seed):
    """Overlapping tones of any pitch and length, over noise."""
    random = np.random.default_rng(seed)
    sound = random.normal(0, 0.002, 3 * RATE)
    for start in random.integers(0, len(sound), 40):
        note = tone(random.uniform(35, 95), random.uniform(0.04, 0.6))[: len(sound) - start]
        sound[start : start + len(note)] += note * random.uniform(0.2, 1)
    return sound.astype(np.float32)


@every_instrument
def test_a_tune_comes_back_with_its_own_times(instrument):
    events = heard(played(TUNE), instrument)
    presses, releases = events[::2], events[1::2]
    onsets = LEAD_IN + GAP * np.arange(len(TUNE))
    assert [note.pitch for note in presses] == [note.pitch for note in releases] == TUNE
    assert [note.time for note in presses] == pytest.approx(onsets, abs=0.02)
    assert [note.time for note in releases] == pytest.approx(onsets + 0.22, abs=0.04)
    delays = [note.arrived for note in presses] - onsets
    assert np.median(delays) <= (0.125 if instrument == "voice" else 0.06)
    assert all(note.confidence > 0.7 and note.port == "sound" for note in presses)


@pytest.mark.parametrize("instrument", ["line", "keys"])
def test_notes_are_found_across_the_range(instrument):
    pitches = [40, 45, 52, 57, 69, 76, 81, 88, 93, 99]
    assert pitches_in(played(pitches), instrument) == pitches


def test_keys_hears_each_note_of_a_chord():
    chords = [[48, 64, 67], [53, 62, 69], [55, 59, 65]]
    notes = notes_in(played(chords), "keys")
    found = sorted((round((note.time - LEAD_IN) / GAP), note.pitch) for note in notes)
    assert found == [(index, pitch) for index, chord in enumerate(chords) for pitch in chord]


@pytest.mark.parametrize(("instrument", "vibrato"), [("line", 0.3), ("voice", 0.7), ("keys", 0)])
def test_a_long_note_is_one_note(instrument, vibrato):
    on, off = heard(np.pad(tone(69, 6, vibrato), RATE // 2), instrument)
    assert (on.pitch, off.time) == (69, pytest.approx(6.5, abs=0.08))


@pytest.mark.parametrize("cents", [-40, 40])
def test_an_instrument_that_is_nearly_a_quarter_tone_out_keeps_its_notes(cents):
    slips = np.concatenate([np.zeros(8), np.tile([0.15, -0.15], 4)])
    assert pitches_in(played(2 * TUNE + slips + cents / 100)) == 2 * TUNE


def test_a_singer_who_sinks_by_a_semitone_keeps_the_same_notes():
    assert pitches_in(played(6 * TUNE - np.linspace(0, 1, 48)), "voice") == 6 * TUNE


def test_after_a_long_rest_notes_are_named_from_concert_pitch_again():
    sinking = Tuning()
    assert {sinking.name(60 - index / 50, index / 2)[0] for index in range(50)} == {60}
    assert sinking.name(59, time=60)[0] == 59


def test_pitches_with_no_tuning_stay_near_their_nearest_notes():
    aimless, pitches = Tuning(), np.random.default_rng(0).uniform(50, 70, 2000)
    names = [aimless.name(pitch, 0)[0] for pitch in pitches]
    assert np.mean(names == pitches.round()) > 0.85


def hum(hertz, numbers):
    return sum(np.sin(2 * np.pi * hertz * n * seconds(1)) / n for n in numbers)


HISS = np.random.default_rng(0).normal(size=RATE)
NOT_NOTES = {
    "silence": np.zeros(RATE),
    "an offset": np.ones(RATE),
    "hiss": HISS,
    "rumble": np.cumsum(HISS) / 100,
    "clicks": 1.0 * (np.arange(RATE) % 4000 == 500),
    **{
        f"{hertz} Hz with harmonics {list(numbers)}": hum(hertz, numbers)
        for hertz in (50, 60)
        for numbers in ([1], range(1, 6), [1, 3, 5, 7], [2, 4, 6], range(1, 20))
    },
}


@every_instrument
@pytest.mark.parametrize("name", NOT_NOTES)
def test_what_is_not_music_gives_no_notes_at_any_gain(instrument, name):
    sound = NOT_NOTES[name]
    assert heard(np.concatenate([1e-5 * sound, 0.5 * sound]), instrument) == []


def test_a_tune_is_heard_over_hum_and_hiss():
    sound = played(TUNE)
    sound += np.resize(0.01 * hum(50, range(1, 8)) + 0.005 * HISS, len(sound))
    assert pitches_in(sound) == TUNE


@pytest.mark.parametrize("gain", [1e-4, 30])
def test_gain_changes_neither_notes_nor_velocities(gain):
    sound = played(TUNE, gains=[1, 0.5, 1, 2, 1, 0.3, 1, 1])
    for usual, scaled in zip(notes_in(sound), notes_in(gain * sound), strict=True):
        assert (scaled.pitch, scaled.velocity) == (usual.pitch, usual.velocity)
        assert scaled.time == pytest.approx(usual.time, abs=0.001)


def test_an_accent_has_a_higher_velocity():
    notes = notes_in(played([60, 62] * 4, gains=[1, 1, 1, 1, 3, 1, 0.3, 1]))
    usual, accent, ghost = (notes[index].velocity for index in (3, 4, 6))
    assert ghost + 10 < usual < accent - 10


@every_instrument
def test_block_size_changes_nothing(instrument):
    sound, listener = jumble(0), NoteFinder(instrument)
    cuts = np.cumsum(np.random.default_rng(1).choice([0, 1, 7, 159, 160, 161, 1000], 150))
    events = [event for block in np.split(sound, cuts) for event in listener.hear(block)]
    assert events + listener.finish() == heard(sound, instrument) != []


@every_instrument
@pytest.mark.parametrize("seed", range(3))
def test_events_are_orderly_whatever_is_played(instrument, seed):
    sound, held = jumble(seed)[:-77], set()
    events = heard(sound, instrument)
    for earlier, later in itertools.pairwise(events):
        assert earlier.time <= later.time
        assert earlier.arrived <= later.arrived
    for event in events:
        assert 0 <= event.time <= event.arrived <= len(sound) / RATE
        assert (event.pitch in held) == isinstance(event, NoteOff)
        held ^= {event.pitch}
        assert instrument == "keys" or len(held) <= 1
        if isinstance(event, NoteOn):
            assert 0 < event.confidence < 1
            assert 1 <= event.velocity <= 127
    assert events
    assert not held


def test_a_note_needs_no_sound_from_after_it_arrives():
    sound = jumble(0)
    note = notes_in(sound)[3]
    assert note in NoteFinder().hear(sound[: round(note.arrived * RATE)])


def test_finishing_decides_a_note_that_has_only_just_begun():
    listener = NoteFinder("voice")
    assert listener.hear(played([67])[: round((LEAD_IN + 0.085) * RATE)].astype(np.float32)) == []
    assert [(type(event), event.pitch) for event in listener.finish()] == [
        (NoteOn, 67),
        (NoteOff, 67),
    ]
    assert listener.finish() == []


@pytest.mark.parametrize("garbage", [np.nan, np.inf, -3e38, 10])
def test_a_broken_sample_does_not_spoil_what_follows(garbage):
    sound = played(TUNE)
    sound[100] = garbage
    assert pitches_in(sound) == TUNE


def test_nothing_compiles_or_grows_while_it_listens():
    listener, sound = NoteFinder("keys"), jumble(0)
    with numba_events.install_recorder("numba:compiler_lock") as compiling:
        listener.hear(sound)
    assert not compiling.buffer
    tracemalloc.start()
    listener.hear(sound)
    before, _ = tracemalloc.get_traced_memory()
    listener.hear(sound)
    listener.hear(sound)
    after, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert after - before < 4000


def test_mistakes_are_explained():
    with pytest.raises(SurpriseError, match="use line, voice, keys"):
        NoteFinder("kazoo")
    with pytest.raises(SurpriseError, match="not mono"):
        NoteFinder().hear(np.zeros((100, 2), np.float32))


def test_the_weights_say_how_they_were_made():
    model = ModelFile.load(FITTED)
    assert model.digest() == NoteFinder().digest
    assert model.details["command"].endswith(f"fit --seed {model.details['seed']}")
    assert not any("audio" in source for source in model.details["data"])


@pytest.mark.parametrize("module", [finder, tuning])
def test_the_examples_in_docstrings_hold(module):
    assert doctest.testmod(module) == (0, pytest.approx(3, abs=1))


def test_keys_that_are_called_in_one_frame_are_all_left_down(monkeypatch):
    listener = NoteFinder("keys")
    listener.hear(np.zeros(RATE, np.float32))
    calls = iter([[Onset(0.95, 20, 48.0, 1.0), Onset(0.99, 36, 64.0, 1.0)]])
    monkeypatch.setattr(listener._onsets, "call", lambda *_: next(calls, []))
    events = listener.hear(np.zeros(finder.HOP, np.float32))
    assert [(type(event), event.pitch) for event in events] == [(NoteOn, 48), (NoteOn, 64)]
