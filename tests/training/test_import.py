import csv
import zipfile

import numpy as np
import pytest
import torch

from surprise_live import Engine, SurpriseError
from surprise_live.model.store import ModelFile
from tests.support import analyze


def checkpoint(**changes):
    lstm, readout = torch.nn.LSTM(128 + 3, 6, 1), torch.nn.Linear(6, 128)
    return {
        "model_state_dict": lstm.state_dict(prefix="lstm.")
        | readout.state_dict(prefix="pitch_out."),
        "features": ["contour", "pitch"],
        "hidden_size": 6,
        "num_layers": 1,
        "dropout": 0.5,
        "max_duration": 1.0,
        "max_onset": 20.0,
        "max_ioi": 1.5,
    } | changes


@pytest.fixture
def imported(command, tmp_path):
    def imported(content, *options):
        torch.save(content, tmp_path / "model.pth")
        command("import", tmp_path / "model.pth", "--out", tmp_path / "out", *options)
        return ModelFile.load(tmp_path / "out")

    return imported


def test_the_published_package_is_matched(command, data, tmp_path):
    folder, model = data / "conformance" / "thesis-checkpoint", tmp_path / "imported.safetensors"
    command("import", folder / "checkpoint.pth", "--out", model)
    with (folder / "expected.csv").open() as file:
        expected = list(csv.DictReader(file))
    for options in ([], ["--all-notes"]):
        rows = analyze(folder / "melody.mid", "--model", model, *options)
        for name in ("surprisal", "entropy"):
            published = [float(row[name]) for row in expected]
            assert [row[name] for row in rows] == pytest.approx(published, abs=0.001)


def test_it_plays_in_float32_unless_told(imported):
    assert imported(checkpoint()).details["precision"] == "float32"
    options = "--overwrite", "--tempo", 100, "--key", "F# minor", "--precision", "int8"
    details = imported(checkpoint(), *options).details
    assert (details["beat"], details["key"], details["precision"]) == (0.6, 18, "int8")


def test_optimiser_state_and_numpy_scalars_are_read_past(imported, tmp_path):
    optimiser = torch.optim.Adam([torch.zeros(1, requires_grad=True)]).state_dict()
    extras = {"optimizer_state_dict": optimiser, "loss": np.float32(1), "epoch": np.int64(8)}
    assert imported(checkpoint(max_ioi=np.float64(2.5), **extras)).details["max_ioi"] == 2.5
    assert Engine(tmp_path / "out").note_on(60, 0).surprisal > 0


def test_scalars_saved_by_numpy_1_are_read(command, tmp_path):
    torch.save(checkpoint(max_ioi=np.float64(2.5)), tmp_path / "new.pth")
    with (
        zipfile.ZipFile(tmp_path / "new.pth") as new,
        zipfile.ZipFile(tmp_path / "old", "w") as old,
    ):
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b"numpy._core", b"numpy.core"))
    command("import", tmp_path / "old", "--out", tmp_path / "out")
    assert ModelFile.load(tmp_path / "out").details["max_ioi"] == 2.5


def test_code_in_a_checkpoint_is_never_run(imported, tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(SurpriseError, match="more than weights"):
        imported(checkpoint(extra=MakesAFile()))
    assert [path.name for path in tmp_path.iterdir()] == ["model.pth"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([1, 2], "is not a SurpriseLSTM checkpoint"),
        ({"state": 1}, "has no 'max_duration'"),
        (checkpoint(features=["pitch"]), "do not fit"),
        (checkpoint(features=["pitch", "colour"]), "no feature 'colour'"),
        (checkpoint(hidden_size=10**6), "do not fit"),
        (checkpoint(num_layers=10**9), "does not have"),
        (checkpoint(max_onset=0.0), "max_onset"),
        (checkpoint(model_state_dict={"a": 1}), "is damaged"),
    ],
)
def test_a_wrong_checkpoint_is_refused(imported, content, cause):
    with pytest.raises(SurpriseError, match=cause):
        imported(content)


def test_a_diverged_checkpoint_is_refused(imported):
    content = checkpoint()
    content["model_state_dict"]["pitch_out.bias"][0] = torch.nan
    with pytest.raises(SurpriseError, match="not numbers"):
        imported(content)


@pytest.mark.parametrize("content", [None, b"", b"PK\3\4 cut short", b"plain text"])
def test_a_missing_or_damaged_file_is_refused(command, tmp_path, content):
    if content is not None:
        (tmp_path / "model.pth").write_bytes(content)
    with pytest.raises(SurpriseError, match=r"give a \.pth file"):
        command("import", tmp_path / "model.pth", "--out", tmp_path / "out")


def test_it_does_not_overwrite(imported):
    imported(checkpoint())
    with pytest.raises(SurpriseError, match="already exists"):
        imported(checkpoint())
