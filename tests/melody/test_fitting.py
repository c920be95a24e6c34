import numpy as np
import pytest

from surprise_live.model.store import ModelFile
from surprise_live.scoring.melody import network

torch = pytest.importorskip("torch")

from benchmarks.studies.melody import arranging, fitting, performing  # noqa: E402
from benchmarks.studies.melody.pieces import NOTE  # noqa: E402
from tests.melody.playing import TUNE  # noqa: E402


def performance(style, seed):
    random = np.random.default_rng(seed)
    tune = np.array([(at, at + 1, pitch, 80, True) for at, (pitch, _) in enumerate(TUNE)], NOTE)
    return performing.performed(arranging.arranged(tune, style, random), random)


@pytest.mark.parametrize("style", arranging.STYLES)
def test_performed_material_could_come_from_one_keyboard(style):
    for seed in range(10):
        notes = performance(style, seed).notes
        assert (np.diff(notes["onset"]) >= 0).all()
        assert (notes["release"] > notes["onset"]).all()
        assert 1 <= notes["velocity"].min() <= notes["velocity"].max() <= 127
        assert notes["melody"].sum() >= len(TUNE) - 1


def test_each_key_is_told_where_the_melody_of_its_chord_is():
    is_melody = np.array([0, 1, 0, 0, 0, 1], bool)
    joins = np.array([0, 1, 1, 0, 1, 0], bool)
    assert fitting.true_answers(is_melody, joins).tolist() == [
        *(network.LATER_KEY, network.THIS_KEY, network.EARLIER_KEY),
        *(network.NO_KEY, network.NO_KEY),
        network.THIS_KEY,
    ]


def test_the_kernel_believes_what_torch_believes():
    model, module = ModelFile.load(network.FITTED), fitting.Module()
    module.load(model)
    trace = fitting.play(performance("Alberti", 0), network.build_network(model))
    with torch.no_grad():
        logits, _ = module(torch.from_numpy(trace.evidence[trace.asked]))
    assert len(logits) > 40
    np.testing.assert_allclose(logits.softmax(-1), trace.chances[trace.asked], atol=0.03)
