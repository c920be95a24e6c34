import numpy as np
import pytest
import torch

from surprise_live import Engine, SurpriseError
from surprise_live.conformance import check_predictor
from surprise_live.model.store import ModelFile
from surprise_live.training.corpus import Melody
from surprise_live.training.evaluation import surprisals
from surprise_live.training.network import Network
from surprise_live.training.preset import Lstm
from surprise_plugins.predictors.transformer import Transformer
from surprise_plugins.predictors.transformer.cache import Cache
from surprise_plugins.predictors.transformer.sizes import REACH
from surprise_plugins.presets.transformer import TransformerPreset
from surprise_plugins.presets.transformer.network import Transformer as TorchTransformer
from surprise_plugins.presets.transformer.network import TransformerNetwork

PITCHES = np.random.default_rng(0).integers(55, 75, 5 * REACH)


def untrained(width=64, layers=2):
    torch.manual_seed(0)
    network = TransformerNetwork(width, layers)
    for block in network.transformer.blocks:  # So that the furthest note in reach matters.
        torch.nn.init.normal_(block.lag_bias)
    return network.to_model_file({})


def play(engine, pitches, start=0):
    return [engine.note_on(pitch, n / 2).surprisal for n, pitch in enumerate(pitches, start)]


@pytest.mark.parametrize(("width", "layers"), [(32, 1), (96, 3)])
def test_note_by_note_matches_torch_on_the_whole_melody(width, layers):
    model, tune = untrained(width, layers), Melody("", "", PITCHES, np.arange(len(PITCHES)) / 2)
    whole = surprisals(TransformerNetwork.from_model_file(model), [tune])[0]
    exact = play(Engine(Transformer(model, precision="float32"), all_notes=True), PITCHES)
    assert exact == pytest.approx(whole, abs=0.001)
    assert np.abs(play(Engine(Transformer(model), all_notes=True), PITCHES) - whole).mean() < 0.02


def test_it_conforms():
    check_predictor(Transformer(untrained()))


def test_forks_that_part_ways_do_not_disturb_each_other():
    predictor = Transformer(untrained())
    engine, played = Engine(predictor, all_notes=True), []
    for index, pitch in enumerate(PITCHES):
        if index % 7 == 0:
            twin = engine.fork()
            ahead = play(twin, [40, 41], index)
        played += play(engine, [pitch], index)
        if index % 7 == 3:
            ahead += play(twin, [42, 43], index - 1)
            alone = play(Engine(predictor, all_notes=True), [*PITCHES[: index - 3], 40, 41, 42, 43])
            assert ahead == alone[-4:]
    assert played == play(Engine(predictor, all_notes=True), PITCHES)


def test_the_cache_is_bounded_and_seldom_copied():
    cache, buffers = Cache.empty(1, 32), []
    for _ in range(20 * REACH):
        cache = cache.extended()
        if not buffers or cache.rows is not buffers[-1]:
            buffers.append(cache.rows)
    assert len(cache.recent()) == REACH
    assert {len(buffer) for buffer in buffers} == {2 * REACH}
    assert len(buffers) <= 20


def test_a_zeroed_state_is_a_fresh_one():
    torch.manual_seed(0)
    network, inputs = TorchTransformer(8, 32, 2), torch.randn(10, 3, 8)
    fresh, state = network(inputs)
    assert torch.allclose(network(inputs, (0 * state[0], 0 * state[1]))[0], fresh)
    assert not torch.allclose(network(inputs, state)[0], fresh, atol=1e-3)


def test_the_preset_is_the_size_of_the_lstm():
    def size(kind, recipe):
        network = kind(recipe.width, recipe.layers)
        return sum(array.numel() for array in network.parameters())

    lstm = size(Network, Lstm.recipe)
    assert size(TransformerNetwork, TransformerPreset.recipe) == pytest.approx(lstm, rel=0.05)


def test_without_a_file_it_says_how_to_make_one():
    with pytest.raises(SurpriseError, match="train --preset transformer"):
        Engine("transformer")


@pytest.mark.parametrize("name", ["transformer.blocks.1.expand.weight", "readout.weight"])
def test_a_layer_of_the_wrong_shape_is_refused(tmp_path, name):
    arrays = untrained().arrays
    ModelFile("transformer", arrays | {name: arrays[name][:, 1:]}).save(tmp_path / "m")
    with pytest.raises(SurpriseError, match="not a whole transformer model"):
        Engine(tmp_path / "m")
