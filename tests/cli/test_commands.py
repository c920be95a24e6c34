import signal
import socket
import subprocess
import sys
import time

import pytest

from surprise_live import demo
from surprise_live.cli.listen import listen
from surprise_live.live.sections import fields
from tests.support import SCALE, eventually, line, read_log, receive, run, write_midi


def test_the_wrong_note_and_the_deceptive_chord_are_the_demos_biggest_surprises(tmp_path):
    result = run("demo", "--speed", 200, "--port", 0, "--jsonl", tmp_path / "log")
    notes = read_log(tmp_path / "log", "note")
    assert result.returncode == 0
    assert max(notes, key=lambda note: note["surprisal"])["index"] == demo.WRONG_INDEX
    tune = [pitch for pitch, _ in 2 * demo.TUNE]
    tune[demo.WRONG_INDEX] = demo.WRONG_PITCH
    assert [note["pitch"] for note in notes] == tune
    chords = [
        c for c in read_log(tmp_path / "log", "chord") if demo.WRONG_PITCH not in c["pitches"]
    ]
    assert max(chords, key=lambda chord: chord["surprisal"])["name"] == "Ab"
    notes = [row for row in result.stdout.splitlines() if "next: " in row]
    assert "Ab4" in notes[demo.WRONG_INDEX]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["play", "absent.mid"], "absent.mid: no such file"),
        (["play", "words.mid"], "words.mid: not a MIDI file"),
        (["play", "scale.mid", "--track", "9"], "no track '9'"),
        (["--model", "absent"], "no model 'absent'"),
        (["--model", "words.mid"], "words.mid is damaged"),
        (["--config", "absent.toml"], "absent.toml"),
        (["--osc", "nine"], "PORT or HOST:PORT"),
        (["--osc-in", "70000"], "--osc-in"),
        (["--otc", "9000"], "--osc"),
        (["--quiet", "demo"], "after the command"),
        (["demo", "--speed", "nan"], "--speed"),
        (["--output", "jsonn", "--port", "0"], "did you mean 'jsonl'"),
        (["--jsonl", "absent/log", "--port", "0"], "absent/log"),
        (["--record", "take.mid"], "surprise-live export"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, cause):
    (tmp_path / "words.mid").write_text("These are only words.")
    write_midi(tmp_path / "scale.mid", line(SCALE))
    result = run(*arguments, cwd=tmp_path)
    assert result.returncode in (1, 2)
    [complaint] = result.stderr.splitlines()
    assert cause in complaint


@pytest.mark.parametrize(
    ("kind", "option"), [(socket.SOCK_STREAM, "--port"), (socket.SOCK_DGRAM, "--osc-in")]
)
def test_a_port_in_use_gets_one_line_and_leaves_no_recording(tmp_path, kind, option):
    with socket.socket(type=kind) as taken:
        taken.bind(("127.0.0.1", 0))
        result = run(option, taken.getsockname()[1], "--record", tmp_path / "take")
    [complaint] = result.stderr.splitlines()
    assert result.returncode == 1
    assert "already in use" in complaint
    assert option in complaint
    assert not (tmp_path / "take").exists()


def as_a_background_job():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_stopping_leaves_the_log_complete(start, tmp_path, how):
    log = tmp_path / "log"
    show = start("demo", "--loop", "--speed", 50, "--jsonl", log, preexec_fn=as_a_background_job)
    eventually(lambda: len(read_log(log, "note")) > 70)
    show.process.send_signal(how)
    assert show.process.wait() == 0
    assert log.read_text().endswith("}\n")
    assert len(read_log(log, "note")) == show.stdout.count("next: ")
    keys = read_log(log, "key")
    assert 2 * sum(key["velocity"] == 0 for key in keys) == len(keys)


def test_after_a_fast_file_the_clock_returns_to_real_time(start):
    with start("demo", "--speed", 500, "--stay").connect() as client:
        receive(client, "status", lambda status: status["arrived"].get("demo") == 120)
        started = time.monotonic()
        times = []
        for pitch in (100, 102):
            client.send(f'{{"type": "note", "pitch": {pitch}}}')
            times.append(receive(client, "key", lambda key, p=pitch: key["pitch"] == p)["time"])
    assert times[1] - times[0] <= time.monotonic() - started


def test_bench_prints_every_row():
    rows = run("bench", "--notes", 2).stdout.splitlines()[2:]
    assert len(rows) == 8
    assert all(float(row.split("|")[2]) > 0 for row in rows)


def test_every_option_of_a_show_is_a_setting():
    names = {option.name for option in listen.params} - {"config", "version"}
    assert names <= fields().keys()


def test_help_loads_nothing_heavy():
    script = "import sys, surprise_live.cli.dispatch as d; d.commands(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "numba", "rich", "torch", "websockets"} & set(loaded)
