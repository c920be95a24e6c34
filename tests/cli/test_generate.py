import numpy as np
import pytest
from click.testing import CliRunner

from surprise_live.cli.generate import generate
from surprise_live.errors import SurpriseError
from surprise_live.events import SUSTAIN, Control, NoteOff, NoteOn
from surprise_live.generation.curve import Curve
from surprise_live.generation.scales import pitch_classes
from surprise_live.midi.writer import to_midi_file
from surprise_live.take import open_path
from tests.support import SCALE, analyze, line, run, write_midi


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.mid"


def invoke(out, *arguments):
    """In this process, which saves starting the command."""
    arguments = ["--out", out, "--seed", 1, *arguments]
    return CliRunner().invoke(generate, list(map(str, arguments)))


def keys_of(path):
    return [event for event in open_path(path).events() if isinstance(event, NoteOn)]


def test_a_prompt_is_continued_at_the_surprise_that_analyze_finds(tmp_path, out):
    prompt = write_midi(tmp_path / "prompt.mid", line(SCALE))
    result = run("generate", "--out", out, "--prompt", prompt, "--notes", 100, "--surprise", 3)
    rows = analyze(out)
    assert [row["pitch"] for row in rows[:8]] == SCALE
    assert len(rows) == 108
    mean = np.mean([row["surprisal"] for row in rows[8:]])
    assert mean == pytest.approx(3, abs=0.1)
    assert f"{mean:.2f} bits" in result.stderr


def test_a_rising_and_falling_curve_is_followed(out):
    invoke(out, "--notes", 200, "--surprise", "1.5,5,1.5")
    wanted = np.interp(range(200), [0, 99.5, 199], [1.5, 5, 1.5])
    assert np.corrcoef([row["surprisal"] for row in analyze(out)], wanted)[0, 1] > 0.9


def test_a_curve_in_seconds_sets_the_length(out):
    invoke(out, "--surprise", "0:2,12:4")
    assert keys_of(out)[-1].time == pytest.approx(12, abs=2.5)


def test_a_prompt_that_ends_with_a_chord_and_the_pedal_held_is_closed_first(tmp_path, out):
    events = [Control(0, SUSTAIN, 127, 3)]
    for pitch, onset, release in line(SCALE):
        events += [NoteOn(onset, pitch, 90, 3), NoteOff(release, pitch, 3)]
    events += [NoteOn(4, pitch, 70, 3) for pitch in (48, 64, 72)]
    (prompt := tmp_path / "prompt.mid").write_bytes(to_midi_file(events))
    invoke(out, "--prompt", prompt, "--notes", 40, "--surprise", 4)

    written = list(open_path(out).events())
    assert [event.value for event in written if isinstance(event, Control)][-1] == 0
    assert sum(isinstance(event, NoteOff) for event in written) == len(keys_of(out)) == 51
    assert {key.channel for key in keys_of(out)} == {3}
    new = [row["surprisal"] for row in analyze(out) if row["time"] > 4.1]
    assert len(new) == 40
    assert np.mean(new) == pytest.approx(4, abs=0.1)


def test_variations_follow_the_theme(tmp_path, out):
    prompt = write_midi(tmp_path / "prompt.mid", line(SCALE))
    invoke(out, "--prompt", prompt, "--variations", 3, "--surprise", 2.5)
    pitches = np.reshape([key.pitch for key in keys_of(out)], (4, 8))
    assert 0 < np.abs(pitches - SCALE).mean() < 2


def test_range_scale_and_seed_are_obeyed(tmp_path):
    for name in "ab":
        invoke(tmp_path / name, "--range", "C3-C4", "--scale", "eb minor pentatonic", "--notes", 30)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert {key.pitch for key in keys_of(tmp_path / "a")} <= {49, 51, 54, 56, 58}


def test_a_target_out_of_reach_is_admitted(out):
    result = invoke(out, "--keys", "60-62", "--surprise", 9, "--notes", 20)
    assert "the target was 9.00 bits" in result.stderr
    assert len(keys_of(out)) == 20


def test_nothing_is_overwritten_unasked(out):
    out.write_text("precious")
    assert "already exists" in str(invoke(out).exception)
    assert out.read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--scale", "D dorain"], "did you mean 'dorian'"),
        (["--scale", "C", "--keys", "61-61"], "hold a note of the scale"),
        (["--temperature", "nan"], "temperature"),
        (["--style", "polka"], "no style named"),
        (["--generator", "steerd"], "did you mean 'steered'"),
        (["--prompt", "missing.mid"], "missing.mid"),
    ],
)
def test_bad_options_are_refused(out, arguments, complaint):
    error = invoke(out, *arguments).exception
    assert isinstance(error, SurpriseError)
    assert complaint in str(error)
    assert not out.exists()


def test_a_prompt_of_drums_is_refused(tmp_path, out):
    prompt = write_midi(tmp_path / "drums.mid", line(SCALE), channel=9)
    assert "no pitched notes" in str(invoke(out, "--prompt", prompt).exception)


@pytest.mark.parametrize("text", ["", "loud", "nan", "-1", "17", "1,2:3", "5:2,1:3", "0:2,inf:3"])
def test_bad_curves_are_refused(text):
    with pytest.raises(SurpriseError):
        Curve.parse(text)


def test_curves_count_notes_or_seconds():
    assert [Curve.parse("2,4,2").at(index, 0, notes=5) for index in range(5)] == [2, 3, 4, 3, 2]
    assert [Curve.parse("10:2,20:4").at(0, time, notes=5) for time in (0, 15, 99)] == [2, 3, 4]


def test_scales_are_named_freely():
    assert pitch_classes("Bb") == pitch_classes("a#-MAJOR") == [10, 0, 2, 3, 5, 7, 9]
    assert pitch_classes("B blues")[:2] == [11, 2]
