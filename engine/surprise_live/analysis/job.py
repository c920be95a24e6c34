"""What `analyze` does with each file."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TextIO

from surprise_live.analysis.roll import Roll, gather
from surprise_live.analysis.study import Study
from surprise_live.analysis.tables import FORMATS, Csv, JsonLines
from surprise_live.errors import SurpriseError
from surprise_live.sources.library import MusicFile


@dataclass(frozen=True)
class Outcome:
    name: str
    warnings: Sequence[str] = ()
    error: str | None = None
    roll: Roll | None = None
    tally: Counter[str] = field(default_factory=Counter)  # See `Study.records`.


@dataclass
class Job:
    study: Study
    format: str = "csv"
    track: Sequence[str] = ()
    drawn: Collection[MusicFile] = ()

    @cached_property
    def table(self) -> Csv | JsonLines:
        return FORMATS[self.format](self.study)

    def run(self, source: MusicFile, out: TextIO) -> Outcome:
        """Write one file's rows to `out`, and say how it went."""
        tally = Counter[str]()
        try:
            take = self.study.open(source, self.track)
            records = self.study.records(take, tally, is_chosen=bool(self.track))
            self.table.write(source.name, records, out)
            roll = gather(source.name, take, self.study) if source in self.drawn else None
        except SurpriseError as error:
            return Outcome(source.name, error=str(error))
        return Outcome(source.name, sorted(take.warnings), roll=roll, tally=tally)
