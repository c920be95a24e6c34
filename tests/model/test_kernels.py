import tracemalloc

import numpy as np
import pytest
import torch

from surprise_live import Engine
from surprise_live.model import kernels, matrix
from surprise_live.model.lstm import LstmPredictor
from surprise_live.model.store import BUNDLED, ModelFile
from surprise_live.training.corpus import Melody
from surprise_live.training.evaluation import surprisals
from surprise_live.training.network import Network


def melody(seed, length=400):
    """Longer than the memory, with steps, leaps, repeats and uneven timing."""
    rng = np.random.default_rng(seed)
    phrases = [64 + np.cumsum(rng.choice([-5, -2, -1, 0, 1, 2, 4], 8)) for _ in range(6)]
    pitches = np.concatenate([phrases[i] for i in rng.integers(6, size=length // 8)])
    return Melody("", "", pitches, np.cumsum(rng.choice([0.15, 0.3, 0.31, 0.6], len(pitches))))


def disagreement(model, precision, tune):
    engine = Engine(LstmPredictor(model, precision=precision), all_notes=True)
    played = [
        engine.note_on(*note).surprisal for note in zip(tune.pitches, tune.times, strict=True)
    ]
    return np.abs(played - surprisals(Network.from_model_file(model), [tune])[0])


def test_note_by_note_in_float32_matches_torch_on_the_whole_melody():
    assert disagreement(ModelFile.load(BUNDLED), "float32", melody(0)).max() < 0.001


def test_int8_is_close_to_torch():
    assert disagreement(ModelFile.load(BUNDLED), "int8", melody(1)).mean() < 0.02


@pytest.mark.parametrize(("width", "layers"), [(5, 1), (33, 3), (64, 2)])
def test_any_width_and_depth_plays(width, layers):
    torch.manual_seed(0)
    model = Network(width, layers).to_model_file({})
    assert disagreement(model, "float32", melody(2, 80)).max() < 0.001
    assert disagreement(model, "int8", melody(2, 80)).mean() < 0.02


@pytest.mark.parametrize("shape", [(1, 1), (63, 7), (130, 321), (64, 4096)])
@pytest.mark.parametrize("int8", [False, True])
def test_products_match_numpy_and_cannot_overflow(shape, int8):
    rng = np.random.default_rng(0)
    for weights, vector in [
        (rng.normal(size=shape), rng.normal(size=shape[1])),
        (np.ones(shape), np.ones(shape[1])),
        (np.zeros(shape), np.zeros(shape[1])),
    ]:
        packed = matrix.pack(weights[None].astype(np.float32), int8=int8)
        totals = np.ones(shape[0], np.float32)
        matrix.multiply_add(
            packed, 0, vector.astype(np.float32), matrix.scratch_for(packed), totals
        )
        tolerance = (0.05 if int8 else 1e-5) * np.sqrt(shape[1])
        assert totals == pytest.approx(1 + weights @ vector, abs=tolerance)


def test_softmax_is_exact_at_any_scale():
    logits = np.array([500, 499, 490, 470, -1e4], np.float32)
    probabilities = np.empty(5)
    kernels.softmax(logits, 0.0, probabilities)
    assert probabilities == pytest.approx(torch.tensor(logits).double().softmax(0).numpy(), 1e-6)


def test_memory_does_not_grow_with_the_notes(engine):
    def play(start):
        for index in range(start, start + 3000):
            engine.note_on(50 + index * 7 % 30, index / 4)
            engine.note_off(50 + index * 7 % 30, index / 4 + 0.1)
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        warm = play(0)
        assert play(3000) - warm < 10_000
    finally:
        tracemalloc.stop()
