import numpy as np
import pytest
import torch

from benchmarks.studies.style import fitting, material
from surprise_live.model.features import Hearing
from surprise_live.training.batches import make_batch
from surprise_live.training.corpus import Melody
from surprise_plugins.listeners.style import STYLES, StyleFinder


@pytest.fixture
def corpora():
    random = np.random.default_rng(0)
    names = [*(f"{style}-a" for style in STYLES), "folk-b", "folk-c", "jazz-b"]
    return {
        name: [
            Melody(name, name, random.integers(55, 80, 60), np.cumsum(random.uniform(0.1, 1, 60)))
        ]
        for name in names
    }


def test_playing_agrees_with_torch(corpora, tmp_path):
    melodies = [melody for corpus in corpora.values() for melody in corpus]
    network = fitting.fit(melodies, steps=3)
    fitting.to_model_file(network, melodies).save(tmp_path / "style.safetensors")
    pitches, times = melodies[0].pitches, melodies[0].times
    batch = make_batch(
        Hearing().fresh_contexts(1), pitches[:, None], times[:, None], torch.device("cpu")
    )
    logits, _ = network(batch.features.tokens, batch.features.profile)

    finder = StyleFinder(tmp_path / "style.safetensors")
    for pitch, time, expected in zip(pitches, times, logits[:, 0].softmax(-1), strict=False):
        finder = finder.after(int(pitch), float(time))
        assert finder.probabilities == pytest.approx(expected.tolist(), abs=2e-3)


def test_each_corpus_with_a_sibling_is_left_out_once_and_whole(corpora):
    left_out = []
    for learned, judged in material.by_corpus(corpora):
        names = {melody.collection for melody in learned}
        assert {material.style_of(name) for name in names} == set(STYLES)
        assert not names & {melody.collection for melody in judged}
        left_out += [melody.collection for melody in judged]
    assert sorted(left_out) == ["folk-a", "folk-b", "folk-c", "jazz-a", "jazz-b"]
