"""Scores many files on every core, in order, in flat memory."""

import multiprocessing
import os
import shutil
import signal
import tempfile
import uuid
from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.pool import IMapIterator
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TextIO, TypeVar

from surprise_live.analysis.job import Job, Outcome
from surprise_live.errors import SurpriseError
from surprise_live.midi.library import Source

_FILES_PER_TASK = 32
_WATCH_SECONDS = 0.25

Result = TypeVar("Result")

_job: Job  # A worker's own, so that its models load once.


def score_all(
    sources: Sequence[Source], job: Job, out: TextIO, jobs: int | None
) -> Generator[Outcome, None, None]:
    """Writes rows to `out`, and yields how each file went. A bad file does not stop the rest."""
    count = min(jobs or _cores(), len(sources))
    if count == 1:
        yield from (job.run(source, out) for source in sources)
        return
    size = max(1, min(_FILES_PER_TASK, len(sources) // (8 * count)))
    tasks = [sources[start : start + size] for start in range(0, len(sources), size)]
    out.flush()  # Or each forked worker would write what is buffered again.
    # Rows travel through files, because one task's rows can be far larger than memory should be.
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.Pool(count, _start_worker, [job]) as pool,
    ):
        workers = multiprocessing.active_children()
        results = pool.imap(partial(_score_task, folder), tasks)
        for _ in tasks:
            spool, outcomes = _await(results, workers)
            with spool.open(encoding="utf-8", newline="") as rows:
                shutil.copyfileobj(rows, out)
            spool.unlink()
            yield from outcomes


def _await(results: "IMapIterator[Result]", workers: Sequence[BaseProcess]) -> Result:
    """A Pool alone would wait for ever for the task of a worker that was killed."""
    while all(worker.is_alive() for worker in workers):
        with suppress(multiprocessing.TimeoutError):
            return results.next(_WATCH_SECONDS)
    raise SurpriseError("a scoring process was killed, perhaps for want of memory; try --jobs 1")


def _start_worker(job: Job) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its workers.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _score_task(folder: str, sources: Sequence[Source]) -> tuple[Path, list[Outcome]]:
    spool = Path(folder, uuid.uuid4().hex)
    with spool.open("w", encoding="utf-8", newline="") as out:
        return spool, [_job.run(source, out) for source in sources]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
