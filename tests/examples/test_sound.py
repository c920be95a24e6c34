"""Pure Data and SuperCollider play into a JACK server of our own, and we record what comes out."""

import json
import re
import shutil
import subprocess
import wave
from functools import partial

import numpy as np
import pytest

from tests.support import eventually, free_port, needs, receive

# Each stops one note short of repeating itself, so they lead to different expectations.
PHRASES = ([60, 62, 64, 67] * 4 + [60, 62, 64], [69, 65, 62] * 5 + [69])
AUDIBLE, ABOVE_ANY_HUM = 0.01, 0.35
RATE = 48_000


@pytest.fixture
def headless(jack_server, tmp_path):
    return {
        "HOME": str(tmp_path),
        "JACK_DEFAULT_SERVER": jack_server,
        "JACK_NO_START_SERVER": "1",
        "QT_QPA_PLATFORM": "offscreen",
        "QTWEBENGINE_DISABLE_SANDBOX": "1",  # Its help browser refuses to start as root.
    }


@pytest.fixture
def listen_to(jack_server, start, tmp_path, monkeypatch):
    monkeypatch.setenv("JACK_DEFAULT_SERVER", jack_server)

    def record(jack_port, meanwhile=lambda: None):
        """A second of sound."""
        path = tmp_path / "heard.wav"
        command = ["jack_rec", "-f", path, "-d", "1", "-B", "65536", jack_port]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as recorder:
            eventually(lambda: meanwhile() or recorder.poll() is not None)
        assert recorder.returncode == 0
        with wave.open(str(path)) as file:
            assert file.getframerate() == RATE
            return np.frombuffer(file.readframes(RATE), "<i2") / 2**15

    def listen_to(jack_port, osc_port):
        show = start("demo", "--speed", 0.001, "--all-notes", "--osc", osc_port)
        assert not record(jack_port).any()
        with show.connect() as websocket:

            def hums_what_is_expected_after(phrase):
                expected = expectation_after(websocket, phrase)
                sound = record(jack_port)
                is_audible = np.abs(sound).max() > AUDIBLE
                return is_audible and expected[loudest_pitch(sound) - 12] > 0.9 * max(expected)

            for phrase in PHRASES:
                eventually(partial(hums_what_is_expected_after, phrase))
            ring = partial(strike, websocket, 60, 127)
            eventually(lambda: np.abs(record(jack_port, ring)).max() > ABOVE_ANY_HUM)

    return listen_to


def strike(websocket, pitch, velocity):
    for edge in (velocity, 0):
        websocket.send(json.dumps({"type": "note", "pitch": pitch, "velocity": edge}))


def expectation_after(websocket, phrase):
    websocket.send(json.dumps({"type": "reset"}))
    for pitch in phrase:
        strike(websocket, pitch, 1)  # Softly, to leave the hum in the clear.
    receive(websocket, "note", lambda note: note["index"] == len(phrase) - 1)
    return receive(websocket, "expectation")["probabilities"]


def loudest_pitch(sound):
    spectrum = np.abs(np.fft.rfft(sound * np.hanning(len(sound)), 4 * RATE))
    return round(69 + 12 * np.log2(spectrum.argmax() / 4 / 440))


def test_pure_data_rings_and_hums(examples, tmp_path, launch, headless, listen_to):
    needs(shutil.which("pd"), "Pure Data is not installed")
    port, patch = free_port(), tmp_path / "patch" / "expectation.pd"
    shutil.copytree(examples / "puredata", patch.parent)
    patch.write_text(patch.read_text().replace("listen 9000", f"listen {port}"))
    options = ["-nogui", "-noprefs", "-nomidi", "-nrt", "-jack", "-nojackconnect"]
    pd = launch("pd", *options, "-jackname", "pd", "-open", patch, **headless)
    pd.wait_for("ready")
    listen_to("pd:output_1", port)
    assert not re.search("error|failed|couldn't", pd.output)


def test_supercollider_rings_and_hums(examples, tmp_path, launch, headless, listen_to):
    needs(shutil.which("sclang") and shutil.which("scsynth"), "SuperCollider is not installed")
    script = tmp_path / "start.scd"
    script.write_text(
        f's.addr = NetAddr("127.0.0.1", {free_port()});'
        f'"{examples / "supercollider" / "expectation.scd"}".load;'
    )
    sclang = launch("sclang", "-D", "-u", free_port(), script, **headless)
    sclang.wait_for("Now run")
    listen_to("SuperCollider:out_1", re.search(r"--osc (\d+)", sclang.output)[1])
    assert not re.search("ERROR|FAILURE", sclang.output)
