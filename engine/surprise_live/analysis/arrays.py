"""`score`: music as arrays, for notebooks and scripts."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from surprise_live.analysis.kinds import Record
from surprise_live.analysis.notes import Notes, note_events
from surprise_live.analysis.study import Study
from surprise_live.analysis.tables import signal_column
from surprise_live.errors import SurpriseError
from surprise_live.live.settings import Layers
from surprise_live.plugins import Predictor
from surprise_live.sources.library import MusicFile
from surprise_live.take import Take, open_take

Scores = dict[str, Any]
"""An array for each column. `next` and `pitches` are lists, which pandas takes as one column."""

_Name = str | os.PathLike[str]


def score(
    music: _Name | MusicFile | Notes,
    *,
    rows: str = "notes",
    model: _Name | Predictor | None = None,
    harmony: _Name | None = None,
    all_notes: bool | None = None,
    silence: float | None = None,
    track: str | int | None = None,
    listen: str | Sequence[str] | None = None,
    distribution: bool = False,
    summary: bool = False,
    config: _Name | None = None,
) -> Scores:
    """Score a MIDI file, a recording or a list of notes, as `analyze` would.

    A note is a pitch, or `(pitch, time[, duration[, velocity]])` in seconds. The keywords are
    `analyze`'s options; None leaves one to `config`, the recording or its default.

    >>> score([60, 62, 64, 65])["time"]
    array([0. , 0.5, 1. , 1.5])
    >>> score([(48, 0), (55, 0), (64, 0)], rows="chords")["pitches"]
    [[48, 55, 64]]

    Raises SurpriseError for a file, model or setting that cannot be used, and ValueError for a
    bad note. Damage that was read past is reported with `warnings.warn`.
    """
    typed = {
        "harmony": _text(harmony),
        "all_notes": all_notes,
        "silence": silence,
        "listen": listen,
    }
    options = {name: value for name, value in typed.items() if value is not None}
    layers = Layers.read(options, None if config is None else Path(config))
    study = Study(layers, [] if model is None else [_text(model)], rows, summary, distribution)
    study.columns  # noqa: B018  A bad model is not the file's fault.

    if isinstance(music, str | os.PathLike):
        music = MusicFile(Path(music))
    if not isinstance(music, MusicFile):
        if track is not None:
            raise ValueError("a list of notes has no tracks")
        events = note_events(music)
        return _arrays(list(study.records(Take(lambda: iter(events), set()))), study)

    try:
        take = open_take(music, track=None if track is None else str(track), keep_drums=True)
        records = list(study.records(take))
    except SurpriseError as error:
        raise SurpriseError(f"{music.name}: {error}") from error
    for warning in sorted(take.warnings):
        warnings.warn(f"{music.name}: {warning}", stacklevel=2)
    return _arrays(records, study)


def _text(name: Any) -> Any:
    return os.fspath(cast(_Name, name)) if isinstance(name, os.PathLike) else name


def _arrays(records: Sequence[Record], study: Study) -> Scores:
    scores: Scores = {}
    for name, kind in study.columns.items():
        values = [record[name] for record in records]
        if kind is dict:
            for signal in study.scorers[0].signal_names:
                scores[signal_column(signal)] = np.array([x.get(signal) for x in values], float)
        else:
            scores[name] = values if kind is list else np.array(values, kind)
    return scores
