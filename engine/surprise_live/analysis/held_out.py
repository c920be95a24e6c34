"""The table of a cross-validation: each piece, under the models that never heard it."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import TextIO

import numpy as np

from surprise_live.analysis.comparison import Standing, compare
from surprise_live.analysis.kinds import Record
from surprise_live.analysis.study import Study
from surprise_live.analysis.tables import Csv
from surprise_live.live.settings import Layers
from surprise_live.sources.library import MusicFile
from surprise_live.take import Take, open_take


class HeldOut:
    """`rows` is "notes" for models of melody, and "keys" for models of harmony."""

    def __init__(self, rows: str, *, memories: bool = False) -> None:
        self.places = False  # See `Study`.
        self._rows, self._memories = rows, memories
        self._fold, self._studies = 0, list[Study]()
        self._names: list[str] = []
        self._bits: list[list[float]] = []  # By file and model.
        self._families: list[int] = []

    def check(self, models: Sequence[str]) -> None:
        """Refuse a model that would not load, before the hours of training."""
        for model in models:
            assert Study(self._layers(model), rows=self._rows).scorers

    def start_fold(self, fold: int, models: Sequence[str], out: TextIO) -> None:
        """The first call writes the header."""
        if self._rows == "notes":
            layers = Layers(options={"silence": 0})
            self._studies = [Study(layers, models, memories=self._memories, places=self.places)]
        else:
            self._studies = [
                Study(self._layers(model), rows="keys", memories=self._memories, places=self.places)
                for model in models
            ]
        self._table = Csv(self._studies[0])
        self._table.columns |= {"fold": np.int64}
        if not self._fold:
            self._table.write_header(out)
        self._fold = fold

    def score(self, source: MusicFile, family: int, out: TextIO) -> list[str]:
        """Write one file's rows, and return its warnings."""
        opened = open_take(source, keep_drums=True)
        # As in training, a recording is only its events, whatever its show made of them.
        take = Take(opened.events, opened.warnings, placed=opened.placed)
        bits: dict[tuple[str, str], list[float]] = {}
        for study in self._studies:
            records = study.records(take, is_chosen=bool(source.tracks))
            self._table.write(source.name, self._noted(records, bits), out)
        if bits:
            self._names = [name for name, _ in bits]
            self._bits.append(list(map(fmean, bits.values())))
            self._families.append(family)
        return sorted(take.warnings)

    def standings(self) -> list[Standing]:
        return compare(self._names, np.array(self._bits), np.array(self._families))

    def _layers(self, model: str) -> Layers:
        return Layers(
            options={"model" if self._rows == "notes" else "harmony": model, "silence": 0}
        )

    def _noted(
        self, records: Iterable[Record], bits: dict[tuple[str, str], list[float]]
    ) -> Iterator[Record]:
        column = "model" if self._rows == "notes" else "harmony"
        for record in records:
            bits.setdefault((record[column], record[f"{column}_hash"]), []).append(
                record["surprisal"]
            )
            yield record | {"fold": self._fold}
