"""Writes a take as it happens. `take.py` reads it."""

import os
import time
from datetime import datetime
from pathlib import Path

import msgspec

from surprise_live import take
from surprise_live.errors import SurpriseError, reason
from surprise_live.events import Event
from surprise_live.files import check_new
from surprise_live.live.settings import Settings
from surprise_live.scoring import Scoring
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
    if settings.jsonl and Path(settings.jsonl).resolve() == path.resolve():
        raise SurpriseError(f"--record and --jsonl both name {path}; give each its own file")
    check_new(path, overwrite=settings.overwrite or path.is_char_device() or path.is_fifo())
    return path


class Recorder:
    def __init__(self, path: Path, settings: Settings, model_hash: str) -> None:
        scoring = Scoring(**{name: getattr(settings, name) for name in Scoring.__struct_fields__})
        if Path(scoring.model).is_file():
            scoring.model = str(Path(scoring.model).resolve())
        started = datetime.now().astimezone().isoformat(timespec="seconds")
        raw = msgspec.Raw(msgspec.json.encode(scoring))
        try:
            self._file = path.open("wb")
        except OSError as error:
            raise SurpriseError(f"cannot write {path}: {reason(error)}; choose another") from error
        self._is_on_disk = path.is_file()
        self._synced = 0.0
        self._write(take.Header(take.FORMAT, take.FORMAT_VERSION, started, model_hash, raw))

    def send(self, event: Event) -> None:
        self._write(event)

    def flush(self) -> None:
        self._file.flush()  # Enough to survive kill -9; syncing is for a power cut.
        if self._is_on_disk and time.monotonic() - self._synced > _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()

    def close(self) -> None:
        self._file.close()

    def _write(self, item: Event | take.Header) -> None:
        self._file.write(msgspec.json.encode(item) + b"\n")
