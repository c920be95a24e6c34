"""The duet with a two-handed player."""

import random

import pytest

from surprise_live.events import NoteOn
from surprise_live.generation.chord_scale import ChordScale
from surprise_live.generation.scales import pitch_classes
from surprise_live.scoring import DEFAULT_HARMONY, VoiceRule
from tests.duet.rehearsal import BAR, CHORDS, TUNE, Rehearsal, comp, judge, rehearse
from tests.support import SCALE, line

MELODY = line(TUNE, BAR / 4)
A_FLAT = {8, 0, 3}


@pytest.mark.parametrize("name", CHORDS)
def test_a_chord_in_c_major_gets_the_scale_that_a_player_would_use(name):
    voicing, scale = CHORDS[name]
    assert ChordScale.of(voicing, SCALE * 4).scale == set(pitch_classes(scale))


@pytest.mark.parametrize(
    ("scene", "target"), [("held chord", 1.5), ("held chord", 5), ("comping", 3)]
)
def test_answers_fit_vary_end_and_follow_the_target(scene, target):
    figures = judge(rehearse(scene, surprise=target), target)
    assert figures["over the left hand"] == 1
    assert figures["in the scale"] > 0.9
    assert figures["long chord tones"] >= 0.75
    assert figures["endings"] > 0.8
    assert figures["openings"] >= 9
    assert figures["distance"] < 0.8


def test_the_same_single_line_gets_new_answers_that_end_at_home():
    figures = judge(rehearse("single line"), 3)
    assert figures["openings"] >= 9
    assert figures["endings"] > 0.8
    assert figures["distance"] < 0.4


def test_the_harmony_model_makes_no_difference():
    on, off = rehearse("comping", turns=1, harmony=DEFAULT_HARMONY), rehearse("comping", turns=1)
    assert on[0].duet == off[0].duet != []


@pytest.mark.parametrize("target", [0, 8])
def test_no_target_buys_an_a_natural_over_a_flat(target):
    duet = Rehearsal(surprise=target, alone=True)
    duet.perform(MELODY + comp(["C", "Ab"]))
    duet.wait(30)
    assert len(duet.notes) > 20
    assert not {key.pitch % 12 for key in duet.notes} & {9, 4, 11}


@pytest.mark.parametrize(
    "left",
    [
        comp(["Ab"] * 6, random.Random(0), start=0.1),
        [(pitch, on + 0.045 * (pitch - 44) / 4, off) for pitch, on, off in comp(["Ab"] * 6)],
        line([44, 51, 48, 51] * 12, 0.25),
        [
            (p, bar + 0.5 * (p > 40), bar + 0.3 + 0.5 * (p > 40))
            for bar in range(12)
            for p in (32, 51, 56, 60)
        ],
        [(44, 0, 12)],
    ],
    ids=["block", "rolled", "alberti", "stride", "drone"],
)
@pytest.mark.parametrize("voices", [[], [VoiceRule(name="left", keys=(0, 62))]], ids=["", "split"])
def test_it_waits_for_the_tune_and_answers_over_any_left_hand(left, voices):
    duet = Rehearsal(voices)
    duet.perform(line([72, 75, 77, 75, 72, 70, 72, 68], 0.5) + left)
    assert 4.5 < duet.notes[0].time < 5.5
    assert len(duet.notes) >= 8
    assert duet.notes[7].pitch % 12 in A_FLAT


def test_chords_alone_get_phrase_after_phrase_until_they_stop():
    duet = Rehearsal()
    end = duet.perform(comp(["G7", "C"] * 6, random.Random(1), start=0.1))
    duet.wait(200)
    assert len(duet.notes) >= 24
    assert duet.is_silent
    assert duet.keys[-1].time < end + 12


@pytest.mark.parametrize("pitch", [62, 72, 84])
def test_over_comping_it_gives_way_to_the_melody_at_once(pitch):
    duet = Rehearsal(alone=True)
    duet.perform(MELODY + comp(["C"] * 4))
    assert duet.partner.is_playing
    duet.do(NoteOn(duet.now, pitch, 80))
    assert duet.is_silent
    duet.perform(comp(["F"] * 2, start=0.2))
    assert duet.is_silent


def test_a_note_that_a_new_chord_makes_wrong_is_cut_short():
    duet = Rehearsal(alone=True, manner={"keys": (76, 76), "tempo": 20})
    duet.perform(MELODY + comp(["C"] * 2))
    duet.wait(duet.now + 1.4)
    assert duet.keys[-1].velocity
    for pitch in CHORDS["Ab"][0]:
        duet.do(NoteOn(duet.now, pitch, 80))
    assert (duet.keys[-1].time, duet.keys[-1].velocity) == (duet.now, 0)
