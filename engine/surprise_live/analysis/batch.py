"""Scores many files on every core, in order, in flat memory."""

import multiprocessing
import os
import shutil
import signal
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TextIO

from surprise_live.analysis import tables
from surprise_live.analysis.rows import score_events
from surprise_live.ensemble import Ensemble
from surprise_live.errors import SurpriseError
from surprise_live.live.settings import resolve
from surprise_live.midi.library import Source
from surprise_live.model.loading import load_predictor
from surprise_live.take import open_take

_FILES_PER_TASK = 16
_HASH_DIGITS = 12

predictor_for = cache(load_predictor)


@dataclass(frozen=True)
class Job:
    options: Mapping[str, Any]
    config: Path | None
    track: str | None
    csv: bool
    distribution: bool


@dataclass(frozen=True)
class Outcome:
    name: str
    warnings: Sequence[str] = ()
    error: str | None = None


def score_all(
    sources: Sequence[Source], job: Job, out: TextIO, jobs: int | None
) -> Iterator[Outcome]:
    """Writes rows to `out`, and yields how each file went. A bad file does not stop the rest."""
    workers = min(jobs or _cores(), len(sources))
    if workers == 1:
        yield from (score_one(source, job, out) for source in sources)
        return
    size = max(1, min(_FILES_PER_TASK, len(sources) // (8 * workers)))
    tasks = [sources[start : start + size] for start in range(0, len(sources), size)]
    out.flush()  # Or each forked worker would write what is buffered again.
    # Rows travel through files, because one task's rows can be far larger than memory should be.
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.Pool(workers, _leave_signals_to_parent) as pool,
    ):
        for spool, outcomes in pool.imap(partial(_score_task, job, folder), tasks):
            with spool.open(encoding="utf-8", newline="") as rows:
                shutil.copyfileobj(rows, out)
            spool.unlink()
            yield from outcomes


def score_one(source: Source, job: Job, out: TextIO) -> Outcome:
    try:
        settings = resolve(job.options, job.config)
        take = open_take(source, track=job.track, keep_drums=settings.keep_drums)
        if take.scoring:
            settings = resolve(job.options, job.config, take.scoring)
        predictor = predictor_for(settings.model)
        take.check_model(predictor.digest)
        as_text = tables.cell if job.csv else str
        name = as_text(source.name)
        model = {
            "model": as_text(Path(settings.model).name),
            "model_hash": predictor.digest[:_HASH_DIGITS],
        }
        rows = score_events(take.events(), Ensemble(settings, predictor))
        records = (tables.record(name, row, model, distribution=job.distribution) for row in rows)
        (tables.write_csv if job.csv else tables.write_jsonl)(records, out)
    except SurpriseError as error:
        return Outcome(source.name, error=str(error))
    return Outcome(source.name, sorted(take.warnings))


def _score_task(job: Job, folder: str, sources: Sequence[Source]) -> tuple[Path, list[Outcome]]:
    spool = Path(folder, uuid.uuid4().hex)
    with spool.open("w", encoding="utf-8", newline="") as out:
        return spool, [score_one(source, job, out) for source in sources]


def _leave_signals_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
