import numpy as np
import pytest

from surprise_live import SurpriseError, score
from surprise_live.analysis import plot, roll
from surprise_live.analysis.notes import note_events
from surprise_live.analysis.study import Study
from surprise_live.cli.analyze import PLOT_FILES
from surprise_live.live.settings import Layers
from surprise_live.take import Take
from tests.analysis.music import CADENCES
from tests.support import SCALE, run, write_midi


def roll_of(notes, *models, name="tune", **options):
    take = Take(lambda: iter(note_events(notes)), set())
    return roll.gather(name, take, Study(Layers(options=options), models))


def test_a_single_line_is_coloured_by_the_first_melody_model():
    piano, surprisal, entropy, _ = plot.draw([roll_of(SCALE, "lstm", "temperley")]).axes
    assert piano.collections[0].get_array().tolist() == score(SCALE)["surprisal"].tolist()
    for line, model in enumerate(["lstm", "temperley"]):
        scores = score(SCALE, model=model)
        assert list(surprisal.lines[line].get_ydata()) == scores["surprisal"].tolist()
        assert list(entropy.lines[line].get_ydata()) == scores["entropy"].tolist()
        assert model in surprisal.lines[line].get_label()


def test_two_hands_colour_every_key_and_name_the_chords_with_a_foreign_one_marked():
    piano, chords, *_ = plot.draw([roll_of(CADENCES)]).axes
    keys = score(CADENCES, rows="keys")
    assert piano.collections[0].get_array().tolist() == keys["surprisal"].tolist()
    assert list(piano.lines[0].get_ydata()) == keys["pitch"][keys["is_melody"]].tolist()
    weights = {text.get_text(): text.get_weight() for text in chords.texts}
    assert weights.keys() == {"C", "F", "G", "F#"}
    assert weights["F#"] == "bold"
    assert chords.lines[0].get_xdata()[-1] == CADENCES[-1][1]


def test_with_harmony_off_the_accompaniment_is_grey():
    piano, *_ = plot.draw([roll_of(CADENCES, harmony="off")]).axes
    coloured = np.ma.masked_invalid(piano.collections[0].get_array()).compressed()
    assert coloured.tolist() == score(CADENCES)["surprisal"].tolist()


def test_a_long_file_is_cut(monkeypatch):
    monkeypatch.setattr(roll, "MOST_NOTES", 5)
    cut = roll_of(SCALE, "lstm")
    assert cut.is_cut
    assert [len(cut.keys), *map(len, cut.melodies.values())] == [5, 5]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("suffix", "mark"), [("PNG", b"\x89PNG"), ("pdf", b"%PDF")])
def test_an_empty_file_with_an_odd_name_is_still_drawn(tmp_path, suffix, mark):
    plot.save([roll_of([], "lstm", name="$\\frac{$ 音\0")], tmp_path / f"roll.{suffix}")
    assert (tmp_path / f"roll.{suffix}").read_bytes().startswith(mark)


def test_the_command_draws_the_first_files_and_prints_them_all(printed, tmp_path):
    for number in range(PLOT_FILES + 1):
        write_midi(tmp_path / f"tune{number}.mid", [(60, 0, 1)])
    result = run("analyze", tmp_path, "--plot", tmp_path / "roll.svg", "--jobs", 2)
    assert (result.returncode, result.stdout) == (0, printed(tmp_path))
    assert f"first {PLOT_FILES} of {PLOT_FILES + 1} files" in result.stderr
    drawing = (tmp_path / "roll.svg").read_text()
    assert f"tune{PLOT_FILES - 1}.mid" in drawing
    assert f"tune{PLOT_FILES}.mid" not in drawing


def test_a_plot_replaces_nothing_unasked(printed, tune, tmp_path):
    path = tmp_path / "roll.svg"
    path.write_text("mine")
    with pytest.raises(SurpriseError, match="--overwrite"):
        printed(tune, "--plot", path)
    with pytest.raises(SurpriseError, match=r"\.png"):
        printed(tune, "--plot", tune, "--overwrite")
    assert path.read_text() == "mine"
    printed(tune, "--plot", path, "--overwrite")
    assert "<svg" in path.read_text()
