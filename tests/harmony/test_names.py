"""What the chords are called, as a musician would hear them."""

import pytest

from benchmarks.studies.harmony.playing import play
from surprise_live.scoring.chord_names import HARMONY_NAMES, chord_name
from surprise_live.training.harmony.progression import TONES
from tests.harmony.playing import actions_of, blocks
from tests.support import line


@pytest.mark.parametrize(
    ("name", "pitches"),
    [
        ("C", [48, 64, 67]),
        ("C/E", [52, 60, 67]),
        ("E/G#", [44, 59, 64]),
        ("Cm/Eb", [51, 60, 67]),
        ("Am7", [45, 60, 64, 67]),
        ("C6", [48, 64, 67, 69]),
        ("G7", [43, 59, 65]),
        ("G7/F", [41, 59, 62, 67]),
        ("Dbmaj7", [49, 65, 68, 72]),
        ("C#m", [49, 64, 68]),
        ("Bm7b5", [47, 62, 65, 69]),
        ("Ddim7", [50, 65, 68, 71]),
        ("D#dim/F#", [54, 63, 69]),
        ("Gsus4", [43, 60, 62]),
        ("Cadd9", [48, 62, 64, 67]),
        ("Dm9", [50, 65, 69, 72, 76]),
        ("G13", [43, 65, 69, 71, 76]),
        ("E7#9", [40, 56, 62, 67]),
        ("E5", [40, 47, 52]),
        ("Am", [45, 72]),
        ("C", [48, 64, 65, 67]),
        ("N.C.", [60]),
        ("N.C.", [60, 62]),
        ("N.C.", [60, 61, 62, 63]),
    ],
)
def test_a_chord_has_its_lead_sheet_name(name, pitches):
    assert chord_name(pitches) == name


def test_every_harmony_that_can_be_expected_is_named_alike_when_played():
    for harmony, name in enumerate(HARMONY_NAMES):
        assert chord_name([36 + harmony % 12, *(60 + TONES[harmony].nonzero()[0]).tolist()]) == name


def names(model, notes, pedal=()):
    return [chord.name for chord in play(model, actions_of(notes, pedal))[1]]


def test_an_arpeggio_adds_up_to_its_chord_and_gives_way_to_the_next(model):
    heard = names(model, line([48, 55, 64, 67, 45, 52, 60, 64, 41, 48, 57, 60], gap=0.25))
    assert heard[2::4] == heard[3::4] == ["C", "Am", "F"]


def test_a_scale_is_no_chord(model):
    assert set(names(model, line([60, 62, 64, 65, 67, 69, 71, 72], gap=0.25))) == {"N.C."}


def test_a_rolled_chord_is_one_chord(model):
    assert names(model, blocks([(45, 52, 60, 64, 67)], spread=0.045)) == ["Am7"]


def test_a_held_chord_keeps_its_name_under_a_tune(model):
    tune = [(pitch, onset + 0.5, end + 0.5) for pitch, onset, end in line([76, 77, 79, 72])]
    assert set(names(model, [(pitch, 0, 3) for pitch in (48, 52, 55)] + tune)) == {"C"}


def test_the_pedal_holds_a_slow_arpeggio_together(model):
    slow = line([45, 64, 72], gap=1.8, length=0.1)
    assert names(model, slow)[-1] == "N.C."
    assert names(model, slow, pedal=[(0, 9)])[-1] == "Am"


def test_a_late_pedal_change_does_not_blur_two_chords(model):
    chords = blocks([(48, 64, 67), (45, 60, 64), (50, 65, 69)])
    assert names(model, chords, pedal=[(0.2, 1.15), (1.3, 2.15)]) == ["C", "Am", "Dm"]


def test_a_stride_bass_belongs_to_the_chord_after_it(model):
    assert names(model, blocks([(36,), (55, 60, 64), (43,), (59, 62, 65)], 0.4))[1::2] == [
        "C",
        "G7",
    ]
