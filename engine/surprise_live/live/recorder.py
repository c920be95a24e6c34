"""Writes a take as it happens. `take.py` reads it."""

import math
import os
import time
from datetime import datetime
from pathlib import Path

import msgspec

from surprise_live import take
from surprise_live.errors import SurpriseError, reason
from surprise_live.events import Event
from surprise_live.files import check_new
from surprise_live.live.session import Session
from surprise_live.mailbox import Worker
from surprise_live.scoring import Scoring
from surprise_live.settings import Settings
from surprise_live.sources.library import SUFFIXES

_SYNC_SECONDS = 0.5


def recording_path(settings: Settings) -> Path:
    """Where the take will go. In a folder it gets a new name, so a restart is never refused."""
    path = Path(settings.record or "")
    if (settings.record or "").endswith(("/", os.sep)):
        path.mkdir(exist_ok=True)
    if path.is_dir():
        stamp = f"{datetime.now():%Y-%m-%d-%H%M%S.%f}"[:-3]
        return path / f"take-{stamp}.jsonl"
    if path.suffix.lower() in SUFFIXES:
        raise SurpriseError(
            f"a recording is not a MIDI file; record to {path.with_suffix('.jsonl')} "
            "and convert it with surprise-live export"
        )
    check_new(path, overwrite=settings.overwrite or path.is_char_device() or path.is_fifo())
    return path


class Recorder(Worker[Event]):
    """It is never started again after a failure, since a take with a gap would replay wrongly."""

    def __init__(self, path: Path, session: Session) -> None:
        started = datetime.now().astimezone().isoformat(timespec="seconds")
        scoring = msgspec.Raw(msgspec.json.encode(session.settings[Scoring].portable()))
        melody, harmony = session.models.digests
        try:
            self._file = path.open("wb")
        except OSError as error:
            raise SurpriseError(f"cannot write {path}: {reason(error)}; choose another") from error
        self._is_on_disk = path.is_file()
        self._synced = 0.0
        self._write(
            take.Header(take.FORMAT, take.FORMAT_VERSION, started, melody, scoring, harmony)
        )
        super().__init__(
            "the recording", session.report, self._write, self._flush, self._file.close
        )
        self.wake()  # To flush the header.
        session.announce(f"recording to {path}")

    def _write(self, item: Event | take.Header) -> None:
        self._file.write(msgspec.json.encode(item) + b"\n")

    def _flush(self) -> float:
        self._file.flush()  # Enough to survive kill -9; syncing is for a power cut.
        wait = self._synced + _SYNC_SECONDS - time.perf_counter()
        if self._is_on_disk and wait > 0:
            return wait
        if self._is_on_disk:
            os.fsync(self._file.fileno())
            self._synced = time.perf_counter()
        return math.inf
