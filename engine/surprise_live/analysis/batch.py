"""Scores many files on every core, in order, in flat memory.

The workers share nothing but a pipe each. A multiprocessing Pool has locks, and hangs for ever
when a worker is killed; it also runs ahead without limit of a slow reader such as `less`.
"""

import os
import shutil
import signal
import tempfile
import uuid
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from multiprocessing import Pipe, Process, parent_process
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import TextIO

from surprise_live.analysis.job import Job, Outcome
from surprise_live.errors import SurpriseError
from surprise_live.sources.library import MusicFile

_FILES_PER_TASK = 32
_TASKS_AHEAD = 8  # For each worker, beyond the task that is next to be printed.

# Rows travel through a file, because one task's rows can be far larger than memory should be.
_Done = tuple[Path, list[Outcome]]


def score_all(
    sources: Sequence[MusicFile], job: Job, out: TextIO, jobs: int | None
) -> Generator[Outcome, None, None]:
    """Writes rows to `out`, and yields how each file went. A bad file does not stop the rest."""
    count = min(jobs or _cores(), len(sources))
    if count == 1:
        yield from (job.run(source, out) for source in sources)
        return
    size = max(1, min(_FILES_PER_TASK, len(sources) // (8 * count)))
    tasks = [sources[start : start + size] for start in range(0, len(sources), size)]
    out.flush()  # Or each forked worker would write what is buffered again.
    with tempfile.TemporaryDirectory() as folder, ExitStack() as workers:
        pipes = [_start_worker(job, folder, workers) for _ in range(count)]
        for spool, outcomes in _in_order(tasks, pipes):
            with spool.open(encoding="utf-8", newline="") as rows:
                shutil.copyfileobj(rows, out)
            spool.unlink()
            yield from outcomes


def _in_order(tasks: Sequence[Sequence[MusicFile]], pipes: Sequence[Connection]) -> Iterator[_Done]:
    busy: dict[Connection, int] = {}
    done: dict[int, _Done | OSError] = {}
    sent = given = 0
    while given < len(tasks):
        try:
            for pipe in pipes:
                if pipe not in busy and sent < min(len(tasks), given + _TASKS_AHEAD * len(pipes)):
                    pipe.send(tasks[sent])
                    busy[pipe], sent = sent, sent + 1
            ready = wait(list(busy), timeout=0 if given in done else None)
            done |= {busy.pop(pipe): pipe.recv() for pipe in pipes if pipe in ready}
        except (EOFError, ConnectionError) as error:
            raise SurpriseError(
                "a scoring process died, perhaps for want of memory; try --jobs 1"
            ) from error
        if not ready:  # Printing waits until every idle worker has its next task.
            result = done.pop(given)
            if isinstance(result, OSError):
                raise result
            yield result
            given += 1


def _start_worker(job: Job, folder: str, cleanup: ExitStack) -> Connection:
    ours, theirs = Pipe()
    worker = Process(target=_work, args=(job, folder, theirs), daemon=True)
    with theirs:
        worker.start()
    cleanup.enter_context(ours)
    cleanup.callback(worker.join)
    cleanup.callback(worker.kill)
    return ours


def _work(job: Job, folder: str, pipe: Connection) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)  # The parent ends its workers.
    parent = parent_process()
    while parent and wait([pipe, parent.sentinel]) == [pipe]:
        spool = Path(folder, uuid.uuid4().hex)
        try:
            with spool.open("w", encoding="utf-8", newline="") as out:
                outcomes = [job.run(source, out) for source in pipe.recv()]
        except OSError as error:
            pipe.send(OSError(error.errno, error.strerror, folder))
        else:
            pipe.send((spool, outcomes))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
