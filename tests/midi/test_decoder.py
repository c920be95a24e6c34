import pytest

from surprise_live.events import NoteOff, NoteOn
from surprise_live.midi.decoder import Decoder

DRUM = [0x99, 38, 100]


def hears_channel_ten(before, **options):
    decoder = Decoder(**options)
    for time, message in enumerate(before):
        decoder.decode(message, time)
    return decoder.decode(DRUM, len(before)) is not None


def test_velocity_zero_is_a_release():
    decoder = Decoder("piano")
    assert decoder.decode([0x91, 60, 90], 1) == NoteOn(1, 60, 90, 2, "piano")
    assert decoder.decode([0x91, 60, 0], 2) == NoteOff(2, 60, 2, "piano")


def test_other_traffic_is_counted_and_passed_over():
    decoder = Decoder()
    traffic = [[0xF8], [0xF0, 1, 0xF7], [0xE0, 0, 64], [0x90, 60], [0x90, 200, 1], DRUM]
    assert [decoder.decode(message, 0) for message in traffic] == [None] * 6
    assert decoder.ignored.total() == 6


def strokes(channels, shaped=False):
    return [
        message
        for channel in channels
        for message in [[0xDF + channel, 0, 64]] * shaped + [[0x8F + channel, 60, 80]]
    ]


@pytest.mark.parametrize(
    ("before", "pitched"),
    [
        pytest.param([], False, id="General MIDI"),
        pytest.param([[0xB0, 101, 0], [0xB0, 100, 6], [0xB0, 6, 15]], True, id="MPE lower zone"),
        pytest.param([[0xBF, 101, 0], [0xBF, 100, 6], [0xBF, 6, 6]], True, id="MPE upper zone"),
        pytest.param([[0xB0, 101, 0], [0xB0, 100, 6], [0xB0, 6, 4]], False, id="a small zone"),
        pytest.param([[0xB0, 101, 0], [0xB0, 100, 0], [0xB0, 6, 12]], False, id="bend range"),
        pytest.param(strokes(range(2, 10)), True, id="MPE that was already running"),
        pytest.param([*strokes([8, 9], shaped=True), [0xE9, 0, 64]], True, id="MPE, joined late"),
        pytest.param([*strokes([4, 13], shaped=True), [0xD9, 0]], True, id="MPE in any order"),
        pytest.param(strokes([8, 9]), False, id="a band"),
        pytest.param([[0xF0, 0x41, 0x10, 0x42, 0x12, 0x40, 0x10, 0x15, 0, 0x1B]], True, id="GS"),
    ],
)
def test_channel_ten_is_drums_unless_shown_otherwise(before, pitched):
    assert hears_channel_ten(before) == pitched
    assert hears_channel_ten(before, keep_drums=True)


def test_an_xg_drum_bank_makes_any_channel_drums():
    decoder = Decoder()
    decoder.decode([0xF0, 0x43, 0x10, 0x4C, 0, 0, 0x7E, 0, 0xF7], 0)
    decoder.decode([0xB8, 0, 127], 0)
    assert decoder.decode([0x98, 81, 90], 1) is None
    decoder.decode([0xB8, 0, 0], 2)
    assert decoder.decode([0x98, 81, 90], 3).pitch == 81
