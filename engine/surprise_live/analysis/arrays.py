"""`score`: music as arrays, for notebooks and scripts."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from surprise_live.analysis.kinds import Columns, Record
from surprise_live.analysis.notes import Notes, sheet_of
from surprise_live.analysis.study import Study
from surprise_live.analysis.tables import signal_column
from surprise_live.errors import SurpriseError
from surprise_live.live.settings import Layers
from surprise_live.plugins import Predictor
from surprise_live.sources.library import MusicFile, describe_passed_over, find_files
from surprise_live.take import Tracks, take_of

Scores = dict[str, Any]
"""An array for each column. `next` and `pitches` are lists, which pandas takes as one column."""

_Name = str | os.PathLike[str]
_Model = _Name | Predictor


def score(
    music: _Name | Sequence[_Name] | MusicFile | Notes,
    *,
    rows: str = "notes",
    rate: float | None = None,
    model: _Model | Sequence[_Model] | None = None,
    harmony: _Name | None = None,
    all_notes: bool | None = None,
    silence: float | None = None,
    track: Tracks = None,
    listen: str | Sequence[str] | None = None,
    distribution: bool = False,
    memories: bool = False,
    summary: bool = False,
    config: _Name | None = None,
    **settings: Any,
) -> Scores:
    """Score files, folders and zips, a DataFrame or a list of notes, as `analyze` would.

    A note is a pitch, or `(pitch, time[, duration[, velocity]])` in seconds. The keywords are
    `analyze`'s options; None leaves one to `config`, the recording or its default. Any other is a
    key of a settings file, such as `keys="C4-C6"` or `instrument="voice"`.

    >>> score([60, 62, 64, 65])["time"]
    array([0. , 0.5, 1. , 1.5])
    >>> score([(48, 0), (55, 0), (64, 0)], rows="chords")["pitches"]
    [[48, 55, 64]]

    Raises SurpriseError for a path, model or setting that cannot be used, and ValueError for a bad
    note. Damage that was read past, and a bad file among good ones, go to `warnings.warn`.
    """
    settings |= {"harmony": harmony, "all_notes": all_notes, "silence": silence, "listen": listen}
    options = {name: _text(value) for name, value in settings.items() if value is not None}
    layers = Layers.read(options, None if config is None else Path(config))
    models = [] if model is None else model if isinstance(model, list | tuple) else [model]
    study = Study(layers, list(map(_text, models)), rows, summary, distribution, rate, memories)

    paths, problems = _paths(music), list[str]()
    if paths is None and not isinstance(music, MusicFile):
        notes: Any = music
        sheet = sheet_of(notes)
        if track is not None and not any(sheet.parts):
            raise ValueError("a list of notes has no tracks")
        take = take_of(sheet, track)
        records, columns = list(study.records(take)), study.columns
        problems += sorted(take.warnings) if sheet.notes else ()
    else:
        passed_over = Counter[str]()
        sources = find_files(paths or (), passed_over, sound=True)
        sources += [music] if isinstance(music, MusicFile) else ()
        problems += [describe_passed_over(passed_over)] if passed_over else ()
        study.places = any(source.notation for source in sources)
        is_list = isinstance(music, list | tuple)
        is_one_file = not paths or (not is_list and sources == [MusicFile(Path(paths[0]))])
        columns = study.columns if is_one_file else {"file": np.str_, **study.columns}
        records = list(_records(sources, study, track, problems))
    for problem in problems:
        warnings.warn(problem, stacklevel=2)
    return _arrays(records, columns, study.scorers[0].signal_names)


def _paths(music: Any) -> Sequence[_Name] | None:
    paths = music if isinstance(music, list | tuple) else [music]
    return paths if paths and all(isinstance(path, str | os.PathLike) for path in paths) else None


def _text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _records(
    sources: Sequence[MusicFile], study: Study, track: Tracks, problems: list[str]
) -> Iterator[Record]:
    failures = 0
    for source in sources:
        try:
            take = study.open(source, track)
            records = list(study.records(take, is_chosen=track is not None))
        except SurpriseError as error:
            failures += 1
            if failures == len(sources) or not (source.path.exists() or source.tune):
                raise SurpriseError(f"{source.name}: {error}") from error
            problems.append(f"{source.name}: left out: {error}")
        else:
            problems += (f"{source.name}: {warning}" for warning in sorted(take.warnings))
            yield from (record | {"file": source.name} for record in records)


def _arrays(records: Sequence[Record], columns: Columns, signals: Sequence[str]) -> Scores:
    scores: Scores = {}
    for name, kind in columns.items():
        values: list[Any] = [record.get(name) for record in records]
        if kind is dict:
            for signal in signals:
                scores[signal_column(signal)] = np.array([x.get(signal) for x in values], float)
        else:
            scores[name] = values if kind is list else np.array(values, kind)
    return scores
