import random

import msgspec
import pytest

from surprise_live.events import Control, NoteOff, NoteOn, Program, Recorded
from surprise_live.midi.decoder import Decoder, without_drums

DRUM = [0x99, 38, 100]


def decode(messages, gap=1):
    decoder = Decoder()
    return [e for n, message in enumerate(messages) for e in decoder.decode(message, 5 + n * gap)]


def is_drum(before, channel=10, gap=1):
    return decode([*before, [0x8F + channel, 38, 100]], gap)[-1].is_drum


def test_velocity_zero_is_a_release():
    decoder = Decoder("piano")
    assert decoder.decode([0x91, 60, 90], 1) == (NoteOn(1, 60, 90, 2, "piano"),)
    assert decoder.decode([0x91, 60, 0], 2) == (NoteOff(2, 60, 2, "piano"),)


def test_a_program_change_keeps_its_number():
    assert Decoder("pedals").decode([0xC2, 0], 1) == (Program(1, 0, 3, "pedals"),)


def test_other_traffic_is_counted_and_passed_over():
    decoder = Decoder()
    traffic = [[0xF8], [0xF0, 1, 0xF7], [0xE0, 0, 64], [0x90, 60], [0x90, 200, 1], [0xC0], [], [9]]
    assert not any(decoder.decode(message, 0) for message in traffic)
    assert decoder.ignored.total() == len(traffic)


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
    assert is_drum(before) != pitched


@pytest.mark.parametrize("gap", [0, 1e-5, 0.001, 0.006])
@pytest.mark.parametrize("shaped", [False, True])
def test_a_bands_downbeat_is_not_mpe_however_the_cable_spreads_it(gap, shaped):
    downbeat = strokes(range(1, 11), shaped)
    assert all(e.is_drum for e in decode([*downbeat, DRUM], gap) if e.channel == 10)


@pytest.mark.parametrize("shaped", [False, True])
def test_mpe_is_recognised_from_chords(shaped):
    decoder = Decoder()
    for second, channels in enumerate([(2, 3, 4), (5, 6, 7), (8, 9, 10)]):
        for step, message in enumerate(strokes(channels, shaped)):
            events = decoder.decode(message, second + step * 0.002)
    assert (events[0].channel, events[0].is_drum) == (10, False)


def test_an_xg_drum_bank_or_part_mode_makes_any_channel_drums():
    xg_on, drum_bank = [0xF0, 0x43, 0x10, 0x4C, 0, 0, 0x7E, 0, 0xF7], [0xB8, 0, 127]
    assert is_drum([xg_on, drum_bank], 9)
    assert not is_drum([drum_bank], 9)
    assert not is_drum([xg_on, drum_bank, [0xB8, 0, 0]], 9)
    assert is_drum([[0xF0, 0x43, 0x10, 0x4C, 8, 8, 7, 2, 0xF7]], 9)


def test_general_midi_2_banks_choose_drums_or_melody():
    assert is_drum([[0xBA, 0, 120]], 11)
    assert not is_drum([[0xBA, 0, 120], [0xBA, 0, 121]], 11)
    assert not is_drum([[0xBA, 0, 120], [0xBA, 0, 0]], 11)
    assert not is_drum([[0xBA, 0, 120], [0xF0, 0x7E, 0x7F, 9, 3, 0xF7]], 11)
    assert not is_drum([[0xB9, 0, 121]])
    assert is_drum([[0xB9, 0, 0]])


def test_the_upper_zones_manager_ends_the_notes_of_its_members_alone():
    zone, all_off = [[0xBF, 101, 0], [0xBF, 100, 6], [0xBF, 6, 3]], [0xBF, 123, 0]
    assert decode([*zone, all_off], 0)[3:] == [Control(5, 123, 0, n) for n in (16, 13, 14, 15)]
    assert decode([all_off]) == [Control(5, 123, 0, 16)]


def test_drums_are_left_out_with_their_releases():
    events = decode([DRUM, [0x90, 38, 1], [0x89, 38, 0], [0xB9, 0, 121], DRUM, [0x89, 38, 0]])
    assert list(without_drums(events)) == [events[1], *events[3:]]


@pytest.mark.parametrize("seed", range(5))
def test_any_bytes_give_events_that_a_recording_can_hold(seed):
    rng = random.Random(seed)
    likely = [0, 6, 100, 101, 120, 123, 127, 0x90, 0x99, 0xB0, 0xBF, 0xC0, 0xF0, 0x41, 0x43, 0x4C]
    messages = [
        [rng.choice([*likely, rng.randrange(256)]) for _ in range(rng.choice([0, 1, 2, 3, 3, 9]))]
        for _ in range(5000)
    ]
    events = decode(messages)
    assert len(events) > 100
    assert msgspec.json.decode(msgspec.json.encode(events), type=list[Recorded]) == events
