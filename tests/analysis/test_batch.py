"""The installed command, on files as people have them."""

import csv
import io
import os
import signal
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import mido
import pytest

from surprise_live import limits
from surprise_live.analysis.job import Job
from surprise_live.analysis.study import Study
from surprise_live.live.settings import Layers
from surprise_live.sources.library import MusicFile
from tests.support import COMMAND, PATIENCE, SCALE, eventually, line, run, write_midi

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc or a memory cap")


def files_of(rows):
    return list(dict.fromkeys(Path(row["file"]).name for row in rows))


def midi_bytes(events):
    track = events + b"\0\xff\x2f\0"
    return b"MThd\0\0\0\6\0\0\0\1\1\xe0MTrk" + len(track).to_bytes(4) + track


def long_tune(notes):
    bar = b"".join(bytes([0, pitch, 80, 100, pitch, 0]) for pitch in SCALE)
    return midi_bytes(b"\0\x90\x3c\0" + bar * (notes // len(SCALE)))


def test_folders_and_zips_are_searched_in_any_letter_case(table, tune, tmp_path):
    folder = tmp_path / "music"
    (folder / "deep").mkdir(parents=True)
    for name in ("a.MID", "b.Midi", "c.kar", "deep/d.RMI", "notes.txt", "._a.MID"):
        (folder / name).write_bytes(tune.read_bytes())
    with zipfile.ZipFile(folder / "more.ZIP", "w") as archive:
        for name in ("x/f.mid", "e.KAR", "readme.txt", "__MACOSX/x/._f.mid"):
            archive.write(tune, name)
    assert files_of(table(folder)) == ["a.MID", "b.Midi", "c.kar", "d.RMI", "e.KAR", "f.mid"]


def test_every_core_gives_the_same_table_and_a_bad_file_stops_nothing(printed, tmp_path):
    for number in range(40):
        write_midi(tmp_path / f"{number:02}.mid", line(SCALE[number % 5 :]))
    (tmp_path / "17.mid").write_text("not music")
    result = run("analyze", tmp_path, tmp_path / "missing.mid", "--jobs", 3)
    assert result.returncode == 1
    bad, missing = result.stderr.splitlines()
    assert "17.mid: not a MIDI file" in bad
    assert "missing.mid: no such file" in missing
    assert len(files_of(csv.DictReader(io.StringIO(result.stdout)))) == 39
    assert result.stdout == printed(tmp_path)


def test_workers_that_start_afresh_as_on_macos_and_windows(printed, tune, tmp_path):
    script = tmp_path / "spawning.py"
    script.write_text(
        "import multiprocessing\nfrom surprise_live.cli import main\n"
        "if __name__ == '__main__':\n    multiprocessing.set_start_method('spawn')\n    main()"
    )
    command = [sys.executable, script, "analyze", tune, tune, "--jobs", "2"]
    assert subprocess.check_output(command, text=True) == printed(tune, tune)


def test_a_track_is_picked_by_number_or_name(table, tmp_path):
    def part(name, pitch):
        on = mido.Message("note_on", note=pitch)
        return [mido.MetaMessage("track_name", name=name), on, on.copy(velocity=0, time=480)]

    path = tmp_path / "band.mid"
    mido.MidiFile(tracks=[part("Flute", 80), part("Bass\x1b[2J", 40)]).save(path)
    for track, pitch in [("1", "80"), ("2", "40"), ("bass", "40")]:
        assert [row["pitch"] for row in table(path, "--track", track)] == [pitch]
    result = run("analyze", path, "--track", "oboe")
    assert result.returncode == 1
    assert "no track 'oboe'; choose from: 1 Flute, 2 Bass\\x1b[2J" in result.stderr


@linux
def test_files_past_the_limits_are_refused_under_a_memory_cap(tune, tmp_path):
    import resource

    with (tmp_path / "huge.mid").open("wb") as sparse:
        sparse.truncate(8 << 30)
    (tmp_path / "notes.mid").write_bytes(
        midi_bytes(b"\0\x90\x3c\x50" + b"\0\x3c\x50" * limits.FILE_NOTES)
    )
    (tmp_path / "tracks.mid").write_bytes(tune.read_bytes() + b"MTrk\0\0\0\0" * limits.FILE_TRACKS)
    with zipfile.ZipFile(tmp_path / "member.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("big.mid", bytes(limits.FILE_BYTES + 1))
    with zipfile.ZipFile(tmp_path / "total.zip", "w") as archive:
        archive.writestr("big.mid", b"")
        archive.getinfo("big.mid").file_size = limits.ZIP_BYTES + 1

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))

    result = run("analyze", tmp_path, "--jobs", 1, preexec_fn=cap)
    expected = ["larger than", "larger than", "notes; split", "unpacks to", "tracks; split"]
    for complaint, cause in zip(result.stderr.splitlines(), expected, strict=True):
        assert cause in complaint
    assert result.returncode == 1
    assert files_of(csv.DictReader(io.StringIO(result.stdout))) == [tune.name]


@pytest.mark.parametrize("summary", [False, True])
def test_ten_times_the_notes_take_no_more_memory_than_their_bytes(tmp_path, summary):
    job = Job(Study(Layers(), ["lstm", "temperley"], summary=summary))

    def peak(notes):
        path = tmp_path / "long.mid"
        path.write_bytes(long_tune(notes))
        source, most = MusicFile(path), 0

        class Sink:  # Reading a file reserves its limit for a moment, so look from the first row.
            def write(self, text):
                nonlocal most
                most = max(most, tracemalloc.get_traced_memory()[0])

        assert job.table
        tracemalloc.start()
        try:
            assert not job.run(source, Sink()).error
        finally:
            tracemalloc.stop()
        return most

    short = peak(600)  # Enough to fill the runs of events and of rows.
    assert peak(6000) - short < 150_000


@pytest.fixture
def busy(tmp_path):
    """Starts `analyze` on more than it can finish, and waits for its first row."""
    started, spool = [], tmp_path / "spool"
    spool.mkdir()
    (tmp_path / "long.mid").write_bytes(long_tune(200_000))
    first = write_midi(tmp_path / "first.mid", line(SCALE * 40))

    def busy(jobs):
        paths = [first, *[tmp_path / "long.mid"] * 8]
        process = subprocess.Popen(
            [COMMAND, "analyze", *paths, "--jobs", str(jobs), "--distribution"],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"TMPDIR": str(spool)},
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        assert process.stdout.readline().startswith("file,")
        assert "first.mid" in process.stdout.readline()
        return process

    yield busy
    for process in started:
        eventually(lambda: not group_is_alive(process))  # noqa: B023
    assert not list(spool.iterdir())


def group_is_alive(process):
    try:
        os.killpg(process.pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_closed_pipe_ends_it_quietly(busy, jobs):
    process = busy(jobs)
    process.stdout.close()
    process.wait(PATIENCE)
    assert process.stderr.read() == ""


@pytest.mark.parametrize(
    ("jobs", "stop"), [(1, signal.SIGINT), (2, signal.SIGINT), (2, signal.SIGTERM)]
)
def test_ctrl_c_ends_every_process_without_a_traceback(busy, jobs, stop):
    process = busy(jobs)
    os.killpg(process.pid, stop)
    _, complaints = process.communicate(timeout=PATIENCE)
    assert (process.returncode, complaints.strip()) == (130, "")


@linux
def test_a_killed_worker_is_reported_and_not_waited_for(busy):
    process = busy(2)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(int(children[0]), signal.SIGKILL)
    _, complaints = process.communicate(timeout=PATIENCE)
    assert process.returncode == 1
    assert "try --jobs 1" in complaints
