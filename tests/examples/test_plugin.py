"""The example plugin, installed by pip as a third party's would be, into a folder of its own."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from surprise_live.conformance import check_listener
from tests.support import SCALE, line, run, write_midi


@pytest.fixture(scope="module")
def site(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    source = shutil.copytree(examples / "plugin", folder / "source")  # Building leaves files.
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    command = [
        sys.executable,
        "-m",
        "pip",
        "install",
        *offline,
        "--target",
        folder / "site",
        source,
    ]
    subprocess.run(command, check=True)
    return folder / "site"


@pytest.fixture
def env(site):
    return os.environ | {"PYTHONPATH": str(site)}


def test_it_keeps_the_promises_of_a_listener(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    from surprise_streak import Streak

    check_listener(lambda: Streak({}))


def test_the_streak_builds_over_scales_and_a_wrong_note_ends_it(env, tmp_path):
    path = write_midi(tmp_path / "scales.mid", line([*SCALE, *SCALE, *SCALE, 60, 62, 78]))
    result = run("analyze", path, "--listen", "streak", "--format", "jsonl", env=env)
    assert result.returncode == 0, result.stderr
    streaks = [json.loads(row)["signals"]["streak"] for row in result.stdout.splitlines()]
    assert streaks[-2:] == [1, 0]


def test_its_signal_goes_out_over_osc_with_its_own_settings(env, start, osc, tmp_path):
    config = tmp_path / "show.toml"
    config.write_text('listen = ["streak"]\n[plugin.streak]\nbits = 100')
    show = start("demo", "--speed", 0.001, "--config", config, "--osc", osc.port, env=env)
    with show.connect() as websocket:
        websocket.send(json.dumps({"type": "note", "pitch": 3}))  # Far above the usual 4 bits.
        assert any(osc.next("/surprise/signal/streak").params == [1 / 8] for _ in range(1000))
