import numpy as np
import pytest
import torch

from benchmarks.studies.genre.copying import Library
from benchmarks.studies.genre.corpus import sounds_of, work_of
from benchmarks.studies.genre.networks import ARCHITECTURES, Network
from surprise_live.events import NoteOn


def test_keys_struck_together_are_one_chord():
    keys = [(0, 48), (0.01, 64), (0.03, 67), (0.2, 72), (0.3, 71)]
    assert sounds_of(NoteOn(time, pitch, 80) for time, pitch in keys) == [{0, 4, 7}, 72, 71]


@pytest.mark.parametrize(
    ("genre", "one", "same", "other"),
    [
        ("classical", "Bach_Fugue_bwv_846", "Bach_Prelude_bwv_846", "Bach_Fugue_bwv_848"),
        ("classical", "Mozart_Sonatas_12_1", "Mozart_Sonatas_12_3", "Mozart_Sonatas_11_3"),
        ("jazz", "MyFunny3", "funny_val_solo", "MyShip"),
    ],
)
def test_movements_and_takes_of_a_work_stay_together(genre, one, same, other):
    assert work_of(genre, one) == work_of(genre, same) != work_of(genre, other)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_generating_token_by_token_agrees_with_reading_a_window(architecture):
    torch.manual_seed(0)
    network = Network(architecture, np.eye(14, dtype=np.float32), 16, 14).eval()
    tokens, state = torch.randint(14, (2, 20)), None
    whole, _ = network(tokens)
    for place in range(20):
        logits, state = network(tokens[:, place, None], state)
        assert torch.allclose(logits[:, 0], whole[:, place], atol=1e-5)


def test_the_copying_check_agrees_with_a_plain_search():
    random = np.random.default_rng(0)
    pieces = list(random.integers(1, 4, (3, 60), np.uint8))
    piece = np.concatenate([random.integers(1, 4, 20, np.uint8), pieces[1][10:35]])
    plain = [
        max(
            length
            for length in range(len(piece) - start + 1)
            if any(bytes(piece[start : start + length]) in bytes(other) for other in pieces)
        )
        for start in range(len(piece))
    ]
    assert Library(pieces, 100).matches(piece).tolist() == plain
    assert max(plain) >= 25
