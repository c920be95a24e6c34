"""The manual's shell blocks, run in order in a folder that has the files that they name.

A show is set up, with its files, models and signals, but opens no port, microphone or browser.
Training is cut short, and a study is only looked for.
"""

import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from surprise_live.cli.dispatch import commands
from surprise_live.demo import demo_events
from surprise_live.live.show import Show
from surprise_live.midi.writer import to_midi_file
from surprise_live.signals.bank import SignalBank
from tests.analysis.scores import KERN
from tests.sound.tunes import save
from tests.support import line, write_midi
from tests.test_docs import ROOT, blocks, pages_with

BRIEFLY = ["--minutes", "0.001", "--threads", "1"]


class ReadyError(Exception):
    """A show has got as far as it may."""


def stop_when_ready(show):
    SignalBank(show.session.settings)
    raise ReadyError


@pytest.fixture(scope="module")
def music(tmp_path_factory, data):
    folder, random = tmp_path_factory.mktemp("music"), np.random.default_rng(0)
    (corpus := folder / "corpus").mkdir()
    for number in range(10):
        write_midi(
            corpus / f"{number}.mid", line((64 + random.integers(-3, 4, 30).cumsum()).tolist())
        )
    shutil.make_archive(folder / "corpus", "zip", corpus)
    for name in "songs", "stimuli", "chorales", "my-tunes", "my-playing":
        shutil.copytree(corpus, folder / name)
    for name in "tune", "song", "take", "run1":
        (folder / f"{name}.mid").write_bytes(to_midi_file(demo_events()))
    for name in "take", "friday":
        shutil.copy(ROOT / "tests/released/files/take.jsonl", folder / f"{name}.jsonl")
    (folder / "chorale.krn").write_text(KERN.replace("Flute", "Soprano"))
    save(folder / "take.wav")
    save(folder / "song.flac", kind="FLAC")
    save(folder / "band.mp3", kind="MP3")
    shutil.copy(data / "conformance/thesis-checkpoint/checkpoint.pth", folder)
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


def run_ours(arguments):
    if any("$" in argument for argument in arguments):  # The whole of a bundled model's training.
        group = commands()
        group.commands[arguments[0]].make_context(arguments[0], arguments[1:])
        return
    if arguments[:1] in (["train"], ["evaluate"]) and ("--from" in arguments):
        arguments += BRIEFLY
    if "--out" in arguments:
        Path(arguments[arguments.index("--out") + 1]).unlink(missing_ok=True)
    try:
        assert not commands()(arguments, standalone_mode=False)
    except ReadyError:
        assert arguments[0] in ("demo", "play") or arguments[0].startswith("--")


@pytest.mark.parametrize("page", pages_with("sh"))
def test_shell_examples_run(page, music, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(music, tmp_path / "work"))
    monkeypatch.setattr(Show, "__enter__", stop_when_ready)
    for block in blocks(page, "sh"):
        for text in block.replace("\\\n", "").splitlines():
            match shlex.split(text.partition(" > ")[0], comments=True):
                case ["surprise-live", *arguments]:
                    run_ours(arguments)
                case ["python", "-m", module, *_]:
                    assert find_spec(module)
                case ["python", script, *_]:
                    assert (ROOT / script).is_file()
                case ["make", target]:
                    assert re.search(rf"^{target}:", (ROOT / "Makefile").read_text(), re.M)
                case ["pip", "install", package]:
                    assert (ROOT / package.partition("[")[0] / "pyproject.toml").is_file()
                    break  # What follows needs it, and has a test of its own.
                case ["apt", "install", *_]:
                    continue  # Other people's programs.
                case unknown:
                    pytest.fail(f"cannot check {unknown}")
