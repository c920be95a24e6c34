"""The figures in docs/sound-notes.md, measured again, and the study that made the weights."""

import re

import numpy as np
import pytest

from benchmarks.paths import ROOT
from surprise_live.model.store import ModelFile
from surprise_live.sound.notes import RATE
from surprise_live.sound.notes.network import FIRST_AGE, FITTED, SOUNDING, YOUNG, Network
from surprise_live.sound.notes.spectrum import OUTLINE, PARTIALS, ROWS

pytest.importorskip("scipy")
torch = pytest.importorskip("torch")

from benchmarks.studies.sound_notes import (  # noqa: E402
    finders,
    fitting,
    material,
    measures,
    recordings,
)

PAGE = ROOT / "docs" / "sound-notes.md"


def published(row, name):
    """The first number in a set's column."""
    cells = re.search(rf"^\| {row} \|(.*)", PAGE.read_text(), re.MULTILINE)[1].split("|")
    return float(re.search(r"[\d.]+", cells[list(recordings.SETS).index(name)])[0])


@pytest.mark.parametrize("name", recordings.SETS)
def test_the_published_figures_hold(data, name):
    (_, instrument, tolerance), takes = recordings.SETS[name], recordings.read(name, "reporting")
    finds = [finders.ours(take.sound, instrument) for take in takes]
    agreed = measures.agreement(takes, finds, tolerance)
    slack = 0.006 + 1 / agreed.labelled  # Another processor may round one note the other way.
    assert agreed.labelled == published("Labelled notes", name)
    assert agreed.f1 == pytest.approx(published("F1", name), abs=slack)
    assert 1000 * np.median(agreed.delays) == pytest.approx(published("Delay", name), abs=5)
    confidence = agreed.found["confidence"].mean()
    assert confidence == pytest.approx(published("Mean confidence", name), abs=slack)
    if instrument != "keys":
        rho = measures.surprisal_correlation(takes, finds, tolerance)
        assert rho == pytest.approx(published("Surprisal", name), abs=3 * slack)


@pytest.mark.parametrize("name", ["violin", "guitar line"])
def test_the_two_parts_of_a_set_share_its_notes_between_them(data, name):
    files = (data / "audio").glob(recordings.SETS[name].pattern)
    labelled = sum(len(path.with_suffix(".csv").read_text().splitlines()) - 1 for path in files)
    takes = recordings.read(name, "choosing") + recordings.read(name, "reporting")
    assert sum((take.notes[:, 0] >= take.start).sum() for take in takes) == labelled


def test_a_label_is_matched_once_and_only_by_a_note_near_in_time_and_pitch():
    labels = np.array([[1, 1.5, 60.3], [2, 2.5, 62], [3, 3.5, 64], [4, 4.5, 65]])
    notes = [(1.01, 60), (1.04, 60), (2.06, 62), (3, 65), (3.96, 65)]
    found = np.array([(time, pitch, time + 0.1, 1) for time, pitch in notes], measures.FOUND)
    agreed = measures.agreement([recordings.Recording(None, labels)], [found], 0.05)
    assert agreed.is_right.tolist() == [True, False, False, False, True]
    assert (agreed.precision, agreed.recall) == (0.4, 0.5)
    assert agreed.delays == pytest.approx([0.11, 0.06])


def test_the_kernels_play_the_network_that_torch_fits():
    time = np.arange(RATE // 4) / RATE
    sound = np.concatenate([(hertz * time % 1 - 0.5) * np.exp(-8 * time) for hertz in (220, 330)])
    frames, model = material.frames_of(sound), ModelFile.load(FITTED)
    module = fitting.Module()
    module.load_state_dict(
        {name: torch.tensor(model.arrays[f"line.{name}"]) for name in module.state_dict()}
    )
    partials, outline = (
        torch.empty(len(frames), 1, ROWS, PARTIALS),
        torch.empty(len(frames), 1, OUTLINE),
    )
    fitting.spread_all(frames[:, None], partials.numpy(), outline.numpy())
    with torch.no_grad():
        hidden, ages, _ = module(partials, outline, module.fresh_state(1))
        answers = module.upper.readout(hidden)[:, 0]
    began = answers[..., [YOUNG]].sigmoid() * (answers[..., FIRST_AGE:] + ages[:, 0]).softmax(-1)
    assert began.sum(-1).max() > 0.9

    network = Network(model, "line")
    for frame, *expected in zip(frames, began, answers[..., SOUNDING].sigmoid(), strict=True):
        network.hear(frame)
        np.testing.assert_allclose(network.beliefs[0], expected[0], atol=0.03)
        np.testing.assert_allclose(network.beliefs[1], expected[1], atol=0.03)
