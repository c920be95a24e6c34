import re
import subprocess
import sys

import pytest

from tests.support import SCALE, free_port, line, receive, write_midi


@pytest.fixture
def example(examples):
    def output_of(name, *arguments):
        command = [sys.executable, examples / "python" / name, *map(str, arguments)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    return output_of


def test_the_wrong_note_is_the_most_surprising(example):
    rows = re.findall(r"(\S+) +(\S+) bits", example("01_score_a_melody.py"))
    assert len(rows) == 14
    assert max(rows, key=lambda row: float(row[1]))[0] == "F#4"


def test_a_scale_is_expected_to_reach_its_octave(example):
    guesses = re.findall(r"(\S+) +\d+%, and then", example("02_what_comes_next.py"))
    assert len(guesses) == 5
    assert guesses[0] == "C5"


def test_a_files_odd_note_heads_the_list(example, tmp_path):
    path = write_midi(tmp_path / "scales.mid", line([*SCALE, *SCALE, 60, 62, 78]))
    rows = example("03_biggest_surprises.py", path).splitlines()
    assert len(rows) == 5
    assert "7.20 s  F#5" in rows[0]


def test_the_client_prints_what_the_player_plays(example, examples, start, launch):
    osc_port = free_port()
    show = start("demo", "--speed", 0.001, "--all-notes", "--osc-in", osc_port)
    script = examples / "python" / "04_websocket_client.py"
    client = launch(sys.executable, "-u", script, f"ws://127.0.0.1:{show.port}/ws")
    client.wait_for("the model is lstm\n  expecting")
    with show.connect() as websocket:
        example("05_play_over_osc.py", osc_port)
        last = receive(websocket, "note", lambda note: note["pitch"] == 61)
    client.wait_for(f"heard 61: {last['surprisal']:.2f} bits")
    assert re.findall(r"heard (\d+)", client.output) == ["60", "64", "67", "72", "67", "64", "61"]
