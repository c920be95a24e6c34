"""A real JACK server, with keyboards and synths to plug into it."""

import os
import subprocess
import sys
import threading
import time
from contextlib import closing
from unittest.mock import patch

import mido
import pytest

from surprise_live.midi import system
from tests.support import eventually

RATE = 48_000
BUSY = """
from time import perf_counter
from surprise_live.model.lstm import LstmPredictor

class Busy(LstmPredictor):
    def observe(self, pitch, time, velocity):
        until = perf_counter() + 0.005
        while perf_counter() < until:
            pass
        super().observe(pitch, time, velocity)
"""
has_jack_midi = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has JACK MIDI")


class JackServer:
    """By default it is synchronous: each cycle waits for every client, so a busy machine makes it
    late but loses nothing. A `stage` server, as players run it, is real-time and never waits.
    """

    def __init__(self, frames=256, *, stage=False):
        # Always the same name: JACK has room for eight, and keeps the place of a server that died.
        self.name = os.environ.get("SURPRISE_JACK_NAME", "surprise-live-tests")
        self.name += os.environ.get("PYTEST_XDIST_WORKER", "")
        self._frames, self._mode = frames, ["-R"] if stage else ["-r", "-S", "-t", "300"]
        # It waits ten times that many milliseconds for a client, and then takes it for dead.
        self._process, self._running_frames, self._ports = None, None, []

    def start(self, frames=None):
        self._running_frames = frames or self._frames
        driver = ["-d", "dummy", "-r", str(RATE), "-p", str(self._running_frames)]
        self._process = subprocess.Popen(
            ["jackd", "-n", self.name, *self._mode, *driver],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        waiting = ["jack_wait", "-s", self.name, "-w", "-t", "30"]
        # jack_wait can crash, if it looks just as the server sets up its shared memory.
        eventually(lambda: subprocess.run(waiting, capture_output=True).returncode == 0)

    def stop(self):
        self.close_ports()  # libjack does not survive holding a client of a server that has gone.
        if self._process:
            self._process.terminate()
            self._process.wait()
        self._process = None

    def make_ready(self, frames=None):
        """Running, with none of an earlier test's ports left."""
        if self._running_frames != (frames or self._frames) or not self._wait_until_empty():
            self.stop()
            self.start(frames)

    def close_ports(self):
        while self._ports:
            self._ports.pop().close()

    def get_input_names(self):
        return self._names("in")

    def get_output_names(self):
        return self._names("out")

    def open_input(self, name, *, virtual=False, client_name="Test", callback=None):
        self._ports.append(Input(name, virtual, client_name, callback))
        return self._ports[-1]

    def open_output(self, name, *, virtual=False, client_name="Test"):
        self._ports.append(Output(name, virtual, client_name))
        return self._ports[-1]

    def connect(self, source, destination):
        subprocess.run(["jack_connect", source, destination], check=True, capture_output=True)

    def _wait_until_empty(self):
        """False if there is no server: a client that is killed can take it down."""
        try:
            return eventually(lambda: not self.get_input_names() and not self.get_output_names())
        except system.NoMidiError:
            return False

    def _names(self, direction):
        with (
            patch.dict(os.environ, JACK_DEFAULT_SERVER=self.name),
            closing(system.System(direction, "jack")) as ports,
        ):
            return [port.name for port in ports.ports()]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.close_ports()
            self._wait_until_empty()  # JACK may hang if it stops while a client is leaving.
        finally:
            self.stop()


def with_busy_predictor(folder):
    """An environment in which `--model busy` spends 5 ms of pure Python on every note."""
    (folder / "busy.py").write_text(BUSY)
    (info := folder / "busy-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: busy\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[surprise_live.predictors]\nbusy = busy:Busy")
    return os.environ | {"PYTHONPATH": str(folder)}


def bursts(count, size=32):
    """Chords of (pitch, velocity), in which a key that became a copy of another would show."""
    return [
        [(30 + (7 * chord + 2 * key) % 70, 1 + (chord + 3 * key) % 127) for key in range(size)]
        for chord in range(count)
    ]


class _Port:
    def __init__(self, kind, name, virtual, client_name, **options):
        library = system.load_library()
        self.native = getattr(library, kind)(library.RtMidiAPI.UNIX_JACK, client_name, **options)
        if virtual:
            self.native.open_virtual_port(name)
        else:
            self.native.open_port(self.native.get_ports().index(name))
            time.sleep(0.05)  # JACK makes a connection on its next cycle.

    def close(self):
        self.native.delete()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Output(_Port):
    def __init__(self, name, virtual, client_name):
        super().__init__("MidiOut", name, virtual, client_name)

    def send(self, message):
        self.native.send_message(message.bytes())

    def keys(self, keys):
        """Each (pitch, velocity), so quickly that they share a cycle."""
        for pitch, velocity in keys:
            self.native.send_message((0x90, pitch, velocity))


class Input(_Port):
    """It runs no Python within JACK's cycle, so it loses nothing itself."""

    def __init__(self, name, virtual, client_name, callback):
        super().__init__("MidiIn", name, virtual, client_name, queue_size_limit=1 << 16)
        self._closed = threading.Event()
        self._caller = threading.Thread(target=self._call, args=[callback], daemon=True)
        self._caller.start()

    def poll(self):
        pending = self.native.get_message()
        return pending and mido.Message.from_bytes(pending[0])

    def iter_pending(self):
        while (message := self.poll()) is not None:
            yield message

    def close(self):
        self._closed.set()
        self._caller.join()
        super().close()

    def _call(self, callback):
        while callback and not self._closed.wait(0.001):
            for message in self.iter_pending():
                callback(message)
