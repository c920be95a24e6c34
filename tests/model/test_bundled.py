"""Every weights file that is shipped says what made it, and the model card says the same."""

import pytest

from benchmarks.paths import ROOT
from surprise_live.model.store import ModelFile

FILES = sorted(
    path for top in ("engine", "plugins") for path in (ROOT / top).rglob("*.safetensors")
)
CARD = (ROOT / "docs" / "model-card.md").read_text("utf-8")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.parent.name)
def test_it_records_its_command_data_and_seed(path):
    model = ModelFile.load(path)
    assert model.details["data"]
    assert isinstance(model.details["seed"], int) or model.kind == "idyom"  # It only counts.
    (row,) = (line for line in CARD.splitlines() if f"`{model.details['command']}`" in line)
    assert model.digest()[:12] in row
