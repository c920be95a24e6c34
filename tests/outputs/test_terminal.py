"""The live view, seen through tmux and on a bare pty, and the plain lines of a pipe."""

import json
import os
import random
import re
import select
import shlex
import shutil
import signal
import subprocess
import sys
import termios
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from rich.cells import cell_len
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from surprise_live.analysis.hearing import Hearing
from surprise_live.analysis.notes import note_events
from surprise_live.conformance import check_output
from surprise_live.demo import TUNE
from surprise_live.ensemble import Ensemble
from surprise_live.live.settings import resolve
from surprise_live.messages import Hello, Key, Reset, Setup, Signals, Status
from surprise_live.scoring import Scoring
from surprise_plugins.outputs.terminal.lines import Lines
from surprise_plugins.outputs.terminal.screen import FRAME_SECONDS
from surprise_plugins.outputs.terminal.view import NOTES_SHOWN, View
from tests.analysis.music import CADENCES
from tests.support import COMMAND, PATIENCE, SCALE, eventually, needs, receive, run

ENVIRONMENT = {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "NO_COLOR": ""}
STYLE = re.compile(r"\x1b\[\d*m")
FRAME_END = re.compile(r"\x1b\[\d+A")
NOTE_ROW = re.compile(r"\d s  (\S+) +\d+\.\d\d bits")


class Pty:
    def __init__(self):
        self.reader, self.device = os.openpty()
        self._written = b""

    def read(self):
        """Everything written so far."""
        while select.select([self.reader], [], [], 0)[0]:
            self._written += os.read(self.reader, 1 << 16)
        return self._written.decode(errors="replace")

    def wait_for(self, pattern):
        return eventually(lambda: re.search(pattern, self.read()))


@pytest.fixture
def pty():
    opened = Pty()
    yield opened
    for descriptor in (opened.reader, opened.device):
        with suppress(OSError):
            os.close(descriptor)


@pytest.fixture
def start_on_pty(pty):
    """Starts the demo's server with its tune all but stopped, and gives the process and a URL."""
    started = []

    def start(**environment):
        command = [COMMAND, "demo", "--speed", "0.001", "--port", "0"]
        env = os.environ | ENVIRONMENT | environment
        started.append(subprocess.Popen(command, stdout=pty.device, stderr=pty.device, env=env))
        return started[-1], pty.wait_for(r"ws://\S+/ws")[0]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def open_view(pty):
    """Opens a View on the pty, in this process. pytest puts its own streams back after set-up."""
    streams, views = (sys.stdout, sys.stderr), []
    with open(pty.device, "w", closefd=False) as terminal:

        def open_view(**settings):
            sys.stdout = sys.stderr = terminal
            views.append(
                View(
                    SimpleNamespace(settings=resolve(settings), page="http://127.0.0.1:8765/"),
                    colour=True,
                )
            )
            views[-1].send(Hello(1, "0", "lstm", "", []))
            return views[-1]

        yield open_view
        for view in views:
            pty.read()
            view.close()
    sys.stdout, sys.stderr = streams


class Tmux:
    def __init__(self, socket):
        self._command = ["tmux", "-u", "-f", os.devnull, "-S", str(socket)]

    def __call__(self, *arguments):
        command, env = [*self._command, *map(str, arguments)], os.environ | ENVIRONMENT
        return subprocess.run(command, check=True, capture_output=True, text=True, env=env).stdout

    def wait_for(self, pattern):
        """The screen, once it shows the pattern."""

        def showing():
            screen = self("capture-pane", "-p", "-J")
            return screen if re.search(pattern, screen) else None

        return eventually(showing)


@pytest.fixture
def tmux(tmp_path_factory):
    needs(shutil.which("tmux"), "tmux is not installed")
    server = Tmux(tmp_path_factory.mktemp("tmux") / "socket")
    yield server
    server("kill-server")


def play(websocket, *pitches):
    for pitch in pitches:
        for velocity in (80, 0):
            websocket.send(json.dumps({"type": "note", "pitch": pitch, "velocity": velocity}))


def text_of(view, width=100, height=40):
    return STYLE.sub("", "\n".join(view.compose(width, height)))


