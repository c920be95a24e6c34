"""Finding files, and writing them."""

import os
import random
import zipfile
from pathlib import Path

import msgspec
import pytest

from surprise_live import SurpriseError, take
from surprise_live.events import Control, NoteOn, Program
from surprise_live.files import write_whole
from surprise_live.midi.reader import MidiFile
from surprise_live.midi.writer import to_midi_file
from surprise_live.sources.library import find_files
from tests.support import run

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")
BAND = [Program(0, 40), NoteOn(0, 72, 80), NoteOn(0, 36, 90, 10, is_drum=True)]


def record(path, events, **scoring):
    header = take.Header(take.FORMAT, take.FORMAT_VERSION, "", "", scoring)
    path.write_bytes(msgspec.json.Encoder().encode_lines([header, *events]))
    return path


def strokes(events):
    return [(e.pitch, e.channel, e.is_drum) for e in events if isinstance(e, NoteOn)]


def test_a_recordings_drums_are_left_out_unless_asked_for_or_scored_in_the_show(tmp_path):
    path = record(tmp_path / "take.jsonl", BAND)
    assert list(take.open_path(path).events()) == BAND[:2]
    assert list(take.open_path(path, keep_drums=True).events()) == BAND
    assert list(take.open_path(record(path, BAND, keep_drums=True)).events()) == BAND


def test_an_export_keeps_drums_and_programs(tmp_path):
    out = tmp_path / "take.mid"
    assert run("export", record(tmp_path / "take.jsonl", BAND), "--out", out).returncode == 0
    events = list(take.open_path(out, keep_drums=True).events())
    assert events[0] == Program(0, 40, port="file")
    assert strokes(events) == strokes(BAND)


@pytest.mark.parametrize("seed", range(10))
def test_drums_and_pitches_on_any_channel_are_read_back_as_written(seed):
    rng, events = random.Random(seed), []
    for second in range(200):
        channel = second % 16 + 1  # In rising order, as MPE deals them.
        if rng.random() < 0.1:
            events.append(Control(second, 0, rng.choice([0, 120, 121]), rng.randint(1, 16)))
        events.append(NoteOn(second, 60, 80, channel, is_drum=rng.random() < seed / 9))
    assert strokes(MidiFile(to_midi_file(events)).events(keep_drums=True)) == strokes(events)


@pytest.mark.parametrize("link", [None, os.link, pytest.param(os.symlink, marks=posix_only)])
def test_export_never_overwrites_its_input(tmp_path, link):
    out = recording = record(tmp_path / "take.jsonl", BAND)
    if link:
        link(recording, out := tmp_path / "take.mid")
    before = recording.read_bytes()
    result = run("export", recording, "--out", out, "--overwrite")
    assert result.returncode == 1
    assert "is also being read" in result.stderr
    assert recording.read_bytes() == before


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(28, "No space left"), SurpriseError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, fault, raised):
    def fail(_):
        raise fault

    write_whole(path := tmp_path / "model", b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_whole(path, b"new")
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"model": b"old"}


@posix_only
def test_links_and_pipes_are_written_through(tmp_path):
    link, pipe = tmp_path / "link", tmp_path / "pipe"
    link.symlink_to("real")
    write_whole(link, b"new")
    assert (tmp_path / "real").read_bytes() == b"new"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(pipe, b"new")
        assert reader.read() == b"new"


@posix_only
def test_linked_folders_are_read_once_and_loops_end(tmp_path):
    for name in "corpus/own/a.mid", "corpus/z.mid", "elsewhere/b.mid", "unrelated.mid":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    links = {
        "corpus/alias": "own",
        "corpus/linked": "../elsewhere",
        "corpus/linked again": "../elsewhere",
        "corpus/own/up": "../..",
        "corpus/itself": "itself",
        "elsewhere/round": ".",
        "elsewhere/back": "../corpus",
    }
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    found = [source.path.relative_to(tmp_path) for source in find_files([tmp_path / "corpus"])]
    assert found == [Path("corpus", name) for name in ("linked/b.mid", "own/a.mid", "z.mid")]


def test_each_of_a_zips_repeated_names_is_read(tmp_path):
    path = tmp_path / "songs.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("b.mid", "first")
        archive.writestr("a.mid", "only")
        with pytest.warns(UserWarning, match="Duplicate"):
            archive.writestr("b.mid", "second")
    found = [(source.name.rpartition("/")[2], source.read()) for source in find_files([path])]
    assert found == [("a.mid", b"only"), ("b.mid", b"first"), ("b.mid#2", b"second")]
