import numpy as np
import pytest

from surprise_live.errors import SurpriseError
from surprise_plugins.listeners.consonance import Consonance
from tests.listeners.playing import Player

C_MAJOR, CLUSTER = (60, 64, 67), (60, 61, 62)


def struck(*pitches, **options):
    return Player(Consonance()).press(*pitches, **options)


@pytest.fixture
def player():
    return Player(Consonance())


def test_intervals_and_triads_fall_in_their_usual_order():
    for chords in (
        [(60, 72), (60, 67), (60, 64), (60, 66), (60, 62), (60, 61)],
        [C_MAJOR, (60, 63, 66), CLUSTER],
    ):
        pleasantness = [struck(*chord)["pleasantness"] for chord in chords]
        assert pleasantness == sorted(pleasantness, reverse=True)
    assert struck(60, 67)["fusion"] > struck(60, 66)["fusion"]


def test_a_semitone_is_as_rough_as_published_and_a_third_is_rougher_in_the_bass():
    # The tests of pmcharrison/dycon give 0.484, with eleven partials.
    assert struck(60, 61)["roughness"] == pytest.approx(0.484, abs=0.005)
    assert struck(36, 40)["roughness"] > 3 * struck(72, 76)["roughness"]


def test_playing_harder_is_louder_but_no_rougher():
    soft, hard = struck(*CLUSTER, velocity=30), struck(*CLUSTER, velocity=120)
    assert hard["loudness"] > 2 * soft["loudness"]
    assert hard["roughness"] == pytest.approx(soft["roughness"])


def test_the_pedal_blurs_a_run_until_it_lifts(player):
    assert player.play(CLUSTER, gap=0.1)["roughness"] < 0.01
    player.pedal(True)
    assert player.play(CLUSTER, gap=0.1)["roughness"] > 0.5
    player.press(67)
    clear = player.pedal(False)
    assert clear["roughness"] < 0.01
    assert (clear["chroma_7"], clear["chroma_0"]) == (1, 0)


def test_a_held_note_fades_and_clashes_less(player):
    first = player.press(60)
    assert player.wait(1)["loudness"] == pytest.approx(first["loudness"] * 0.25**0.3)
    player.wait(2)
    assert player.press(61)["roughness"] < struck(60, 61)["roughness"] / 3
    assert player.wait(20)["loudness"] == 0


def test_an_organ_drone_outlasts_a_silence_but_not_a_reset():
    player = Player(Consonance({"half_life": 0}))
    player.press(60)
    player.wait(60)
    assert player.press(61)["roughness"] == pytest.approx(struck(60, 61)["roughness"])
    assert player.reset()["loudness"] == 0


def test_silence_is_not_rough_and_has_no_pleasantness(player):
    player.play([CLUSTER])
    assert set(player.signals.values()) == {0}
    assert "pleasantness" not in player.signals


def test_harmonic_change_jumps_at_a_new_chord_and_falls_back(player):
    assert player.play([C_MAJOR], gap=2)["harmonic_change"] == 0
    assert player.play([C_MAJOR], gap=2)["harmonic_change"] < 0.05
    near = player.play([(60, 64, 69)], gap=2)["harmonic_change"]
    far = player.press(66, 70, 73)["harmonic_change"]
    assert 0.2 < near < 0.5 < far
    assert player.wait(3)["harmonic_change"] < 0.05


@pytest.mark.parametrize("gap", [0.11, 0.25, 0.37, 0.8])
def test_a_steady_beat_has_a_pulse_that_dies_away(player, gap):
    assert player.play([C_MAJOR] * 2, gap)["pulse"] < 0.7
    assert player.play([C_MAJOR] * 30, gap)["pulse"] > 0.85
    assert player.wait(20)["pulse"] < 0.01


def test_random_timing_has_little_pulse(player):
    gaps = np.random.default_rng(0).uniform(0.1, 0.6, 100).tolist()
    assert np.mean([player.play([60], gap)["pulse"] for gap in gaps][20:]) < 0.35


@pytest.mark.parametrize("half_life", [-1, float("nan"), "long"])
def test_a_bad_half_life_is_refused(half_life):
    with pytest.raises(SurpriseError, match="half_life"):
        Consonance({"half_life": half_life})
