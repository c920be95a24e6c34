import json
import shutil

import numpy as np
import pytest

from surprise_live import Engine, SurpriseError
from surprise_live.model.store import BUNDLED, ModelFile
from tests.support import SCALE, line, write_midi


def objects(text):
    return [json.loads(row) for row in text.splitlines()]


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def test_rows_hold_what_the_engine_says_and_name_the_model(printed, tune):
    rows = objects(printed(tune, "--format", "jsonl", "--distribution"))
    engine = Engine()
    for index, (row, (pitch, onset, release)) in enumerate(zip(rows, line(SCALE), strict=True)):
        note = engine.note_on(pitch, onset)
        engine.note_off(pitch, release)
        assert (row["file"], row["index"], row["pitch"]) == (str(tune), index, pitch)
        assert (row["surprisal"], row["entropy"]) == pytest.approx((note.surprisal, note.entropy))
        assert row["next"] == pytest.approx(engine.expectation.probabilities)
        assert (row["model"], row["model_hash"]) == ("lstm", ModelFile.load(BUNDLED).digest()[:12])
        assert "signals" not in row


def test_csv_and_json_lines_agree(printed, table, tune):
    options = tune, "--distribution", "--listen", "consonance"
    rows = objects(printed(*options, "--format", "jsonl"))
    for cells, row in zip(table(*options), rows, strict=True):
        row |= {f"next_{pitch}": value for pitch, value in enumerate(row.pop("next"))}
        row |= {f"signal_{name}": value for name, value in row.pop("signals").items()}
        known = {name: value for name, value in row.items() if value is not None}
        assert {name: type(row[name])(text) for name, text in cells.items() if text} == known


def test_a_rolled_chord_prints_only_its_top_note(table, tmp_path):
    notes = [*line([72, 74]), (48, 0.8, 1.2), (55, 0.81, 1.2), (76, 0.82, 1.2)]
    path = write_midi(tmp_path / "chord.mid", notes)
    assert [(row["index"], row["pitch"]) for row in table(path)] == [
        ("0", "72"),
        ("1", "74"),
        ("2", "76"),
    ]
    assert len(table(path, "--all-notes")) == len(notes)


def test_a_file_scores_the_same_alone_as_after_another(table, tune, tmp_path):
    before = write_midi(tmp_path / "before.mid", line([40, 90, 41, 89], length=3))
    options = "--listen", "familiarity"
    assert table(before, tune, *options)[-len(SCALE) :] == table(tune, *options)


def test_models_stand_side_by_side(table, tune):
    rows = table(tune, "--model", "lstm", "--model", "temperley")
    assert rows[0::2] == table(tune)
    assert rows[1::2] == table(tune, "--model", "temperley")
    assert rows[2]["surprisal"] != rows[3]["surprisal"]


def test_a_bad_model_or_listener_is_refused_before_any_row(printed, tune):
    with pytest.raises(SurpriseError, match="no model 'lsmt'"):
        printed(tune, "--model", "lstm", "--model", "lsmt")
    with pytest.raises(SurpriseError, match="did you mean 'key'"):
        printed(tune, "--listen", "kye")


def test_a_show_file_brings_its_signals_and_the_ready_made_ones(printed, tune, tmp_path):
    show = tmp_path / "show.toml"
    show.write_text('[signal.twice]\nformula = "2 * surprisal"')
    for row in objects(printed(tune, "--format", "jsonl", "--config", show)):
        assert row["signals"]["twice"] == pytest.approx(2 * row["surprisal"])
        assert "level" in row["signals"]


def test_signals_hear_a_whole_chord_and_nothing_later(printed, tmp_path):
    def last_signals(notes, row=-1):
        path = write_midi(tmp_path / "take.mid", notes)
        return objects(printed(path, "--format", "jsonl", "--listen", "consonance"))[row]["signals"]

    triad, cluster = ([(pitch, 0, 1) for pitch in chord] for chord in ([60, 64, 67], [65, 66, 67]))
    assert last_signals(triad)["pleasantness"] > last_signals(cluster)["pleasantness"]
    assert last_signals([*triad, (61, 0.5, 1), (68, 0.6, 1)], 0) == last_signals(triad)


def test_a_summary_weighs_each_note_by_how_long_it_is_held(table, tmp_path):
    rng = np.random.default_rng(0)
    pitches = np.resize(rng.permutation(range(60, 72)), 60).tolist()
    held = rng.integers(1, 2000, len(pitches)) / 1000  # Many outlast the next few notes.
    notes = [(pitch, n / 4, n / 4 + held[n]) for n, pitch in enumerate(pitches)]
    path = write_midi(tmp_path / "legato.mid", notes)
    rows, (summary,) = table(path, "--all-notes"), table(path, "--all-notes", "--summary")
    assert int(summary["notes"]) == len(notes)
    assert float(summary["seconds"]) == pytest.approx(max(release for *_, release in notes))
    for name in ("surprisal", "entropy"):
        values = column(rows, name)
        assert float(summary[f"mean_{name}"]) == pytest.approx(values.mean())
        assert float(summary[f"weighted_{name}"]) == pytest.approx(np.average(values, weights=held))


def test_a_summary_has_a_row_for_each_file_model_and_voice(table, tune, tmp_path):
    empty = write_midi(tmp_path / "empty.mid", [])
    models = "--model", "lstm", "--model", "temperley"
    rows = table(tune, empty, "--summary", *models, "--voice", "low:keys=0-62")
    assert [(row["model"], row["voice"], row["notes"]) for row in rows] == [
        ("lstm", "", "6"),
        ("lstm", "low", "2"),
        ("temperley", "", "6"),
        ("temperley", "low", "2"),
        ("lstm", "", "0"),
        ("temperley", "", "0"),
    ]
    assert rows[-1]["mean_surprisal"] == ""


def test_a_summary_averages_signals(table, tune):
    options = tune, "--listen", "consonance"
    mean = column(table(*options), "signal_level").mean()
    assert column(table(*options, "--summary"), "signal_level") == pytest.approx([mean])


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", " =a"])
@pytest.mark.parametrize("options", [[], ["--summary"]])
def test_names_are_not_spreadsheet_formulas(table, tune, monkeypatch, name, options):
    monkeypatch.chdir(tune.parent)
    tune.rename(f"{name}.mid")
    shutil.copy(BUNDLED, name)
    row = table(f"./{name}.mid", f"--model={name}", *options)[0]
    assert (row["file"], row["model"]) == (f"'{name}.mid", f"'{name}")


def test_odd_names_stay_in_their_cell_and_whole_in_json(printed, table, tune):
    path = tune.rename(tune.with_name('a,"b"\n\x1b[2J é音.mid'))
    assert table(path)[0]["file"].endswith('a,"b"\\n\\x1b[2J é音.mid')
    assert objects(printed(path, "--format", "jsonl"))[0]["file"] == str(path)
