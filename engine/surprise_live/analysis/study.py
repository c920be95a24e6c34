"""What `analyze` and `score` share: some models, a kind of row, and each piece's records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import merge
from itertools import chain
from typing import Any

import numpy as np

from surprise_live.analysis import summary
from surprise_live.analysis.kinds import KINDS, Columns, Kind, Record
from surprise_live.analysis.scorer import Scorer
from surprise_live.errors import SurpriseError, suggest
from surprise_live.live.settings import Layers
from surprise_live.plugins import Predictor
from surprise_live.take import Take


@dataclass
class Study:
    layers: Layers
    models: Sequence[str | Predictor] = ()  # Empty to take the one in the settings.
    rows: str = "notes"
    summary: bool = False
    distribution: bool = False

    @cached_property
    def kind(self) -> Kind:
        if self.rows not in KINDS:
            raise SurpriseError(f"there are no rows of {self.rows!r}; {suggest(self.rows, KINDS)}")
        kind = KINDS[self.rows]
        if self.distribution and self.summary:
            raise SurpriseError("a summary has no distribution; ask for one or the other")
        if self.distribution and not kind.distribution:
            raise SurpriseError(
                f"rows of {kind.name} have no distribution; take --rows notes for the next "
                "melody note's, or --rows chords for the next chord's"
            )
        return kind

    @cached_property
    def scorers(self) -> list[Scorer]:
        """One for each model. Whatever cannot work for any file is refused here."""
        tables = self.layers.resolve().plugin.values()
        if len(self.models) > 1 and any("save" in table for table in tables):
            raise SurpriseError(
                "a listener that saves would hear each file once for each model; "
                "give one --model, or take `save` out of the settings"
            )
        scorers = [Scorer(*choice, self.kind.needs) for choice in self.choices()]
        if len(scorers) > 1 and not scorers[0].needs.melody:
            raise SurpriseError(
                f"--model is the melody's, and does not change rows of {self.rows}; "
                "choose their model with --harmony"
            )
        self._check_harmony(scorers[0])
        return scorers

    @cached_property
    def columns(self) -> Columns:
        """Of every record. `signals` holds a dict, and `next` an array."""
        kind, scorer = self.kind, self.scorers[0]
        credits = [(name, np.str_) for name in scorer.credits]
        first = summary.columns(kind) if self.summary else kind.columns
        return {
            **first,
            **dict(credits[:2]),
            **({"signals": dict} if scorer.signal_names else {}),
            **({"next": list} if self.distribution else {}),
            **({} if self.summary else kind.last_columns),
            **dict(credits[2:]),
        }

    def choices(self) -> Iterator[tuple[Layers, Predictor | None]]:
        layers = self.layers
        for model in self.models:
            if isinstance(model, str):
                yield replace(layers, options={**layers.options, "model": model}), None
            else:
                yield layers, model
        if not self.models:
            yield layers, None

    def records(self, take: Take) -> Iterator[Record]:
        """One piece under each model, with the models' records for a row next to each other."""
        scorers = [scorer.for_take(take) for scorer in self.scorers]
        self._check_harmony(scorers[0])
        each = [self._records(scorer, take) for scorer in scorers]
        if self.summary or len(each) == 1:
            return chain(*each)
        return merge(*each, key=lambda record: (record["time"], record.get("index")))

    def _records(self, scorer: Scorer, take: Take) -> Iterator[Record]:
        credits, columns = scorer.credits, self.columns
        with scorer.hearing() as hearing:
            records = _warn_if_none(self.kind.records(hearing, take.events()), take.warnings)
            if self.summary:
                records = summary.summarise(self.kind, records, scorer.labels)
            for record in records:
                record |= credits
                yield {name: record.get(name) for name in columns}

    def _check_harmony(self, scorer: Scorer) -> None:
        if self.kind.needs.harmony and not scorer.models.harmony:
            raise SurpriseError(
                f"rows of {self.rows} come from the harmony model, which is off; "
                "pass --harmony harmony, or take --rows notes"
            )

    def __getstate__(self) -> dict[str, Any]:
        """Compiled kernels cannot be sent to another process, so it makes its own scorers."""
        return {name: value for name, value in vars(self).items() if name != "scorers"}


def _warn_if_none(records: Iterator[Record], warnings: set[str]) -> Iterator[Record]:
    first = next(records, None)
    if first is None:
        warnings.add("no notes to score; check --track and the filters, or pass --keep-drums")
    else:
        yield first
        yield from records
