"""Commands that only read must change nothing, and a failed run must not look like a success."""

import pytest

from tests.support import SCALE, analyze, line, run, write_midi


@pytest.fixture
def tune(tmp_path):
    return write_midi(tmp_path / "tune.mid", line(SCALE * 3))


def test_explaining_and_comparing_models_teach_a_listener_nothing(tune, tmp_path):
    config = tmp_path / "show.toml"
    config.write_text('listen = "familiarity"\n[plugin.familiarity]\nsave = "memory"')
    assert run("explain", "familiarity", tune, "--at", 5, "--config", config).returncode == 0
    compared = run("analyze", tune, "--config", config, "--model", "lstm", "--model", "temperley")
    assert "once for each model" in compared.stderr
    assert not (tmp_path / "memory").exists()


def test_a_summary_takes_no_mean_of_labels(tune):
    [row] = analyze(tune, "--summary", "--listen", "key")
    assert "key_clarity" in row["signals"]
    assert not {"tonic", "scale_degree"} & set(row["signals"])


def test_training_that_diverges_writes_no_model(tune, tmp_path):
    other, out = write_midi(tmp_path / "other.mid", line(SCALE[::-1])), tmp_path / "model"
    result = run("train", tune, other, "--out", out, "--width", 8, "--learning-rate", 1e6)
    assert result.returncode == 1
    assert "diverged" in result.stderr
    assert not out.exists()
