from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from surprise_live.errors import SurpriseError
from surprise_live.model.store import BUNDLED, ModelFile
from surprise_plugins.listeners.familiarity import Familiarity, memory
from surprise_plugins.listeners.familiarity.network import INPUTS, Network, input_of
from tests.listeners.playing import TWINKLE, Player, moved

STRANGE = moved(TWINKLE, 13)


def player_with(**table):
    return Player(Familiarity(table))


def rehearse(tune, **table):
    player = player_with(**table)
    player.play(tune)
    return player.listener


def knows(path, tune):
    return player_with(load=str(path), learn=False).play(tune)["familiarity"] > 0.7


def pattern(*places):
    return (np.bincount(places, minlength=INPUTS) / len(places)).astype(np.float32)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "band.safetensors"


def test_the_network_tunes_a_good_match_and_starts_a_category_for_a_poor_one():
    network = Network(8)
    assert network.learn(pattern(0, 4, 7, 12), vigilance=0.7, rate=0.5) == 0
    assert network.matches(pattern(0, 4)) == pytest.approx([0.5])
    assert network.learn(pattern(0, 4, 7, 16), vigilance=0.7, rate=0.5) == 0
    assert network.prototypes[0, [0, 12, 16]] == pytest.approx([0.25, 0.125, 0.125])
    assert network.learn(pattern(0, 4), vigilance=0.7, rate=0.5) == 1


def test_a_full_network_replaces_the_category_longest_unused():
    network = Network(2)
    assert [network.learn(pattern(place), 0.9, 0.5) for place in (0, 1, 0, 2, 0)] == [0, 1, 0, 1, 0]


def test_every_pitch_has_an_input_of_its_own_pitch_class():
    assert [input_of(pitch) for pitch in range(24, 96)] == list(range(INPUTS))
    assert all(input_of(pitch) in range(pitch % 12, INPUTS, 12) for pitch in range(128))


def test_a_tune_is_new_then_familiar_and_another_is_new_again():
    player = player_with()
    assert player.play(TWINKLE) == {"familiarity": 0, "novelty": pytest.approx(1)}
    again = player.play(TWINKLE * 3)
    other = player.play(STRANGE)
    assert again["familiarity"] > 0.7 > 0.3 > other["familiarity"]
    assert again["novelty"] < 0.3 < 0.8 < other["novelty"]
    assert player.play(STRANGE * 3)["category"] != again["category"]


def test_a_reset_keeps_what_was_learned():
    player = player_with()
    player.play(TWINKLE)
    assert player.reset() == {}
    assert player.play(TWINKLE)["familiarity"] > 0.7


def test_it_hears_the_accompaniment():
    player = player_with()
    player.play([(36, 43, pitch) for pitch in TWINKLE])
    player.reset()
    assert player.play([(37, 44, pitch) for pitch in TWINKLE])["familiarity"] < 0.4


def test_a_long_show_stays_within_its_categories(path):
    rehearse(
        np.random.default_rng(0).integers(128, size=300).tolist(), categories=5, save=str(path)
    ).close()
    assert len(ModelFile.load(path).arrays["prototypes"]) == 5


def test_a_saved_memory_answers_as_the_listener_did_and_loading_leaves_it_alone(path):
    first = player_with(save=str(path))
    first.play(TWINKLE + STRANGE)
    first.listener.close()
    saved = path.read_bytes()
    second = player_with(load=str(path), categories=1)
    assert second.play(TWINKLE) == pytest.approx(first.play(TWINKLE), abs=1e-5)
    second.listener.close()
    assert path.read_bytes() == saved


def test_with_learning_off_nothing_becomes_familiar():
    assert player_with(learn=False).play(TWINKLE * 4)["familiarity"] == 0


def test_one_file_grows_from_night_to_night(path):
    for tune in (TWINKLE, STRANGE):
        rehearse(tune, load=str(path), save=str(path)).close()
    assert knows(path, TWINKLE)
    assert knows(path, STRANGE)
    assert not knows(path, moved(TWINKLE, -13))


def test_voices_that_save_at_once_all_keep_what_they_learned(path):
    tunes = [moved(TWINKLE, shift) for shift in (-33, -22, -11, 0, 11, 22)]
    voices = [rehearse(tune, save=str(path)) for tune in tunes] + [Familiarity({"save": str(path)})]
    with ThreadPoolExecutor(len(voices)) as pool:
        list(pool.map(Familiarity.close, voices))
    assert all(knows(path, tune) for tune in tunes)
    assert list(path.parent.iterdir()) == [path]


def test_hearing_nothing_writes_nothing(path):
    Familiarity({"save": str(path)}).close()
    assert not path.exists()


@pytest.mark.parametrize("option", ["load", "save"])
@pytest.mark.parametrize("kind", ["text", "model"])
def test_any_other_file_is_refused_at_the_start_and_untouched(path, option, kind):
    content = b"my set list" if kind == "text" else BUNDLED.read_bytes()
    path.write_bytes(content)
    with pytest.raises(SurpriseError, match="name a file that familiarity has saved"):
        Familiarity({option: str(path)})
    assert path.read_bytes() == content


@pytest.mark.parametrize("obstacle", ["band.safetensors", "band.safetensors.lock"])
def test_what_cannot_be_saved_in_place_is_left_beside_it(path, obstacle, monkeypatch):
    monkeypatch.setattr(memory, "LOCK_ATTEMPTS", 2)
    listener = rehearse(TWINKLE, save=str(path))
    path.with_name(obstacle).write_text("appeared during the show")
    with pytest.raises(SurpriseError, match=r"what was learned is in .*band-"):
        listener.close()
    [spare] = path.parent.glob("band-*")
    assert knows(spare, TWINKLE)
    assert path.with_name(obstacle).read_text() == "appeared during the show"


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"load": "missing.safetensors"}, "there is no file"),
        ({"save": "missing/band.safetensors"}, "there is no folder"),
        ({"save": "."}, "is a folder"),
        ({"save": "band", "learn": False}, "nothing to save"),
        ({"categories": 10**9}, "categories"),
        ({"window": 0}, "window"),
    ],
)
def test_bad_options_are_refused(table, complaint):
    with pytest.raises(SurpriseError, match=complaint):
        Familiarity(table)
