"""Presets from other packages."""

import os
import subprocess
import sys

import pytest
import torch

from surprise_live import Engine
from surprise_live.model.store import ModelFile
from surprise_live.sources.library import find_files
from surprise_live.training.corpus import read_melody
from surprise_live.training.loop import Trainer
from surprise_live.training.network import Network
from surprise_live.training.preset import Recipe
from surprise_live.training.stream_task import StreamTask
from tests.support import run

PACKAGE = """
import click
from surprise_live.training.preset import CountingPreset
from surprise_plugins.predictors.idyom import fit

class Opening(CountingPreset):
    options = [click.Option(["--first"], type=int)]

    def fit(self, training, first):
        return fit(training[:first], memory="short")

def function(melodies, **given):
    return fit(melodies, **given)

def careless(melodies):
    model = fit(melodies)
    del model.arrays["opening"]
    return model
"""
ENTRY_POINTS = """
[surprise_live.presets]
opening = mine:Opening
broken = nowhere:Preset

[surprise_live.trainers]
function = mine:function
careless = mine:careless
"""


@pytest.fixture
def train(tunes, tmp_path):
    (about := tmp_path / "mine-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (about / "entry_points.txt").write_text(ENTRY_POINTS)
    (tmp_path / "mine.py").write_text(PACKAGE)
    installed = os.environ | {"PYTHONPATH": str(tmp_path)}
    return lambda *options: run("train", tunes, "--out", tmp_path / "out", *options, env=installed)


def test_a_preset_brings_its_own_options(train, tmp_path):
    assert train("--preset", "opening", "--first", 3).returncode == 0
    assert Engine(tmp_path / "out").predictor.settings.memory == "short"
    refused = train("--preset", "idyom", "--first", 3, "--overwrite")
    assert "--first does not go with --preset idyom" in refused.stderr


def test_a_trainer_is_a_function_that_is_given_viewpoints_and_memory(train, tmp_path):
    result = train("--preset", "function", "--viewpoint", "cpint", "--memory", "long")
    assert result.returncode == 0, result.stderr
    settings = ModelFile.load(tmp_path / "out").details["settings"]
    assert (settings["viewpoints"], settings["memory"]) == (["cpint"], "long")


@pytest.mark.parametrize(
    ("preset", "cause"), [("careless", "not a whole idyom model"), ("broken", "failed to load")]
)
def test_a_faulty_preset_writes_nothing(train, tmp_path, preset, cause):
    assert cause in train("--preset", preset).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("command", "option"), [("train", "--viewpoint"), ("import", "--tempo")])
def test_help_lists_plugins_options_without_torch_or_numba(command, option):
    script = "import sys; sys.modules.update(torch=None, numba=None); import surprise_live.cli as c"
    said = subprocess.check_output([sys.executable, "-c", f"{script}; c.main()", command, "--help"])
    assert option in said.decode()


def test_a_task_s_own_optimisers_are_scheduled_and_checkpointed(tunes, tmp_path):
    class TwoOptimisers(StreamTask):
        def optimisers(self, recipe):
            first, *rest = self.network.parameters()
            self.both = torch.optim.SGD([first], 0.5, momentum=0.9), torch.optim.AdamW(rest, 0.01)
            self.rates = []
            return self.both

        def after_step(self, done):
            self.rates.append([each.param_groups[0]["lr"] for each in self.both])

    melodies = [read_melody(file) for file in find_files([tunes])]
    recipe = Recipe(width=8, layers=1, lanes=2, epochs=1)
    task, again = (TwoOptimisers(Network, melodies[1:], melodies[:1], recipe) for _ in range(2))
    trainer = Trainer(task, recipe, tmp_path / "run")
    trainer.run(validations=1)
    assert [first / rest for first, rest in task.rates] == pytest.approx([50] * 20)
    assert task.rates[-1] == pytest.approx([0.5 / 20, 0.01 / 20])

    trainer.save()
    Trainer(again, recipe).resume(tmp_path / "run")
    for before, after in zip(task.both, again.both, strict=True):
        torch.testing.assert_close(after.state_dict()["state"], before.state_dict()["state"])
