"""The page in Firefox, through a sound server, and from an address that is not this machine's."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from benchmarks.browser import SCENES
from benchmarks.paths import ROOT
from tests.page.firefox import firefox
from tests.page.shows import shows
from tests.support import eventually, needs, receive

RATE = 8000
INKED = """(() => {
    const canvas = document.querySelector("canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const alphas = data.filter((_, index) => index % 4 === 3);
    return alphas.some((alpha) => alpha > 200) && alphas.some((alpha) => alpha < 8);
})()"""


@pytest.fixture
def speakers():
    """The address of a PulseAudio server of our own, whose one output goes nowhere."""
    needs(shutil.which("pulseaudio") and shutil.which("parec"), "PulseAudio is not installed")
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        socket = Path(folder, "socket")
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--realtime=no", "--high-priority=no"]
        command += ["-L", "module-null-sink norewinds=1"]
        command += ["-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1"]
        private = {"HOME": folder, "XDG_RUNTIME_DIR": folder, "PATH": os.environ["PATH"]}
        with subprocess.Popen(command, env=private) as server:
            try:
                eventually(socket.exists)
                yield f"unix:{socket}"
            finally:
                server.terminate()


def loudest_hertz(speakers):
    """Of the next half second that the speakers give out. None for silence."""
    command = ["parec", "-s", speakers, "-d", "null.monitor", "--latency-msec=50"]
    command += ["--format=float32le", "--channels=1", f"--rate={RATE}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as recorder:
        samples = np.frombuffer(recorder.stdout.read(4 * RATE // 2), "<f4")
        recorder.terminate()
    return 2 * np.abs(np.fft.rfft(samples)).argmax() if np.abs(samples).max() > 0.01 else None


def test_firefox_plays_out_loud_and_draws_every_view(start, speakers, tmp_path):
    server = start()
    address = f"http://127.0.0.1:{server.port}/"
    with firefox(tmp_path / "profile", PULSE_SERVER=speakers) as page, server.connect() as client:
        page.goto(address)
        shows(page, "#connection", "Live")
        assert loudest_hertz(speakers) is None
        eventually(lambda: page.keys("h", "h") or "is on" in page.text_content("#sound"))
        shows(page, "#odds", "A4")
        eventually(lambda: page.keys(up="h") or page.keys("h") or loudest_hertz(speakers) == 440)
        eventually(lambda: page.evaluate(INKED))

        page.evaluate("document.getElementById('reset').focus()")
        page.keys(" ", " h")
        assert [receive(client, "pedal")["down"] for _ in "du"] == [True, False]
        page.keys("g", "g")
        assert receive(client, "note", lambda note: note["pitch"] == 67)["position"] > 0

        page.goto(f"{address}?transparent&resolution=0.5")
        for number, scene in enumerate(SCENES, 1):
            page.keys(f"{number}a", f"{number}a")
            shows(page, "#scenes [aria-pressed=true]", scene)
            page.evaluate("new Promise(requestAnimationFrame)")
            eventually(lambda: page.evaluate(INKED))
    assert not page.errors


def test_another_machine_watches_and_plays_only_with_the_token():
    isolated = ["unshare", "--net", "--map-root-user"]
    has_tools = all(map(shutil.which, ["unshare", "ip", "chromium"]))
    needs(has_tools and not subprocess.call([*isolated, "true"]), "cannot make a network namespace")
    visit = [sys.executable, "-m", "tests.page.visitor"]
    result = subprocess.run([*isolated, *visit], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