def test_a_performer_plays_resizes_and_stops(tmux):
    show = [COMMAND, "demo", "--speed", "0.001", "--port", "0", "--all-notes", "--keys", "48-84"]
    script = f"trap : INT; echo before; {shlex.join(show)}; echo status $?; cat"
    tmux("new-session", "-d", "-x", 100, "-y", 30, "sh", "-c", script)
    url = re.search(r"ws://\S+/ws", tmux.wait_for(r"(?s)ws://\S+/ws.*no notes yet"))[0]

    with connect(url, proxy=None, max_queue=None) as websocket:
        play(websocket, 20, *SCALE, 61)
        screen = tmux.wait_for(r"(?s)C#4 +\d+\.\d\d bits █.*10 keys from websocket")
        assert NOTE_ROW.findall(screen) == ["D4", "E4", "F4", "G4", "A4", "B4", "C5", "C#4"]
        for fact in ("1 WebSocket client", "ms, nothing dropped", "ignored  1: key filter"):
            assert fact in screen

        tmux("resize-window", "-x", 30, "-y", 8)
        narrow = tmux.wait_for(r"(?s)C#4.*next[^\n]*…")  # With no note to prompt it.
        assert NOTE_ROW.findall(narrow) == ["C#4"]
        tmux("resize-window", "-x", 100, "-y", 40)
        tmux.wait_for("key filter")

    with pytest.raises(InvalidStatus):
        connect(url, proxy=None, origin="http://stranger.test")
    notice = "refused a web page from another origin; see --allow-origin"
    tmux.wait_for(f"(?s)\n{notice} *\n.*problem  {notice}")

    tmux("send-keys", "C-c")
    screen = tmux.wait_for("status 0")
    rows = [row.rstrip() for row in screen.rstrip().splitlines()]
    assert rows[-2:] == [f"   problem  {notice}", "status 0"]
    assert "^C" not in screen
    history = tmux("capture-pane", "-p", "-J", "-S", "-")
    assert history.startswith("before")
    assert f"WebSocket at {url}" in history


def test_ctrl_c_finds_no_mode_to_restore(pty, start_on_pty):
    modes = termios.tcgetattr(pty.device)
    process, _ = start_on_pty(NO_COLOR="1")
    pty.wait_for("no notes yet")
    process.send_signal(signal.SIGINT)
    eventually(lambda: pty.read() and process.poll() == 0)
    assert termios.tcgetattr(pty.device) == modes
    assert "\x1b" not in re.sub(r"\x1b\[(K|J|\d+A)", "", pty.read())
    assert pty.read().endswith("\r\n")


def test_a_frozen_terminal_holds_up_neither_notes_nor_status_nor_exit(pty, start_on_pty):
    process, url = start_on_pty()
    termios.tcflow(pty.device, termios.TCOOFF)
    with pytest.raises(InvalidStatus):  # Gives the main thread something to say.
        connect(url, proxy=None, origin="http://stranger.test")
    with connect(url, proxy=None, max_queue=None) as websocket:
        receive(websocket, "status", lambda status: status["problems"])
        play(websocket, 60)
        assert receive(websocket, "note")["pitch"] == 60
        receive(websocket, "status", lambda status: status["arrived"])
    process.terminate()
    assert process.wait(PATIENCE) == 0


def test_the_show_outlives_its_terminal(pty, start_on_pty):
    process, url = start_on_pty()
    os.close(pty.reader)
    pty.reader = -1
    with connect(url, proxy=None, max_queue=None) as websocket:
        play(websocket, 60)
        receive(websocket, "status", lambda status: status["arrived"])
    process.terminate()
    assert process.wait(PATIENCE) == 0


def test_a_dumb_terminal_gets_plain_lines(pty, start_on_pty):
    _, url = start_on_pty(TERM="dumb")
    with connect(url, proxy=None, max_queue=None) as websocket:
        play(websocket, 60)
        pty.wait_for("C4 .* next: ")
    assert "\x1b" not in pty.read()


def test_a_pipe_gets_a_plain_line_for_each_note():
    result = run("demo", "--speed", 100, "--port", 0, env=os.environ | {"FORCE_COLOR": "1"})
    assert len(NOTE_ROW.findall(result.stdout)) == 2 * len(TUNE)
    assert result.stdout.isascii()
    assert "\x1b" not in result.stdout


def hear(output, notes, engine):
    for message in Hearing(Ensemble(Scoring(), engine.predictor)).messages(note_events(notes)):
        output.send(message)


def test_plain_lines_give_a_single_line_no_chords_and_two_hands_each_change(capfd, engine):
    def printed(notes):
        output = Lines()
        hear(output, notes, engine)
        output.close()
        return capfd.readouterr().out.splitlines()

    assert len(printed([60, 64, 67, 72, 61, 66])) == 6
    held = [(pitch, time / 2) for time in range(4) for pitch in (48, 55, 64)]
    assert sum(" chord C " in row for row in printed(held)) == 1
    chords = [row for row in printed(CADENCES) if " chord " in row]
    assert [row.split()[3] for row in chords] == [*"CFG" * 3, "F#"]
    assert re.search(r"bits, rarity +[\d.]+ rare  then: \S+ \d+%", chords[-1])


