"""What `analyze` does with each file."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TextIO

from surprise_live.analysis.roll import Roll
from surprise_live.analysis.rows import Row
from surprise_live.analysis.scorer import Scorer
from surprise_live.analysis.tables import Table
from surprise_live.errors import SurpriseError
from surprise_live.live.settings import Layers
from surprise_live.scoring import Scoring
from surprise_live.sources.library import MusicFile
from surprise_live.take import open_take


@dataclass(frozen=True)
class Outcome:
    name: str
    warnings: Sequence[str] = ()
    error: str | None = None
    roll: Roll | None = None


@dataclass
class Job:
    layers: Layers
    models: Sequence[str]  # Empty to take the one in the settings.
    track: str | None
    csv: bool
    summary: bool
    distribution: bool
    drawn: Collection[MusicFile] = ()

    @cached_property
    def scorers(self) -> list[Scorer]:
        layers = self.layers
        each = [replace(layers, options={**layers.options, "model": m}) for m in self.models]
        if len(each) > 1 and any("save" in table for table in layers.resolve().plugin.values()):
            raise SurpriseError(
                "a listener that saves would hear each file once for each model; "
                "give one --model, or take `save` out of the settings"
            )
        return list(map(Scorer, each or [layers]))

    @cached_property
    def table(self) -> Table:
        return Table(self.csv, self.summary, self.distribution, self.scorers[0].signal_names)

    def run(self, source: MusicFile, out: TextIO) -> Outcome:
        """Write one file's rows to `out`, and say how it went."""
        try:
            take = open_take(source, track=self.track, keep_drums=True)
            scorers = [scorer.for_take(take) for scorer in self.scorers]
            scored: list[tuple[Scorer, Iterator[Row]]] = []
            roll = None
            if source in self.drawn:
                roll = Roll(source.name, take.events(), scorers[0].settings[Scoring].keep_drums)
            for scorer in scorers:
                rows = _warn_if_none(scorer.rows(take.events()), take.warnings)
                scored.append((scorer, roll.follow(scorer, rows) if roll else rows))
            self.table.write(source.name, scored, out)
        except SurpriseError as error:
            return Outcome(source.name, error=str(error))
        return Outcome(source.name, sorted(take.warnings), roll=roll)

    def __getstate__(self) -> dict[str, Any]:
        """Compiled kernels cannot be sent to another process, so it makes its own scorers."""
        return {name: value for name, value in vars(self).items() if name != "scorers"}


def _warn_if_none(rows: Iterator[Row], warnings: set[str]) -> Iterator[Row]:
    first = next(rows, None)
    if first is None:
        warnings.add("no notes to score; check --track and the filters, or pass --keep-drums")
    else:
        yield first
        yield from rows
