"""Things that go wrong in a show cost no notes, and each is reported once."""

import os
import re
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from surprise_live import limits, mailbox
from surprise_live.events import NoteOn
from surprise_live.live.supervisor import SupervisedListener
from surprise_live.messages import Key
from surprise_plugins.listeners.consonance import Consonance
from surprise_plugins.outputs.jsonl import JsonLines
from tests.support import (
    COMMAND,
    eventually,
    free_port,
    install_plugins,
    line,
    needs,
    read_log,
    receive,
    run,
    write_midi,
)

DEMO = ("demo", "--speed", 200, "--port", 0)
DEMO_NOTES = 60
PLUGINS = """
import time
from surprise_live.model.lstm import LstmPredictor
from surprise_live.plugins import Output

class Raises(Output):
    def __init__(self, host): pass
    def send(self, message): raise RuntimeError("out of paint")

class RaisesAtOnce(Raises):
    immediate = True

class Stalls(Raises):
    def send(self, message): time.sleep(1000)

class Breaks(LstmPredictor):
    def observe(self, pitch, time, velocity):
        if time > 5: raise RuntimeError("lost the thread")
        super().observe(pitch, time, velocity)
"""
DOZES = """
import os, signal, sys, time
from surprise_live.messages import Note
from surprise_live.plugins import Listener, Output, SignalSpec

class Dozes(Listener, Output):
    signals, last = {"last": SignalSpec("pitch", 0, 127)}, {}
    def __init__(self, _): pass
    def read(self, time): return self.last
    def send(self, message): time.sleep(0.3 * isinstance(message, Note))
    def hear(self, message):
        if isinstance(message, Note) and not self.last:
            print("dozing", file=sys.stderr, flush=True)
            os.kill(os.getpid(), signal.SIGSTOP)
        if isinstance(message, Note): self.last = {"last": message.pitch}
"""
ENTRY_POINTS = """
[surprise_live.outputs]
raises = faulty:Raises
raises-at-once = faulty:RaisesAtOnce
stalls = faulty:Stalls
[surprise_live.predictors]
breaks = faulty:Breaks
"""


