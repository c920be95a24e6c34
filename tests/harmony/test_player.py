"""The kernels against torch, and the promises that the scorer rests on."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.studies.harmony.playing import play
from surprise_live.errors import SurpriseError
from surprise_live.model.harmony.layout import transpose_harmony
from surprise_live.model.harmony.loading import BUNDLED, load_harmony
from surprise_live.model.harmony.memory import SPAN
from surprise_live.model.harmony.player import HarmonyLstm
from surprise_live.model.kernels import FLOOR
from surprise_live.model.store import BUNDLED as MELODY_MODEL
from surprise_live.model.store import ModelFile
from surprise_live.training.harmony.batches import UNKNOWN, Batch, Reading, empty_batch
from surprise_live.training.harmony.network import HarmonyNetwork
from tests.harmony.playing import actions_of, blocks, improvisation


def with_floor(nats, outcomes):
    return -np.log2((1 - FLOOR) * np.exp(-nats.double().numpy()) + FLOOR / outcomes)


@pytest.mark.parametrize(("int8", "mean", "most"), [(False, 0.002, 0.02), (True, 0.05, 0.6)])
def test_key_by_key_matches_torch_on_the_whole_piece(int8, mean, most):
    file, actions = ModelFile.load(BUNDLED), improvisation(seed=1)
    reading = Reading(actions)
    batch = empty_batch(reading.keys_left, 1)
    reading.read_into(batch, 0)
    with torch.no_grad():
        losses, _ = HarmonyNetwork.from_model_file(file)(Batch(*map(torch.from_numpy, batch)))

    outlooks = []  # After each key that goes down, as the probabilities are replaced.

    def look_ahead(harmony):
        if not outlooks or outlooks[-1][0] is not harmony.model.probabilities:
            outlooks.append((harmony.model.probabilities, harmony.model.next_harmonies()))

    keys, chords = play(HarmonyLstm(file, int8=int8), actions, between=look_ahead)
    outlooks = [harmonies for _, harmonies in outlooks if harmonies is not None]
    changes = [
        -math.log2(harmonies[transpose_harmony(change, anchor)])
        for harmonies, change, anchor in zip(
            outlooks, batch.next_harmony[:, 0], batch.anchor[:, 0], strict=False
        )
        if change != UNKNOWN
    ]
    for played, trained in [
        ([bits for bits, _ in keys[1:]], with_floor(losses.keys, 128)),
        ([chord.surprisal for chord in chords[1:]], with_floor(losses.sets, 4096)),
        (changes, with_floor(losses.harmonies, 120)),
    ]:
        assert len(played) == len(trained) > 100
        assert np.abs(played - trained).mean() < mean
        assert np.abs(played - trained).max() < most


def test_values_do_not_depend_on_preparing_forking_or_closing_chords(model):
    actions = improvisation(seed=2, chords=40)

    def meddle(harmony):
        harmony.prepare()
        twin = harmony.fork()
        twin.key_down(61, 99.0, 80, True)
        twin.pedal(True, 99.0)
        twin.key_up(61, 99.0)
        twin.close_chord(100.0)

    keys, chords = play(model, actions)
    meddled_keys, meddled_chords = play(model, actions, between=meddle)
    assert keys == meddled_keys == play(model, actions, close=False)[0]
    assert list(map(repr, chords)) == list(map(repr, meddled_chords))


def test_a_pickled_model_plays_the_same(model):
    actions = improvisation(seed=3, chords=10)
    assert play(pickle.loads(pickle.dumps(model)), actions)[0] == play(model, actions)[0]


def test_a_piece_longer_than_memory_is_still_remembered(model):
    actions = actions_of(blocks([(60 + i * i % 13, 40 + i % 7) for i in range(2 * SPAN + 50)], 0.3))
    chords = play(model, actions)[1]
    assert np.mean([chord.surprisal for chord in chords[-40:]]) < 1


def test_any_keys_at_any_times_give_whole_distributions(model):
    random, twin, time = np.random.default_rng(5), model.fork(), 0.0
    for _ in range(400):
        time += random.choice([0, 1e-7, 0.01, 0.4, 1e6])
        pitch = int(random.integers(128))
        twin.key_down(pitch, time, int(random.integers(1, 128)), bool(random.random() < 0.85))
        twin.key_up(int(random.integers(128)), time)
        for chances in (*twin.probabilities, twin.next_sets(), twin.next_harmonies()):
            assert chances.min() > 0
            assert chances.sum() == pytest.approx(1)


def test_the_wrong_file_is_refused_by_name(tmp_path):
    with pytest.raises(SurpriseError, match="there is no harmony model 'nope'"):
        load_harmony("nope")
    with pytest.raises(SurpriseError, match="a model of melody"):
        load_harmony(str(MELODY_MODEL))
    file, path = ModelFile.load(BUNDLED), tmp_path / "cut.safetensors"
    replace(file, arrays=file.arrays | {"set_table": file.arrays["set_table"][:9]}).save(path)
    with pytest.raises(SurpriseError, match=r"not a whole harmony model .*set_table"):
        load_harmony(str(path))
