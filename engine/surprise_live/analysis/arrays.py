"""`score`: one piece as arrays, for notebooks and scripts."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

import numpy as np
from numpy.typing import NDArray

from surprise_live.analysis.notes import Notes, note_events
from surprise_live.analysis.rows import Row
from surprise_live.analysis.scorer import Scorer
from surprise_live.analysis.tables import signal_column
from surprise_live.errors import SurpriseError
from surprise_live.live.settings import Layers
from surprise_live.plugins import Predictor
from surprise_live.sources.library import MusicFile
from surprise_live.take import open_take


class Scores(TypedDict):
    """One value for each melody note. Listeners add a `signal_NAME` array for each signal."""

    index: NDArray[np.int64]
    time: NDArray[np.float64]
    duration: NDArray[np.float64]
    pitch: NDArray[np.int64]
    velocity: NDArray[np.int64]
    surprisal: NDArray[np.float64]
    probability: NDArray[np.float64]
    entropy: NDArray[np.float64]
    timing_surprisal: NDArray[np.float64]  # NaN where unknown.
    position: NDArray[np.int64]
    voice: NDArray[np.object_]
    model: NDArray[np.str_]
    model_hash: NDArray[np.str_]
    next: NotRequired[list[NDArray[np.float64]]]  # A list, which pandas takes as one column.


def score(
    music: str | os.PathLike[str] | MusicFile | Notes,
    *,
    model: str | os.PathLike[str] | Predictor | None = None,
    all_notes: bool | None = None,
    silence: float | None = None,
    track: str | int | None = None,
    listen: str | Sequence[str] | None = None,
    distribution: bool = False,
    config: str | os.PathLike[str] | None = None,
) -> Scores:
    """Score a MIDI file, a recording or a list of notes, as `analyze` would.

    A note is a pitch, or `(pitch, time[, duration[, velocity]])` in seconds. The keywords are
    `analyze`'s options; None leaves one to `config`, the recording or its default.

    >>> score([60, 62, 64, 65])["time"]
    array([0. , 0.5, 1. , 1.5])

    Raises SurpriseError for a file, model or setting that cannot be used, and ValueError for a
    bad note. Damage that was read past is reported with `warnings.warn`.
    """
    predictor = None
    if isinstance(model, os.PathLike):
        model = os.fspath(model)
    elif not isinstance(model, str | None):
        predictor, model = model, None
    typed = {"model": model, "all_notes": all_notes, "silence": silence, "listen": listen}
    options = {name: value for name, value in typed.items() if value is not None}
    scorer = Scorer(Layers.read(options, None if config is None else Path(config)), predictor)

    if isinstance(music, str | os.PathLike):
        music = MusicFile(Path(music))
    if not isinstance(music, MusicFile):
        if track is not None:
            raise ValueError("a list of notes has no tracks")
        return _columns(list(scorer.rows(note_events(music))), scorer, distribution)

    try:
        part = None if track is None else str(track)
        take = open_take(music, track=part, keep_drums=True)
        scorer = scorer.for_take(take)
        rows = list(scorer.rows(take.events()))
    except SurpriseError as error:
        raise SurpriseError(f"{music.name}: {error}") from error
    for warning in sorted(take.warnings):
        warnings.warn(f"{music.name}: {warning}", stacklevel=2)
    return _columns(rows, scorer, distribution)


def _columns(rows: Sequence[Row], scorer: Scorer, distribution: bool) -> Scores:
    def column(name: str, kind: type) -> NDArray[Any]:
        return np.array([getattr(row.note, name) for row in rows], kind)

    scores = Scores(
        index=column("index", np.int64),
        time=column("time", np.float64),
        duration=np.array([row.duration for row in rows], np.float64),
        pitch=column("pitch", np.int64),
        velocity=column("velocity", np.int64),
        surprisal=column("surprisal", np.float64),
        probability=column("probability", np.float64),
        entropy=column("entropy", np.float64),
        timing_surprisal=column("timing_surprisal", np.float64),
        position=column("position", np.int64),
        voice=column("voice", np.object_),
        model=np.full(len(rows), scorer.name),
        model_hash=np.full(len(rows), scorer.hash),
    )
    if distribution:
        scores["next"] = [row.after.probabilities for row in rows if row.after]
    signals = {
        signal_column(name): np.array([(row.signals or {}).get(name) for row in rows], np.float64)
        for name in scorer.signal_names
    }
    return cast(Scores, {**scores, **signals})
