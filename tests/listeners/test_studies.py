"""The figures that the listeners must reach, and the parts of their studies that could mislead."""

import numpy as np
import pytest

from benchmarks.studies.artist import hearing, interleaving, tonality
from benchmarks.studies.consonance import __main__ as ratings
from benchmarks.studies.consonance.references import hutchinson_knopoff
from benchmarks.studies.lents import following, sequences, songs
from benchmarks.studies.lents.network import Lents, encode
from surprise_plugins.listeners.consonance.spectrum import PLEASANTNESS_WEIGHTS
from surprise_plugins.listeners.key import KeyFinder
from tests.listeners.playing import TWINKLE
from tests.published import as_published


def test_the_key_finder_is_right_on_held_out_songs_and_hymns(data):
    split = songs.load_songs()
    assert not {song.piece for song in split.test} & {song.piece for song in split.training}
    groups = {
        "Essen": [song for song in split.test if song.collection == songs.ESSEN],
        "Hymns, all major": [song for song in split.test if song.collection in songs.HYMNS],
    }
    for row, held_out in groups.items():
        found = list(following.accuracy(held_out, following.key_finder).values())
        assert found == as_published("studies/key", row, slice(1, None, 2), within=0.007)


def test_the_key_finder_plays_what_torch_trained(tmp_path):
    torch = pytest.importorskip("torch")
    from benchmarks.studies.lents import fit
    from benchmarks.studies.lents.streams import describe_all
    from surprise_plugins.listeners.key.features import fresh_memory

    pitches, times = np.array(TWINKLE), np.arange(len(TWINKLE)) ** 1.3
    song = songs.Song(songs.ESSEN, "twinkle", pitches, times, np.ones(len(times)), key=0)
    network = fit.train([song], steps=3, seed=0)
    network.to_model_file({}).save(tmp_path / "key.safetensors")
    logits, _ = network(torch.from_numpy(describe_all(fresh_memory(), pitches, times))[:, None])

    finder = KeyFinder(tmp_path / "key.safetensors")
    for pitch, time, expected in zip(TWINKLE, times, logits[:, 0].softmax(1).tolist(), strict=True):
        finder.observe(pitch, time)
        assert finder.probabilities == pytest.approx(expected, abs=1e-5)


def test_the_papers_key_network_learns_a_tune_in_twelve_keys():
    network, inputs, keys = Lents(seed=0), encode([TWINKLE]), np.arange(12)
    for _ in range(100):
        network.train_epoch(inputs, keys)
    assert network.outputs(inputs).argmax(axis=1).tolist() == keys.tolist()


def test_the_test_sequences_are_sorted_by_the_three_conditions():
    one_five_one, wandering = (0, 4, 7, 11, 2, 11, 0), (0, 2, 4, 5, 7, 9, 0)
    assert sequences.is_regular(one_five_one)
    assert not sequences.is_irregular(one_five_one)
    assert sequences.is_irregular(wandering)
    assert not sequences.fits_no_scale((0, 2, 4, 6, 7, 9, 0))  # G major.
    assert sequences.fits_no_scale((0, 1, 4, 6, 7, 10, 0))


def test_artist_has_the_listeners_profiles_and_hears_a_hidden_tune(data):
    reading = hearing.Reading()
    network = hearing.acculturate(reading, seed=0)
    found = tonality.correlations(tonality.profiles(network, reading.carry))
    assert found == pytest.approx(tonality.PAPER, abs=0.05)
    ranks = interleaving.summed_ranks(network, priming=0.25, seed=0)
    alone, one, four, none, absent = (trials.mean() for trials in ranks.values())
    assert 3 == alone < one < min(four, none) <= max(four, none) < absent


@pytest.mark.parametrize(
    ("chord", "partials", "published"),
    [((60, 61), 1, 0.499), ((60, 61), 11, 0.484), ((60, 64, 67), 11, 0.120)],
)
def test_reference_roughness_matches_the_tests_of_dycon(chord, partials, published):
    assert hutchinson_knopoff(chord, partials) == pytest.approx(published, abs=0.001)


def test_pleasantness_predicts_ratings_left_out_of_its_fit(data):
    chords = ratings.load("chords_617")
    chords["left out"] = ratings.left_out_predictions(chords)
    row = "`pleasantness`, each data set left out of its fit"
    found = [ratings.spearman(chords, "left out")]
    assert found == as_published("studies/consonance", row, slice(2, 3), within=0.001)
    assert ratings.fit(chords) == pytest.approx(PLEASANTNESS_WEIGHTS, abs=0.006)
