import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile

from surprise_live import SurpriseError, limits, score
from surprise_live.events import NoteOn, Sound
from surprise_live.sources.settings import SoundSettings
from surprise_live.take import open_path, open_upload
from tests.sound.tunes import ONSETS, TUNE, encoded, plucked, save
from tests.support import COMMAND, analyze, line, read_log, receive, run, write_midi

FORMATS = [
    ("WAV", "PCM_16"),
    ("WAV", "PCM_U8"),
    ("WAV", "FLOAT"),
    ("RF64", "PCM_24"),
    ("AIFF", "PCM_24"),
    ("FLAC", "PCM_16"),
    ("OGG", "VORBIS"),
    ("OGG", "OPUS"),
    ("MP3", "MPEG_LAYER_III"),
]


def pitches(take):
    return [event.pitch for event in take.events() if isinstance(event, NoteOn)]


@pytest.mark.parametrize(("kind", "subtype"), FORMATS)
def test_each_format_is_known_by_its_content_and_gives_the_same_notes(tmp_path, kind, subtype):
    stereo = np.stack([plucked(), plucked() / 2], axis=1)
    notes = score(save(tmp_path / "take.mid", stereo, kind=kind, subtype=subtype))
    assert notes["pitch"].tolist() == TUNE
    assert notes["time"] == pytest.approx(ONSETS, abs=0.03)


@pytest.mark.parametrize(("kind", "subtype"), FORMATS[-2:])
def test_reading_in_blocks_does_not_garble_a_lossy_file(tmp_path, kind, subtype):
    lossy = save(tmp_path / "lossy", kind=kind, subtype=subtype)
    whole = save(tmp_path / "whole", soundfile.read(lossy, dtype="float32")[0], subtype="FLOAT")
    heard = [open_path(path, sound=SoundSettings()).events() for path in (lossy, whole)]
    samples = [np.concatenate([e.samples for e in each if isinstance(e, Sound)]) for each in heard]
    assert np.array_equal(*samples)


def test_a_channel_can_be_chosen(tmp_path):
    path = save(tmp_path / "two.wav", np.stack([plucked(), plucked(TUNE[::-1])], axis=1))
    assert [row["pitch"] for row in analyze(path, "--audio-channel", 2)] == TUNE[::-1]
    with pytest.raises(SurpriseError, match="no channel 3, only 2"):
        score(path, audio_channel=3)


def test_keys_gives_chords_to_the_harmony_model(tmp_path):
    chords = [(48, 64, 67), (53, 69, 72), (55, 71, 74), (48, 64, 67)]
    rows = score(save(tmp_path / "chords.wav", plucked(chords)), rows="chords", instrument="keys")
    assert rows["name"].tolist() == ["C", "F", "G", "C"]


