"""Every weights file that is shipped says what made it, and the docs say the same."""

import re

import pytest

from benchmarks.paths import ROOT
from surprise_live.model.store import ModelFile

FILES = sorted(
    path for top in ("engine", "plugins") for path in (ROOT / top).rglob("*.safetensors")
)
DOCS = "".join(path.read_text("utf-8") for path in (ROOT / "docs").rglob("*.md"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.parent.name)
def test_it_records_its_command_data_and_seed(path):
    model = ModelFile.load(path)
    assert model.details["data"]
    assert isinstance(model.details["seed"], int) or model.kind == "idyom"  # It only counts.
    assert model.details["command"] in DOCS
    for hash_ in re.findall(rf"`(\w{{12}})` \| `{re.escape(model.details['command'])}`", DOCS):
        assert model.digest().startswith(hash_)
