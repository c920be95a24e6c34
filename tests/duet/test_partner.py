"""The duet's decisions, on a clock that the test moves."""

import random
from statistics import fmean

import pytest

from surprise_live.events import Forget, NoteOff, NoteOn, Unplug
from surprise_live.messages import Key
from surprise_live.scoring import VoiceRule
from surprise_live.scoring.echoes import Echoes
from surprise_plugins.outputs.duet.partner import NEVER
from tests.duet.rehearsal import Rehearsal
from tests.support import SCALE


@pytest.mark.parametrize(("gap", "pause"), [(0.15, 0.5), (0.6, 0.9), (3, 2)])
def test_a_phrase_is_answered_once_after_a_pause_that_suits_its_pace(gap, pause):
    duet = Rehearsal()
    end = duet.play(SCALE, gap)
    assert not duet.keys
    duet.wait(1000)
    assert duet.notes[0].time == pytest.approx(end + pause)
    assert len(duet.notes) == len(SCALE)
    assert duet.is_silent
    assert duet.partner.due == NEVER


def test_a_held_melody_key_keeps_the_phrase_open_until_its_keyboard_is_unplugged():
    duet = Rehearsal(pause=0.3)
    duet.do(NoteOn(duet.play(SCALE), 72, 80, port="piano"))
    duet.do(Unplug(9, "piano"))
    duet.wait(100)
    assert duet.notes[0].time == pytest.approx(9.3)


@pytest.mark.parametrize("interruption", [lambda time: NoteOn(time, 60, 80), Forget])
@pytest.mark.parametrize("delay", [0.25, 0.31], ids=["about to enter", "in a note"])
def test_it_gives_way_at_once(interruption, delay):
    duet = Rehearsal(pause=0.3)
    moment = duet.play(SCALE) + delay
    duet.do(interruption(moment))
    assert duet.is_silent
    duet.wait(100)
    assert [key.time for key in duet.keys[1:]] == [moment] * (delay > 0.3)


def test_alone_it_starts_from_nothing_and_follows_the_knob():
    duet = Rehearsal(alone=True, surprise=1.5)
    duet.wait(30)
    duet.partner.surprise = 5
    duet.wait(60)
    fresh, bits = Rehearsal().ensemble.voices[None].engine, {}
    for key in duet.keys:
        if note := fresh.note_on(key.pitch, key.time, key.velocity):
            bits[key.time] = note.surprisal
    assert fmean(b for time, b in bits.items() if time < 30) == pytest.approx(1.5, abs=0.4)
    assert fmean(b for time, b in bits.items() if time > 31) == pytest.approx(5, abs=0.4)


def test_after_a_stall_it_does_not_rush_to_catch_up():
    steady, stalled = Rehearsal(alone=True), Rehearsal(alone=True)
    steady.wait(10)
    stalled.wait(steady.notes[0].time - 0.01)
    stalled.now += 5.01
    stalled.wait(15)
    assert [key.time - 5 for key in stalled.keys[:10]] == pytest.approx(
        [key.time for key in steady.keys[:10]]
    )


def test_it_answers_the_voice_that_played_last():
    duet = Rehearsal([VoiceRule(name="bass", keys=(0, 55))])
    duet.play([pitch + 12 for pitch in SCALE])
    duet.play([pitch - 24 for pitch in SCALE])
    duet.wait(100)
    assert fmean(key.pitch for key in duet.notes) < 56


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_played_it_has_one_note_at_a_time_and_none_over_a_high_key(seed):
    rng, duet, held = random.Random(seed), Rehearsal(alone=seed % 2), set()
    for _ in range(200):
        time, pitch = duet.now + rng.choice([0, 0.01, 0.2, 0.45, 1, 3]), rng.randrange(30, 100)
        if held and rng.random() < 0.65:
            duet.do(NoteOff(time, held.pop()))
        elif rng.random() < 0.1:
            duet.do(Forget(time))
        else:
            duet.do(NoteOn(time, pitch, rng.randrange(1, 128)))
            held.add(pitch)
            assert pitch < 72 or pitch < max(held) or duet.is_silent
    duet.keys += duet.partner.stop(duet.now)
    assert duet.notes == duet.keys[::2] != []
    assert [(key.pitch, 0) for key in duet.notes] == [
        (key.pitch, key.velocity) for key in duet.keys[1::2]
    ]


def test_an_echo_is_ignored_once_and_a_unison_is_not():
    echoes = Echoes()
    assert not echoes.recognise(NoteOn(0, 60, 90, port="piano"))
    echoes.expect(Key(1, 64, 80), 1, is_own=True)
    assert not echoes.recognise(NoteOn(1.01, 64, 90, port="piano"))
    assert not echoes.recognise(NoteOn(1.01, 65, 80, port="synth"))
    assert echoes.recognise(NoteOn(1.02, 64, 80, channel=5, port="synth"))
    assert not echoes.recognise(NoteOn(1.03, 64, 80, port="synth"))
    assert not echoes.recognise(NoteOn(1.2, 64, 80, port="organ"))
    echoes.expect(Key(1.3, 64, 0), 1, is_own=True)
    releases = [NoteOff(1.31, 64, port=port) for port in ("piano", "synth", "synth")]
    assert [bool(echoes.recognise(release)) for release in releases] == [False, True, False]


def test_a_unison_with_a_repeated_note_is_no_echo():
    echoes = Echoes()
    for time in (0, 1, 1.1):
        echoes.expect(Key(time, 64, 80), 1, is_own=True)
    assert not echoes.recognise(NoteOn(1.11, 64, 90, port="piano"))


def test_a_synth_that_changes_velocities_is_found_out():
    echoes = Echoes()
    echoes.recognise(NoteOn(0, 60, 90, port="piano"))
    verdicts = {"loopback": [], "piano": []}
    for time, pitch in enumerate(SCALE[:3], 1):
        echoes.expect(Key(time, pitch, 80), 1, is_own=True)
        for port, seen in verdicts.items():
            seen.append(bool(echoes.recognise(NoteOn(time + 0.01, pitch, 127, port=port))))
    assert verdicts == {"loopback": [True] * 3, "piano": [False, True, True]}
