"""Signals in a running show, and `explain` on its recording."""

import math
import os
import re

import pytest

from surprise_live.events import NoteOff, NoteOn
from surprise_live.messages import Note, Signals
from tests.signals.playing import wander
from tests.support import SCALE, analyze, eventually, read_log, run, write_midi

SHOW = """
listen = ["consonance"]

[signal.heat]
formula = "mean(level, 4) + maximum(roughness, 2)"
about = "My own"

[[mapping]]
signal = "heat"
osc = {port}
address = "/heat"
"""
LISTENERS = """
import time
from surprise_live.plugins import Listener, SignalSpec

class Sloppy(Listener):
    signals = {"whole": SignalSpec("1"), "lost": SignalSpec("nan"), "vast": SignalSpec("1e99")}
    def __init__(self, table): pass
    def read(self, time): return {"whole": 1, "lost": float("nan"), "vast": 1e99, "level": 7}

class Raises(Sloppy):
    signals = {}
    def hear(self, message):
        if getattr(message, "time", 0) > 5: raise RuntimeError("out of tune")

class Stalls(Raises):
    def hear(self, message): time.sleep(1000)
"""


@pytest.fixture
def faulty(tmp_path):
    (tmp_path / "ears.py").write_text(LISTENERS)
    (info := tmp_path / "ears-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: ears\nVersion: 1\n")
    entries = [f"{name.lower()} = ears:{name}" for name in ("Sloppy", "Raises", "Stalls")]
    (info / "entry_points.txt").write_text("\n".join(["[surprise_live.listeners]", *entries]))
    return os.environ | {"PYTHONPATH": str(tmp_path)}


def play(*arguments, **options):
    result = run(*arguments, "--port", 0, "--quiet", **options)
    assert result.returncode == 0, result.stderr
    return result


def test_a_show_analyze_and_explain_agree_exactly(tmp_path, osc):
    (show := tmp_path / "show.toml").write_text(SHOW.format(port=osc.port))
    notes = wander(1, 30)
    song = write_midi(tmp_path / "song.mid", notes + [(40, on, off) for _, on, off in notes[::3]])
    log, take = tmp_path / "log", tmp_path / "take"
    play("play", song, "--config", show, "--speed", 8, "--jsonl", log, "--record", take)
    live = {message["time"]: message["values"] for message in read_log(log, "signals")}

    rows = analyze(song, "--config", show)
    assert len(rows) >= 25
    assert [row["signals"] for row in rows] == [live[row["time"]] for row in rows]

    key_times = {key["time"] for key in read_log(log, "key")}
    between = [time for time in live if time not in key_times][-1]
    text = run("explain", "heat", take, "--at", between, "--config", show).stdout
    assert float(re.match(r"heat at \S+ s is (\S+)", text)[1]) == live[between]["heat"]
    for part in ("My own", ": mean(level, 4) + maximum(", "surprisal = ", "Hutchinson", "/heat"):
        assert part in text


def test_signals_decay_to_rest_and_then_the_thread_sleeps(monkeypatch, show):
    monkeypatch.setattr("surprise_live.live.signal_sender.LONGEST_HORIZON", 20)
    show = show(speed=20)
    playback = show.session.play(
        event
        for at, pitch in enumerate(SCALE)
        for event in (NoteOn(at / 2, pitch, 80), NoteOff(at / 2 + 0.4, pitch))
    )
    eventually(lambda: playback.is_over and show._signals._period < math.inf)
    eventually(lambda: show._signals._period == math.inf)

    signals = [message for message in show.heard if isinstance(message, Signals)]
    onsets = [message.time for message in show.heard if isinstance(message, Note)]
    times = [message.time for message in signals]
    assert set(onsets) < set(times)
    assert [any(message.values.values()) for message in signals[-2:]] == [True, False]


@pytest.mark.parametrize(("rate", "most"), [(0, 0), (0.001, 120)])
def test_the_rate_sets_what_is_sent_between_notes(tmp_path, rate, most):
    play(
        "demo",
        "--speed",
        200,
        "--harmony",
        "off",
        "--signal-rate",
        rate,
        "--jsonl",
        tmp_path / "log",
    )
    assert most <= len(read_log(tmp_path / "log", "signals")) <= most + bool(rate)


def test_listeners_that_raise_or_stall_cost_nothing_else(tmp_path, faulty):
    listen = [f"--listen={name}" for name in ("raises", "stalls", "sloppy")]
    result = play("demo", "--speed", 200, *listen, "--jsonl", tmp_path / "log", env=faulty)
    assert result.stderr.count("the raises listener failed: out of tune") == 1
    assert result.stderr.count("the stalls listener is too slow") == 1
    signals = {
        message["time"]: message["values"] for message in read_log(tmp_path / "log", "signals")
    }
    notes = read_log(tmp_path / "log", "note")
    assert len(notes) == 60
    for note in notes:
        values = signals[note["time"]]
        assert values["whole"] == 1 >= values["level"]
        assert not values.keys() & {"lost", "vast"}


def test_away_from_a_show_a_failing_listener_is_an_error(tmp_path, faulty):
    song = write_midi(tmp_path / "song.mid", wander(0))
    result = run("explain", "level", song, "--at", 9, "--listen", "raises", env=faulty)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.endswith("out of tune; run again without it\n")


@pytest.mark.parametrize(("at", "is_past"), [(1, False), (2.5, False), (90, True)])
def test_explain_says_when_the_file_has_ended(tmp_path, at, is_past):
    song = write_midi(tmp_path / "song.mid", [(60, 0, 1), (62, 1.5, 2.5)])
    result = run("explain", "surprisal", song, "--at", at)
    assert (result.returncode, "song.mid: it ends at 2.5 s" in result.stderr) == (0, is_past)


def test_explain_lists_the_names_and_who_uses_a_channel():
    assert re.search(r"jolt .*heuristic(.|\n)*density", run("explain").stdout)
    assert re.search(r"Consumers(.|\n)*resolution +depends on it", run("explain", "entropy").stdout)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [(["jlot"], "did you mean 'jolt'"), (["jolt", "--at", 3], "give a FILE and --at")],
)
def test_explain_refuses_in_one_line(arguments, complaint):
    result = run("explain", *arguments)
    assert result.returncode != 0
    assert complaint in result.stderr
    assert result.stderr.count("\n") == 1
