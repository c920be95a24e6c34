"""Real parts for tests: the installed command, sockets and MIDI files."""

import json
import os
import re
import signal
import socket
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

import mido
import pytest
from pythonosc.osc_message import OscMessage
from websockets.sync.client import connect

from surprise_live.bench import wire
from surprise_live.plugins import Output

COMMAND = str(Path(sysconfig.get_path("scripts")) / "surprise-live")
PATIENCE = 120  # Seconds: generous, because a wait ends as soon as its condition holds.
SCALE = [60, 62, 64, 65, 67, 69, 71, 72]


def needs(condition, reason):
    """Skips for want of outside data or programs, except in CI, where nothing may skip."""
    if not condition:
        (pytest.fail if os.environ.get("SURPRISE_NO_SKIPS") else pytest.skip)(reason)


def run(*arguments, **options):
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=280, **options)


def analyze(*arguments):
    result = run("analyze", "--format", "jsonl", *arguments)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def read_log(path, kind=None):
    lines = Path(path).read_text().splitlines(keepends=True)
    messages = [json.loads(line) for line in lines if line.endswith("\n")]
    return [message for message in messages if kind in (None, message["type"])]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def free_port(kind=socket.SOCK_DGRAM):
    with socket.socket(socket.AF_INET, kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def line(pitches, gap=0.4, length=0.9):
    """(pitch, onset, release) for a melody in even notes."""
    return [(pitch, index * gap, (index + length) * gap) for index, pitch in enumerate(pitches)]


def write_midi(path, notes, channel=0):
    """A file of (pitch, onset, release), with a tick to the millisecond."""
    edges = [(round(on * 1000), 80, pitch) for pitch, on, _ in notes]
    edges += [(round(off * 1000), 0, pitch) for pitch, _, off in notes]
    track, last = mido.MidiTrack(), 0
    for tick, velocity, pitch in sorted(edges):
        track.append(
            mido.Message(
                "note_on", channel=channel, note=pitch, velocity=velocity, time=tick - last
            )
        )
        last = tick
    mido.MidiFile(ticks_per_beat=500, tracks=[track]).save(path)
    return path


def receive(websocket, kind, where=lambda message: True):
    """The next message of one type, passing over the others."""
    deadline = time.monotonic() + PATIENCE
    while True:
        message = json.loads(websocket.recv(deadline - time.monotonic()))
        if message["type"] == kind and where(message):
            return message


def frozen_client(port):
    """A WebSocket client that never reads."""
    return wire.websocket(port, receive_buffer=4096)


def install_plugins(folder, source, **groups):
    """An environment in which `source` is a package, with entry points such as outputs=["Lamp"]."""
    (folder / "extra.py").write_text(source)
    (info := folder / "extra-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1\n")
    with (info / "entry_points.txt").open("w") as entries:
        for group, names in groups.items():
            print(f"[surprise_live.{group}]", file=entries)
            print(*(f"{name.lower()} = extra:{name}" for name in names), sep="\n", file=entries)
    return os.environ | {"PYTHONPATH": str(folder)}


class Collector(Output):
    immediate = True

    def __init__(self, messages):
        self.send = messages.append


class Running:
    """The installed command, serving on a free port unless one is given."""

    def __init__(self, *arguments, **options):
        self._folder = tempfile.TemporaryDirectory()
        self._out, self._err = Path(self._folder.name, "out"), Path(self._folder.name, "err")
        port = [] if "--port" in arguments else ["--port", "0"]
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [COMMAND, *map(str, arguments), *port], **{"stdout": out, "stderr": err} | options
            )

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def wait_until_serving(self):
        self.port = int(self.wait_for(r"ws://\S+:(\d+)/ws")[1])
        return self

    def wait_for(self, pattern):
        eventually(lambda: re.search(pattern, self.stderr) or self.process.poll() is not None)
        found = re.search(pattern, self.stderr)
        assert found, self.stderr
        return found

    def connect(self, query="", **options):
        url = f"ws://127.0.0.1:{self.port}/ws{query}"
        return connect(url, **{"proxy": None, "max_queue": None} | options)

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(PATIENCE)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()


class OscReceiver(socket.socket):
    def __init__(self, port=0):
        super().__init__(socket.AF_INET, socket.SOCK_DGRAM)
        self.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        self.bind(("127.0.0.1", port))
        self.settimeout(PATIENCE)
        self.port = self.getsockname()[1]

    def next(self, address=None):
        """The next message, or the next to one address, as parsed by python-osc."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            message = OscMessage(self.recv(65535))
            if address in (None, message.address):
                return message
        raise TimeoutError(address)
