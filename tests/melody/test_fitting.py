import numpy as np
import pytest

from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.model.store import ModelFile
from surprise_live.scoring.melody.network import FITTED, pack

torch = pytest.importorskip("torch")

from benchmarks.studies.melody import fitting, validation  # noqa: E402


@pytest.fixture(scope="module")
def truth(data):
    return validation.read_truth()


def test_the_kernel_believes_what_torch_believes(truth):
    model = ModelFile.load(FITTED)
    weights = {name: torch.tensor(array) for name, array in model.arrays.items()}
    for file in (truth[0], truth[-1]):
        *inputs, beliefs = fitting.play(file.piece, pack(model))
        followed = fitting.follow(weights, *(torch.from_numpy(x)[None] for x in inputs))
        np.testing.assert_allclose(followed[0], beliefs, atol=1e-3)


def test_all_performances_of_a_piece_share_a_fold(truth):
    vienna = [file for file in truth if file.half == validation.VIENNA]
    assert len({(file.source.member[:-8], file.fold) for file in vienna}) == 4
    assert {file.fold for file in vienna} == {0, 1, 2, 3}


@pytest.mark.parametrize(("half", "least"), [("vienna4x22", 0.95), ("pop909", 0.68)])
def test_the_fitted_weights_still_suit_the_evidence(truth, half, least):
    """These files were fitted on, so this guards against drift and is no measure of accuracy."""
    model, predictor = ModelFile.load(FITTED), load_predictor(DEFAULT_MODEL)
    files = [file for file in truth if file.half == half][::3]
    score = validation.score(
        files, lambda file: validation.analyze(file.events(), model, predictor)
    )
    assert score.f1 > least