@pytest.fixture
def with_faulty_plugins(tmp_path):
    (tmp_path / "faulty.py").write_text(PLUGINS)
    (info := tmp_path / "faulty-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    return os.environ | {"PYTHONPATH": str(tmp_path)}


def test_outputs_that_raise_or_stall(tmp_path, with_faulty_plugins):
    outputs = [f"--output={name}" for name in ("raises", "raises-at-once", "stalls")]
    result = run(*DEMO, *outputs, "--jsonl", tmp_path / "log", env=with_faulty_plugins)
    assert result.returncode == 0
    assert len(read_log(tmp_path / "log", "note")) == DEMO_NOTES
    assert result.stderr.count("out of paint") == 2
    assert result.stderr.count("stalls output is not keeping up") == 1


def test_a_predictor_that_raises_hands_over_to_the_bundled_one(tmp_path, with_faulty_plugins):
    log = tmp_path / "log"
    result = run(*DEMO, "--model", "breaks", "--jsonl", log, env=with_faulty_plugins)
    assert result.stderr.count("lost the thread") == 1
    assert [hello["model"] for hello in read_log(log, "hello")] == ["breaks", "lstm"]
    assert len({note["time"] for note in read_log(log, "note")}) == DEMO_NOTES


@pytest.mark.parametrize("option", ["--jsonl", "--record"])
def test_a_full_disk_and_a_dead_osc_target(osc, option):
    needs(Path("/dev/full").exists(), "there is no /dev/full")
    full = (option, "/dev/full")
    result = run(*DEMO, *full, "--osc", free_port(), "--osc", osc.port, "--signal-rate", 0)
    assert result.returncode == (option == "--record")
    assert len([osc.next("/surprise/note") for _ in range(DEMO_NOTES)]) == DEMO_NOTES
    assert result.stderr.count("no space left") == 1
    assert result.stderr.count("nothing is receiving OSC") == 1
    assert "Traceback" not in result.stderr


def test_a_pipe_that_nobody_reads(tmp_path):
    song = write_midi(tmp_path / "long.mid", line([60, 62, 64] * 700))
    arguments = ["play", song, "--speed", "1000", "--port", "0", "--jsonl", tmp_path / "log"]
    with subprocess.Popen([COMMAND, *arguments], stdout=subprocess.PIPE) as show:
        assert show.wait() == 0
    assert len(read_log(tmp_path / "log", "note")) == 2100


def test_a_full_mailbox_drops_and_counts(monkeypatch):
    entered, free, got, reports = threading.Event(), threading.Event(), [], []

    def receive(item):
        entered.set()
        free.wait()
        got.append(item)

    monkeypatch.setattr(mailbox, "CAPACITY", 5)
    worker = mailbox.Worker("the lights", reports.append, receive)
    for item in range(20):
        worker.post(item)
        entered.wait()
    worker.check()
    free.set()
    worker.close()
    assert (got, worker.dropped) == ([0, 1, 2, 3, 4, 5], 14)
    assert "the lights is not keeping up" in reports[0]


def test_a_flood_on_one_input_is_cut_off_and_the_others_play(monkeypatch, show):
    monkeypatch.setattr(limits, "NOTES_PER_SECOND", 5)
    session = show(all_notes=True).session
    for _ in range(500):
        session.score(NoteOn(0, 60, 80, port="loop"))
    session.score(NoteOn(0, 62, 80, port="piano"))
    status = session.status()
    assert status.arrived["piano"] == 1
    assert 0 < status.ignored["over the note rate"] == 500 - status.arrived["loop"]
    assert len(status.problems) == 1


def test_an_output_that_failed_is_started_again_and_greeted(show, tmp_path, monkeypatch):
    write, failures = JsonLines.send, [OSError("the disk is full")]

    def send(self, message):
        if failures:
            raise failures.pop()
        write(self, message)

    monkeypatch.setattr(JsonLines, "send", send)
    show = show(jsonl=str(log := tmp_path / "log"))
    show.run_until(lambda: read_log(log, "hello"))
    show.session.score(NoteOn(0, 60, 80))
    eventually(lambda: read_log(log, "note"))
    assert sum("the disk is full" in notice for notice in show.said) == 1


def test_a_listener_that_failed_gets_another_try(monkeypatch):
    reports, hear = [], Consonance.hear
    listener = SupervisedListener(reports.append, "consonance", {})
    monkeypatch.setattr(Consonance, "hear", lambda self, message: 1 / 0)
    listener.hear(Key(0, 60, 80))
    assert not listener.read(0)
    monkeypatch.setattr(Consonance, "hear", hear)
    eventually(lambda: listener.hear(Key(9, 61, 80)) or listener.read(9))
    assert len(reports) == 1


def test_a_sleeping_laptop_costs_nothing(start, tmp_path):
    plugins = install_plugins(tmp_path, DOZES, listeners=["Dozes"], outputs=["Dozes"])
    show = start("--listen", "dozes", "--output", "dozes", env=plugins)
    with show.connect() as client:
        client.send('{"type": "note", "pitch": 60}')
        show.wait_for("dozing")
        time.sleep(2.5)
        show.process.send_signal(signal.SIGCONT)
        client.send('{"type": "note", "pitch": 62}')
        receive(client, "signals", lambda signals: signals["values"].get("last") == 62)
    assert show.interrupt() == 0
    assert not re.search("too slow|keeping up", show.stderr)


def test_a_log_whose_reader_has_gone_ends_a_looping_show():
    command = [COMMAND, "demo", "--loop", "--speed", "50", "--port", "0", "--jsonl", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as show:
        show.stdout.readline()
        show.stdout.close()
        assert show.wait() == 0
        assert b"pipe" not in show.stderr.read().lower()


@pytest.mark.parametrize("module", ["click", "numpy", "numba", "websockets"])
def test_ctrl_c_while_starting_shows_no_traceback(module, tmp_path):
    (tmp_path / f"{module}.py").write_text("import signal\nsignal.raise_signal(signal.SIGINT)")
    result = run("--port", 0, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert (result.returncode, result.stderr.strip()) == (130, "")
