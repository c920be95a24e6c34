"""Start-up time, memory, idle CPU, and the throughput of `analyze` and `train`. Linux only.

python -m benchmarks.footprint [starting] [resting] [analysing] [training]
"""

import os
import pstats
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks.paths import DATA
from surprise_live.bench import wire
from tests.support import COMMAND, line, write_midi

LISTENERS = [f"--listen={name}" for name in ("key", "familiarity", "consonance", "style")]
IDLE_SECONDS = 10


def resident_megabytes(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def cpu_seconds(pid):
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def seconds_to_answer(*options):
    """From launching the command to its answer to a first note."""
    start = time.perf_counter()
    with wire.show(*options) as server:
        wire.over_osc("first", server)()
        return time.perf_counter() - start


def seconds_to_run(*arguments):
    """And the lines that it printed."""
    with tempfile.TemporaryFile() as out:
        start = time.perf_counter()
        subprocess.run([COMMAND, *map(str, arguments)], stdout=out, check=True)
        seconds = time.perf_counter() - start
        out.seek(0)
        return seconds, sum(1 for _ in out)


def starting():
    yield "`--help`", f"{median(seconds_to_run('--help')[0] for _ in range(5)):.2f} s"
    for name, options in [("", []), (", four listeners", LISTENERS)]:
        with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
            first = seconds_to_answer(*options)
            later = median(seconds_to_answer(*options) for _ in range(3))
        yield f"Start to first answer{name}", f"{later:.2f} s; {first:.1f} s the first time"


def resting():
    seconds_to_answer(*LISTENERS)  # Compiling takes memory, and happens once.
    with wire.show("--silence", "1", *LISTENERS) as server, wire.websocket(server.port):
        play, pid = wire.over_osc("note", server), server.process.pid
        for _ in range(100):
            play()
            time.sleep(0.06)  # Or they would make chords.
        time.sleep(6)
        before = cpu_seconds(pid)
        time.sleep(IDLE_SECONDS)
        share = (cpu_seconds(pid) - before) / IDLE_SECONDS
        yield "Resident memory, four listeners", f"{resident_megabytes(pid):.0f} MB"
        yield "CPU in silence, four listeners", f"{share:.2%} of a core"


def analysing():
    essen = DATA / "train" / "folk-essen.zip"
    jobs = {
        "6,160 short songs, one core": [essen, "--jobs", 1],
        "6,160 short songs, two cores": [essen, "--jobs", 2],
        "772 songs with four listeners, one core": [
            *(DATA / "test" / "folk.zip", *LISTENERS, "--jobs", 1)
        ],
    }
    performances = DATA / "test" / "performances.zip"
    jobs["every key of 24 performances, one core"] = [performances, "--rows", "keys", "--jobs", 1]
    jobs["their chords, one core"] = [performances, "--rows", "chords", "--jobs", 1]
    with tempfile.TemporaryDirectory() as folder:
        for notes in (30_000, 300_000):
            pitches = [55 + index * index % 31 for index in range(notes)]
            jobs[f"one file of {notes:,} notes"] = [
                write_midi(Path(folder, f"{notes}.mid"), line(pitches))
            ]
        for name, arguments in jobs.items():
            seconds, lines = seconds_to_run("analyze", *arguments)
            yield (
                f"`analyze`, {name}",
                f"{(lines - 1) / seconds:,.0f} rows a second, in {seconds:.2f} s",
            )


def training():
    """The profiler slows Python and not torch, so the share is a lower bound."""
    with tempfile.TemporaryDirectory() as folder:
        profile, model = Path(folder, "profile"), Path(folder, "model")
        command = ["train", DATA / "train" / "folk-essen.zip", "--out", model, "--threads", "1"]
        profiled = [sys.executable, "-m", "cProfile", "-o", profile, "-m", "surprise_live"]
        subprocess.run([*profiled, *command, "--minutes", "0.5"], capture_output=True, check=True)
        calls = pstats.Stats(str(profile)).stats

    def inside(file, function):
        return max(
            row[3]
            for (path, _, name), row in calls.items()
            if name == function and path.endswith(file)
        )

    passes = inside("training/network.py", "forward") + inside("autograd/__init__.py", "backward")
    yield (
        "`train`: time in forward and backward",
        f"{passes / inside('training/loop.py', 'run'):.0%}",
    )


def main():
    print("| What | Measured |\n| --- | --- |")
    groups = {group.__name__: group for group in (starting, resting, analysing, training)}
    for wanted in sys.argv[1:] or groups:
        for name, figure in groups[wanted]():
            print(f"| {name} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