def test_the_chord_keeps_one_row_under_the_melody_until_a_reset(open_view, engine):
    view = open_view()
    hear(view, SCALE, engine)
    assert "chord" not in text_of(view)
    hear(view, CADENCES, engine)
    (row,) = [row for row in text_of(view).splitlines() if "chord" in row]
    assert re.search(r"F# .* rare  then \S+ \d+%", row)
    assert len(NOTE_ROW.findall(text_of(view))) == NOTES_SHOWN
    view.send(Reset(99.0, "request"))
    assert "chord" not in text_of(view)


def test_it_shows_the_file_the_preset_and_a_mistake_in_the_settings(open_view):
    view = open_view()
    view.send(Status(playing="waltz.mid", warnings=["the file is cut short"]))
    view.send(Setup("verse", ["verse", "chorus"], mistake="show.toml: no key 'silense'"))
    for row in (
        "playing  waltz.mid",
        "file  the file is cut short",
        "preset  verse  of verse, chorus",
        "settings  not applied: show.toml: no key 'silense'",
    ):
        assert row in text_of(view)
    view.send(Setup())
    assert "settings" not in text_of(view)


def test_a_burst_shares_frames_and_silence_draws_none(pty, open_view, engine):
    view, began = open_view(), time.monotonic()
    for index in range(500):
        view.send(engine.note_on(60 + index % 2, time=index))
        engine.note_off(60 + index % 2, time=index + 0.5)
        view.flush()
    view.send(Reset(999.0, "silence"))
    view.flush()
    print("settled")
    pty.wait_for(r"(?s)settled.*reset by silence.*\x1b\[\d+A")
    frames = len(FRAME_END.findall(pty.read()))
    assert frames <= 1 + (time.monotonic() - began) / FRAME_SECONDS

    for message in 4 * (Key(1000.0, 60, 0), Signals(1000.0, {"level": 0.5})):
        view.send(message)
        view.flush()
        time.sleep(FRAME_SECONDS)  # Time for a frame that is not wanted.
    assert len(FRAME_END.findall(pty.read())) <= frames + 1  # The burst may have owed one.


def test_it_says_what_arrives_and_what_is_lost(open_view):
    view = open_view(osc=[9000], midi_out="Synth")
    status = Status(
        inputs=["Nord", "Pads"],
        waiting=["Roland"],
        clients=2,
        arrived={"Nord": 1200},
        ignored={"drums": 7},
        dropped={"the jsonl output": 3},
        latency=0.00025,
        problems=["the disk is full"],
    )
    view.send(status)
    assert [row.strip() for row in text_of(view).splitlines()[-8:]] == [
        "waiting  for an input named Roland",
        "input  1,200 keys from Nord",
        "input  0 keys from Pads",
        "output  2 WebSocket clients, OSC to 9000, MIDI to Synth",
        "latency  0.25 ms",
        "dropped  3: the jsonl output",
        "ignored  7: drums",
        "problem  the disk is full",
    ]


def test_a_replacement_takes_the_row_of_its_own_voice(open_view, engine):
    view, note = open_view(), engine.note_on(60, time=0)
    view.send(replace(note, voice="lead"))
    view.send(replace(note, pitch=36, voice="bass"))
    view.send(replace(note, pitch=72, voice="lead", replaces=True))
    assert re.findall(r"s  (\S+) .*\[(\w+)\]", text_of(view)) == [("C2", "bass"), ("C5", "lead")]


def test_any_names_stay_text_and_fit_any_size(open_view, engine):
    view, chance = open_view(), random.Random(4)
    pieces = [
        "\x1b]0;title\x07",
        "\x1b[2J",
        "\x9b",
        "\n",
        "\r",
        "\t",
        "鍵盤",
        "🎹",
        "é",
        "\udcff",
        "[b]",
    ]
    for index in range(NOTES_SHOWN + 1):
        view.send(engine.note_on(60 + index, time=index))
        engine.note_off(60 + index, time=index + 0.5)
    view.send(engine.expectation)
    for _ in range(300):
        name = "".join(chance.choices(pieces, k=chance.randrange(12)))
        view.send(Hello(1, "0", f"model{name}", "", []))
        view.send(Status(inputs=[name], waiting=[name], dropped={name: 1}, problems=[name]))
        width, height = chance.randrange(120), chance.randrange(30)
        rows = [STYLE.sub("", row) for row in view.compose(width, height)]
        assert len(rows) <= height
        assert all(row.isprintable() and cell_len(row) <= width for row in rows)
        if width > 20 and height:
            assert any("Ab4" in row and " s " in row for row in rows)


def test_it_keeps_the_promises_of_an_output_and_hands_printing_back(pty, open_view):
    view = open_view()
    borrowed = sys.stdout
    print("a plugin's own words")
    check_output(view)
    eventually(lambda: pty.read() and sys.stdout is not borrowed)
    assert "a plugin's own words\r\n" in pty.read()
    assert sys.stdout.isatty()
    assert sys.stderr.isatty()