def test_folders_zips_and_pipes_are_heard_but_training_passes_sound_over(tmp_path):
    (folder := tmp_path / "takes").mkdir()
    path = save(folder / "one.FLAC", kind="FLAC")
    write_midi(folder / "two.mid", line(TUNE))
    for music in folder, shutil.make_archive(tmp_path / "takes", "zip", folder):
        assert score(music)["pitch"].tolist() == TUNE * 2
    command = [COMMAND, "analyze", "--format", "jsonl", "/dev/stdin"]
    piped = subprocess.run(command, input=path.read_bytes(), capture_output=True)
    assert [json.loads(row)["pitch"] for row in piped.stdout.splitlines()] == TUNE
    trained = run("train", folder, "--preset", "idyom", "--validation", 0, "--out", tmp_path / "m")
    assert "passed over 1 file: 1 .flac" in trained.stderr


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\0\0\0\x20ftypM4A " + bytes(100), "M4A or MP4 cannot be read; save it again as WAV"),
        (b"\x1a\x45\xdf\xa3" + bytes(100), "WebM or Matroska cannot be read"),
        (b"", "the file is empty"),
        (encoded(np.zeros(0)), "it holds no sound"),
        (b"<html>Not found</html>", "format not recognised"),
        (encoded(plucked())[:30], "its sound cannot be read"),
        (encoded(np.zeros(100), 100), "its rate is 100 Hz"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_heard_names_the_cause(tmp_path, data, cause):
    (path := tmp_path / "take.wav").write_bytes(data)
    with pytest.raises(SurpriseError, match=cause):
        score(path)


@pytest.mark.parametrize(("kind", "subtype"), FORMATS)
def test_a_file_that_is_cut_short_is_read_as_far_as_it_goes(kind, subtype):
    data = encoded(plucked(TUNE * 3), kind=kind, subtype=subtype)
    take = open_upload(data[: len(data) * 2 // 3], SoundSettings())
    assert pitches(take)[:8] == TUNE
    assert any("cut short" in warning or "damaged" in warning for warning in take.warnings)


def test_damage_anywhere_is_refused_or_read_past():
    random, outcomes = np.random.default_rng(0), set()
    for kind, subtype in FORMATS:
        clean = encoded(plucked([60], 8000)[3000:8000], 8000, kind, subtype)
        for _ in range(12):
            data = np.frombuffer(clean, np.uint8).copy()
            data[random.integers(12, 120, 3)] = random.integers(256, size=3)
            try:
                events = list(open_upload(data.tobytes(), SoundSettings()).events())
                outcomes.add(all(np.isfinite(e.samples).all() for e in events if type(e) is Sound))
            except SurpriseError:
                outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_silence_and_channels_that_cancel_are_explained(tmp_path):
    path = save(tmp_path / "odd.wav", np.stack([plucked(), -plucked()], axis=1), subtype="FLOAT")
    assert "silent, or its channels cancel" in run("analyze", path).stderr


def test_a_file_past_the_limit_is_refused_from_its_header(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SOUND_HOURS", 0.001)
    with pytest.raises(SurpriseError, match=r"longer than 0\.001 hours; split the file"):
        open_path(save(tmp_path / "long.wav"))


def test_opening_a_file_reads_only_its_start(tmp_path):
    open_path(path := save(tmp_path / "long.wav", np.zeros(2_000_000)))
    tracemalloc.start()
    open_path(path)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert most < path.stat().st_size / 10


def test_a_pipe_past_the_limit_is_refused_and_not_read_again_from_its_middle(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    reading, writing = os.pipe()
    with os.fdopen(reading), os.fdopen(writing, "wb") as pipe:
        pipe.write(b'{"format":"surprise-live take"}' + bytes(200))
        pipe.close()
        with pytest.raises(SurpriseError, match=r"a pipe may hold .* name a file"):
            open_path(Path(f"/dev/fd/{reading}"))


def test_memory_does_not_grow_with_a_files_length(tmp_path):
    def peak(repeats):
        take = open_path(save(tmp_path / "long.wav", np.tile(plucked(), repeats)))
        tracemalloc.start()
        assert len(pitches(take)) == repeats * len(TUNE)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(10) < peak(1) + 200_000


def test_a_show_its_recording_and_analyze_agree_and_no_sound_is_stored(tmp_path):
    path, log, take = save(tmp_path / "tune.wav"), tmp_path / "log", tmp_path / "take.jsonl"
    played = run("play", path, "--speed", 8, "--port", 0, "--jsonl", log, "--record", take)
    assert played.returncode == 0, played.stderr

    def values(rows):
        return [[row[key] for key in ("time", "pitch", "surprisal", "confidence")] for row in rows]

    assert values(read_log(log, "note")) == values(analyze(path)) == values(analyze(take))
    assert take.stat().st_size < 4000
    assert run("export", path, "--out", tmp_path / "tune.mid").returncode == 0
    assert [row["pitch"] for row in analyze(tmp_path / "tune.mid")] == TUNE


def test_a_late_notes_signals_are_followed_at_once_by_the_present(tmp_path):
    log = tmp_path / "log"
    tune = save(tmp_path / "tune.wav", plucked(TUNE[:3]))
    run("play", tune, "--listen", "sound", "--port", 0, "--jsonl", log)
    times = [message["time"] for message in read_log(log, "signals")]
    steps_back = [n for n in range(1, len(times)) if times[n] < times[n - 1]]
    assert steps_back
    assert all(times[n + 1] == times[n - 1] for n in steps_back)


def test_a_passage_of_sound_can_be_played(tmp_path):
    log = tmp_path / "log"
    passage = ["--start", 5.4, "--end", 6.6, "--speed", 8]
    run(
        "play",
        save(tmp_path / "twice.wav", np.tile(plucked(), 2)),
        *passage,
        "--port",
        0,
        "--jsonl",
        log,
    )
    assert [note["pitch"] for note in read_log(log, "note")] == TUNE[2:5]
    assert read_log(log, "note")[0]["time"] == pytest.approx(0.1, abs=0.03)


def test_a_client_sends_a_long_file_in_parts(start):
    data = encoded(plucked(TUNE[:3]))
    with start("--quiet").connect() as client:
        client.send(json.dumps({"type": "play", "name": "huge", "size": limits.UPLOAD_BYTES + 1}))
        client.send(data)
        assert "huge: larger than 256 MB" in receive(client, "refusal")["reason"]
        client.send(json.dumps({"type": "play", "name": "tune.wav", "size": len(data)}))
        for first in range(0, len(data), 50_000):
            client.send(data[first : first + 50_000])
        assert not receive(client, "level")["is_live"]
        assert [receive(client, "note")["pitch"] for _ in range(3)] == TUNE[:3]


def test_midi_alone_loads_no_library_of_sound(tmp_path):
    tune = write_midi(tmp_path / "tune.mid", line(TUNE))
    script = "import sys, surprise_live.cli.dispatch as cli; cli.run_command(); print(*sys.modules)"
    command = [sys.executable, "-c", script, "play", tune, "--speed", "100", "--port", "0"]
    modules = set(subprocess.run(command, capture_output=True, text=True).stdout.split())
    assert "numba" in modules
    assert not modules & {"sounddevice", "soundfile", "soxr"}
