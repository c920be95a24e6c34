import numpy as np
import pytest

from surprise_live.conformance import check_listener
from surprise_live.messages import Note
from surprise_plugins.listeners.key import KeyFinder, KeyListener
from tests.listeners.playing import TWINKLE, Player, moved
from tests.support import SCALE

A_MINOR = [57, 59, 60, 62, 64, 65, 68, 69, 64, 60, 59, 57]


def key_of(signals):
    return signals["tonic"], signals["mode"]


def hear(finder, pitches, start=0.0, gap=0.4):
    for index, pitch in enumerate(pitches):
        finder.observe(pitch, start + index * gap)
    return finder


@pytest.fixture
def player():
    return Player(KeyListener())


def test_no_key_is_given_before_a_note_or_after_a_reset(player):
    assert player.signals == {}
    assert player.play(SCALE)
    assert player.reset() == {}


@pytest.mark.parametrize(
    ("notes", "key"),
    [
        (moved(TWINKLE, 3), (3, 1)),
        (SCALE + SCALE[::-1], (0, 1)),
        (A_MINOR, (9, 0)),
        ([(50, 62, 66, 69), (55, 62, 67, 71), (57, 61, 64, 69), (50, 62, 66, 69)], (2, 1)),
        ([(48, 60, 63, 67), (53, 60, 65, 68), (55, 59, 62, 67), (48, 60, 63, 67)], (0, 0)),
    ],
)
def test_tunes_scales_and_cadences_get_their_key(player, notes, key):
    assert key_of(player.play(notes)) == key


def test_the_key_grows_clearer_and_gives_the_melody_its_degree(player):
    opening = player.play(moved(TWINKLE, 2)[:1])
    player.play(moved(TWINKLE, 2)[1:])
    fifth = player.play([69])
    assert opening["key_clarity"] < 0.6 < fifth["key_clarity"]
    assert fifth["scale_degree"] == 7


def test_the_left_hand_decides_the_mode_unless_only_the_melody_is_wanted():
    def over(third, **table):
        notes = [(48, third, 55, pitch) for pitch in (72, 74, 79, 77, 74, 72)] * 2
        return Player(KeyListener(table)).play(notes)

    assert (key_of(over(52)), key_of(over(51))) == ((0, 1), (0, 0))
    assert over(52, melody_only=True) == over(51, melody_only=True)


def test_a_replaced_melody_note_leaves_no_trace():
    def note(pitch, time, replaces=False):
        return Note(0, time, pitch, 80, 1.0, 0.5, 1.0, None, 0, replaces)

    direct, corrected = (KeyListener({"melody_only": True}) for _ in range(2))
    for message in (note(60, 0.0), note(67, 0.52)):
        direct.hear(message)
    for message in (note(60, 0.0), note(61, 0.5), note(63, 0.51, True), note(67, 0.52, True)):
        corrected.hear(message)
    assert corrected.read(1.0) == direct.read(1.0)
    check_listener(lambda: KeyListener({"melody_only": True}))


def test_a_change_of_key_is_followed_even_after_thousands_of_notes():
    finder = hear(KeyFinder(), TWINKLE * 400)
    assert (finder.tonic, finder.is_major) == (0, True)
    hear(finder, moved(TWINKLE, 4) * 2, start=400 * 14 * 0.4)
    assert (finder.tonic, finder.is_major) == (4, True)


@pytest.mark.parametrize("seed", range(5))
def test_transposing_moves_the_key_and_the_tempo_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    pitches, shift = rng.integers(40, 90, 50).tolist(), int(rng.integers(-24, 25))
    plain = hear(KeyFinder(), pitches).probabilities.reshape(2, 12)
    other = hear(KeyFinder(), moved(pitches, shift), gap=0.15).probabilities.reshape(2, 12)
    assert other == pytest.approx(np.roll(plain, shift, axis=1), abs=1e-4)


def test_smoothing_rides_out_a_passing_chord():
    def tonics(smoothing):
        player = Player(KeyListener({"smoothing": smoothing}))
        player.play([(48, 55, 64, 72)] * 8)
        passing = [(54, 58, 61, 66), (49, 56, 65, 71), (54, 58, 61, 66), (48, 55, 64, 72)]
        return {player.play([chord], gap=0.15)["tonic"] for chord in passing}

    assert tonics(smoothing=1) == {0} != tonics(smoothing=0)


def test_a_fork_goes_its_own_way_and_a_reset_forgets():
    finder = hear(KeyFinder(), TWINKLE[:7])
    assert hear(finder.fork(), moved(TWINKLE, 6) * 2, start=3).tonic == 6
    expected = hear(KeyFinder(), TWINKLE).probabilities
    assert hear(finder, TWINKLE[7:], start=7 * 0.4).probabilities == pytest.approx(expected)
    finder.reset()
    assert hear(finder, TWINKLE).probabilities == pytest.approx(expected)
