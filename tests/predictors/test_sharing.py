"""Every predictor can go to another process, and cannot be changed through what it hands out."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from surprise_live.model.loading import load_predictor

FILES = Path(__file__).parents[1] / "released" / "files"
MODELS = {name: name for name in ("lstm", "temperley")} | {
    kind: str(FILES / f"{kind}.safetensors") for kind in ("transformer", "thesis", "idyom")
}
BEGINNING, ENDING = [60, 62, 64, 60, 60, 62], [64, 60, 67, 61]


def play(predictor, pitches, start=0):
    """The array that it hands out after each note."""
    handed_out = []
    for step, pitch in enumerate(pitches, start):
        predictor.observe(pitch, step / 2, 80)
        handed_out.append(predictor.probabilities)
        if step % 2:
            predictor.settle(step / 2 + 0.3)
            predictor.prepare()
    return handed_out


@pytest.fixture(scope="module")
def worker():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.mark.parametrize("kind", MODELS)
def test_a_predictor_carries_on_in_a_worker_process(kind, worker):
    predictor = load_predictor(MODELS[kind])
    play(predictor, BEGINNING)
    theirs = worker.submit(play, predictor.fork(), ENDING, len(BEGINNING)).result()
    ours = play(predictor, ENDING, len(BEGINNING))
    np.testing.assert_allclose(theirs, ours, rtol=1e-5)


@pytest.mark.parametrize("kind", MODELS)
def test_probabilities_cannot_be_written_into(kind):
    predictor = load_predictor(MODELS[kind])
    handed_out = [predictor.probabilities, *play(predictor, BEGINNING), predictor.probabilities]
    twin = pickle.loads(pickle.dumps(predictor, protocol=4))
    handed_out.append(twin.probabilities)
    twin.reset()
    for probabilities in (*handed_out, twin.probabilities):
        with pytest.raises(ValueError, match="read-only"):
            probabilities /= 2
