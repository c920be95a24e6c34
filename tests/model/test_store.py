import pickle

import numpy as np
import pytest
import safetensors.numpy

from surprise_live import Engine, SurpriseError
from surprise_live.model import store
from surprise_live.model.store import BUNDLED, ModelFile
from tests.released.test_released import FILES

WHOLE = BUNDLED.read_bytes()


def test_the_bundled_model_is_small_and_opens_by_path():
    assert len(WHOLE) < 6_000_000
    assert Engine(BUNDLED).note_on(60, 0) == Engine().note_on(60, 0)


DAMAGED = {
    "empty": b"",
    "cut": WHOLE[:-100],
    "one bit flipped": WHOLE[:-100] + bytes([WHOLE[-100] ^ 1]) + WHOLE[-99:],
    "a pickle": pickle.dumps({"weights": 1}),
    "someone else's": safetensors.numpy.save({"weight": np.ones(3)}),
}


@pytest.mark.parametrize("how", DAMAGED)
def test_a_damaged_model_is_refused_by_name(tmp_path, how):
    (tmp_path / "mine.model").write_bytes(DAMAGED[how])
    with pytest.raises(SurpriseError, match=r"mine\.model.*train it again"):
        Engine(tmp_path / "mine.model")


@pytest.mark.parametrize("name", sorted(ModelFile.load(BUNDLED).arrays))
def test_no_array_of_the_wrong_shape_reaches_a_kernel(tmp_path, name):
    model = ModelFile.load(BUNDLED)
    model.arrays[name] = model.arrays[name][:-1]
    model.save(tmp_path / "short")
    with pytest.raises(SurpriseError, match="not a whole"):
        Engine(tmp_path / "short")


def test_a_newer_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(store, "FORMAT_VERSION", store.FORMAT_VERSION + 1)
        ModelFile("lstm", {}).save(tmp_path / "next")
    with pytest.raises(SurpriseError, match="upgrade"):
        Engine(tmp_path / "next")


@pytest.mark.parametrize(
    ("saved", "changed"),
    [
        (b"int8", b"int9"),
        (b"lstm", b"mtsl"),
        (b"0.25", b"0.75"),
        (b"[2,3]", b"[3,2]"),
        (b"F32", b"I32"),
        (rb"version\": 2", rb"version\": 1"),
    ],
)
def test_whatever_decides_a_value_is_under_the_checksum(tmp_path, saved, changed):
    path, details = tmp_path / "model", {"precision": "int8", "beat": 0.25, "features": ("a",)}
    ModelFile("lstm", {"weight": np.ones((2, 3), np.float32)}, details).save(path)
    assert ModelFile.load(path).details["features"] == ["a"]
    path.write_bytes(path.read_bytes().replace(saved, changed))
    with pytest.raises(SurpriseError, match="checksum"):
        ModelFile.load(path)


def test_a_model_keeps_its_hash_when_saved_in_the_present_version(tmp_path):
    ModelFile.load(BUNDLED).save(tmp_path / "again")
    assert Engine(tmp_path / "again").predictor.digest == Engine().predictor.digest


def test_a_damaged_precision_in_version_1_is_not_played_as_another(tmp_path):
    version_1 = (FILES / "lstm.safetensors").read_bytes()
    (tmp_path / "model").write_bytes(version_1.replace(b"int8", b"int9", 1))
    with pytest.raises(SurpriseError, match="precision is 'int9'"):
        Engine(tmp_path / "model")


def test_weights_that_could_not_be_loaded_are_not_saved(tmp_path):
    with pytest.raises(SurpriseError, match="not numbers"):
        ModelFile("lstm", {"weight": np.array([np.inf], np.float16)}).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
