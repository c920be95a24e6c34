import json
import random
import time

import mido
import pytest
from pythonosc.udp_client import SimpleUDPClient

from tests.support import SCALE, analyze, eventually, free_port, line, read_log, run, write_midi

# Written by version 0.1.0. Every later version must open it.
FORMAT_1 = """\
{"format":"surprise-live take","version":1,"started":"2027-01-02T20:00:00+00:00","model_hash":"",\
"scoring":{"channels":[],"keys":[0,127],"model":"lstm","silence":10.0,"all_notes":false,\
"keep_drums":false,"reset_controller":null,"voice":[{"channels":[2],"keys":[0,127],"name":"bass",\
"port":""}]}}
{"type":"tempo","time":0.0,"beat":0.5}
{"type":"on","time":1.0,"pitch":60,"velocity":80,"port":"piano"}
{"type":"control","time":1.1,"controller":64,"value":127,"port":"piano"}
{"type":"off","time":1.4,"pitch":60,"port":"piano"}
{"type":"on","time":1.5,"pitch":40,"velocity":70,"channel":2,"port":"piano"}
{"type":"unplug","time":1.9,"port":"piano"}
{"type":"forget","time":2.0}
{"type":"on","time":2.5,"pitch":62,"velocity":80,"channel":10,"port":"osc"}
"""


def values(notes):
    """Of the final choices, as `analyze` gives them."""
    final = []
    for note in notes:
        final[len(final) - note.get("replaces", False) :] = [note]
    keys = ("index", "time", "pitch", "surprisal", "entropy", "timing_surprisal")
    return [[note[key] for key in keys] for note in final]


def test_a_file_played_live_scores_as_analyze_does_and_a_shorter_one_the_same_so_far(tmp_path):
    rng = random.Random(0)
    notes = line([rng.randint(60, 72) for _ in range(40)])
    notes += [(48, on + 0.01, off) for _, on, off in notes[::4]]
    notes += [(pitch, 80 + on, 80 + off) for pitch, on, off in line(SCALE)]
    song, log = write_midi(tmp_path / "song.mid", notes), tmp_path / "log"
    assert run("play", song, "--speed", 100, "--port", 0, "--jsonl", log).returncode == 0
    whole = values(analyze(song))
    assert values(read_log(log, "note")) == whole
    assert [reset["cause"] for reset in read_log(log, "reset")] == ["silence"]

    start = values(analyze(write_midi(tmp_path / "start.mid", [n for n in notes if n[1] < 7.9])))
    assert len(start) == 20
    assert start == whole[: len(start)]


def test_a_take_survives_kill_and_replays_with_the_same_values(start, tmp_path):
    port, take, log = free_port(), tmp_path / "take.jsonl", tmp_path / "log"
    show = start("--osc-in", port, "--record", take, "--jsonl", log, "--silence", 0.3)
    with SimpleUDPClient("127.0.0.1", port) as player:
        for index, pitch in enumerate(SCALE * 2):
            player.send_message("/note", [pitch, 80])
            player.send_message("/note", [pitch, 0])
            time.sleep(0.5 if index == 5 else 0.04)
            if index == 10:
                player.send_message("/reset", [])
    eventually(
        lambda: len(read_log(log, "note")) == 16 and take.read_text().count('"type":"off"') == 16
    )
    show.process.kill()

    live = values(read_log(log, "note"))
    assert values(analyze(take)) == live
    replay = run("play", take, "--speed", 50, "--port", 0, "--jsonl", tmp_path / "again")
    assert replay.returncode == 0
    assert values(read_log(tmp_path / "again", "note")) == live


def test_format_1_opens_whole_and_converts_to_midi(tmp_path):
    take, midi = tmp_path / "take.jsonl", tmp_path / "take.mid"
    take.write_text(FORMAT_1)
    heard = [(row["pitch"], row["voice"], row["index"]) for row in analyze(take)]
    assert heard == [(60, None, 0), (40, "bass", 0), (62, None, 0)]

    assert run("export", take, "--out", midi).returncode == 0
    rows = analyze("--all-notes", midi)
    assert [(row["pitch"], row["time"]) for row in rows] == [
        (60, pytest.approx(1)),
        (40, pytest.approx(1.5)),
        (62, pytest.approx(2.5)),
    ]
    assert [m.note for m in mido.MidiFile(midi) if m.type == "note_off"] == [60, 40, 62]
    assert "--overwrite" in run("export", take, "--out", midi).stderr


def test_a_take_cut_mid_line_opens_with_a_warning_and_a_damaged_line_is_named(tmp_path):
    take = tmp_path / "take.jsonl"
    take.write_text(FORMAT_1[:-20])
    result = run("analyze", take)
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 3)
    assert "cut short" in result.stderr
    take.write_text(FORMAT_1.replace('"pitch":40', '"pitch":400'))
    assert "line 6" in run("analyze", take).stderr


def test_nothing_is_overwritten_unasked(tmp_path):
    precious = tmp_path / "precious.jsonl"
    precious.write_text("yesterday")
    quick = ("demo", "--speed", 1000, "--port", 0)
    for option in ("--record", "--jsonl"):
        assert run(*quick, option, precious).returncode == 1
        assert precious.read_text() == "yesterday"
    assert run(*quick, "--record", precious, "--overwrite").returncode == 0
    assert json.loads(precious.read_text().splitlines()[0])["version"] == 2


def test_a_restart_adds_to_the_log_and_records_a_new_take_in_the_folder(tmp_path):
    for _ in range(2):
        run("demo", "--speed", 1000, "--port", 0, "--record", tmp_path, "--jsonl", tmp_path / "log")
    assert len(read_log(tmp_path / "log", "hello")) == 2
    assert [len(analyze(take)) for take in tmp_path.glob("take-*")] == [60, 60]
