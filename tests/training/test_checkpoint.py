from pathlib import Path

import numpy as np
import pytest
import torch

from surprise_live import SurpriseError
from surprise_live.training import checkpoint

CPU = torch.device("cpu")
VERSION_1 = Path(__file__).parents[1] / "released" / "files" / "thesis.stopped"


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(plain, value))
    return value.tolist() if isinstance(value, torch.Tensor) else value


def with_a_bit_flipped(whole, times):
    rng = np.random.default_rng(0)
    for place in rng.integers(len(whole), size=times):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << rng.integers(8)
        yield damaged


def test_any_damage_is_refused(tmp_path):
    state, path = checkpoint.load(VERSION_1, CPU), tmp_path / "run"
    checkpoint.save(path, state)
    assert plain(checkpoint.load(path, CPU)) == plain(state)
    whole = path.read_bytes()
    for damaged in (b"", whole[:-1], b"S" + whole[1:], *with_a_bit_flipped(whole, 100)):
        path.write_bytes(damaged)
        with pytest.raises(SurpriseError, match="damaged"):
            checkpoint.load(path, CPU)


def test_damage_to_version_1_is_refused_unless_it_changes_nothing(tmp_path):
    state, path, outcomes = plain(checkpoint.load(VERSION_1, CPU)), tmp_path / "run", set()
    for damaged in with_a_bit_flipped(VERSION_1.read_bytes(), 150):
        path.write_bytes(damaged)
        try:
            outcomes.add("same" if plain(checkpoint.load(path, CPU)) == state else "changed")
        except SurpriseError:
            outcomes.add("refused")
    assert outcomes == {"same", "refused"}


def test_a_newer_version_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(checkpoint, "VERSION", checkpoint.VERSION + 1)
        checkpoint.save(tmp_path / "run", {})
    with pytest.raises(SurpriseError, match="upgrade"):
        checkpoint.load(tmp_path / "run", CPU)
