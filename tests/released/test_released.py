"""Files that version 0.1.0 wrote open whole, and give the values that it gave."""

import json
import shutil
from pathlib import Path

import pytest

from surprise_live import Engine
from tests.support import analyze, run

FILES = Path(__file__).with_name("files")
TUNE = FILES / "tune.mid"
BUNDLED = FILES / "bundled-0.1.0.safetensors"
FEATURES = "contour", "scale_degree", "duration", "beat_position"
FIRST_COMMAND = {
    "lstm": ["--from", FILES / "lstm.safetensors"],
    "thesis": ["--width=4", "--layers=1", *(f"--feature={name}" for name in FEATURES)],
}


def released(name):
    lines = (FILES / "values" / f"{name}.jsonl").read_text("utf-8").splitlines()
    return list(map(json.loads, lines))


def assert_as_released(rows, name, *, within=1e-3, ignoring=()):
    """Processors differ in the last digits of float32, which int8's rounding can magnify."""
    for row, then in zip(rows, released(name), strict=True):
        then = {key: value for key, value in then.items() if key not in ignoring}
        now = row | row.get("signals", {})
        assert {key: now.get(key) for key in then} == pytest.approx(then, abs=within)


def resume(preset, checkpoint, out):
    shutil.copy(checkpoint, f"{out}.checkpoint")
    options = "--preset", preset, "--threads=1", "--learning-rate=0.02", *FIRST_COMMAND[preset]
    return run("train", FILES / "tunes", "--out", out, "--device=cpu", *options, "--resume")


@pytest.mark.parametrize("kind", ["lstm", "transformer", "thesis", "idyom"])
def test_a_model_keeps_its_values_and_its_hash(kind):
    assert_as_released(analyze(TUNE, "--all-notes", "--model", FILES / f"{kind}.safetensors"), kind)


@pytest.mark.parametrize(("name", "model"), [("lstm", BUNDLED), ("temperley", "temperley")])
def test_a_model_that_it_bundled_keeps_its_values_and_its_hash(name, model):
    assert_as_released(analyze(TUNE, "--all-notes", "--model", model), f"bundled-{name}")


def test_idyom_counted_afresh_gives_nearly_the_same_pitch_values():
    rows = analyze(TUNE, "--all-notes", "--model", "idyom")
    assert_as_released(rows, "bundled-idyom", ignoring=("timing_surprisal", "model_hash"))


def test_the_demo_tune_is_as_surprising_as_it_was():
    engine, notes = Engine(BUNDLED, all_notes=True), released("demo")
    bits = [engine.note_on(note["pitch"], note["time"]).surprisal for note in notes]
    assert bits == pytest.approx([note["surprisal"] for note in notes], abs=1e-3)


def test_a_recording_keeps_its_voices_filters_and_resets():
    assert_as_released(analyze(FILES / "take.jsonl", "--model", BUNDLED), "recording")


def test_a_recording_keeps_its_reset_after_ten_seconds(tmp_path):
    header, *events = (FILES / "take.jsonl").read_text("utf-8").splitlines()
    late = '{"type":"on","time":15.0,"pitch":64,"velocity":70}'
    (take := tmp_path / "take.jsonl").write_text(
        "\n".join([header, events[0], events[3], late, ""])
    )
    assert [row["position"] for row in analyze(take)] == [0, 0]


def test_a_settings_file_with_every_key_scores_as_it_did():
    assert_as_released(
        analyze(FILES / "take.jsonl", "--config", FILES / "show.toml"),
        "settings",
    )


def test_that_settings_file_keeps_its_signal_and_mappings():
    explained = run("explain", "lift", "--config", FILES / "show.toml").stdout
    for part in ("Semitones covered", "range(pitch, 2)", "/layer/opacity", "74, channel 5"):
        assert part in explained


def test_a_familiarity_memory_knows_what_it_knew():
    assert_as_released(
        analyze(TUNE, "--config", FILES / "familiarity.toml", "--model", BUNDLED), "familiarity"
    )


@pytest.mark.parametrize("preset", FIRST_COMMAND)
def test_a_stopped_run_resumes_to_the_same_model(preset, tmp_path):
    result = resume(preset, FILES / f"{preset}.stopped", tmp_path / "model")
    assert "resuming at 50%" in result.stderr
    rows = analyze(TUNE, "--all-notes", "--model", tmp_path / "model")
    assert_as_released(rows, f"resumed-{preset}", within=0.02, ignoring=["model_hash"])
