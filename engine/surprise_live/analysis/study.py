"""What `analyze` and `score` share: some models, a kind of row, and each piece's records."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import merge
from itertools import chain
from typing import Any

import numpy as np

from surprise_live.analysis import summary
from surprise_live.analysis.kinds import FRAMES, KINDS, NOTES, Columns, Kind, Record, frames
from surprise_live.analysis.outlook import MEMORY_COLUMNS
from surprise_live.analysis.scorer import Scorer
from surprise_live.errors import SurpriseError, suggest
from surprise_live.live.settings import Layers
from surprise_live.plugins import Predictor
from surprise_live.scoring import Scoring
from surprise_live.signals.clocks import MOST_FRAME_RATE
from surprise_live.sources.library import MusicFile
from surprise_live.sources.settings import SoundSettings
from surprise_live.take import Take, Tracks, open_take

DEFAULT_RATE = 10.0
UNASKED = "drums", "echo or doubled note"  # Why keys are ignored, besides a filter that was set.
_PARTS_NAMED = 4

_Parts = Counter[tuple[str | None, str | None]]  # Melody notes, by voice and part.


@dataclass
class Study:
    layers: Layers
    models: Sequence[str | Predictor] = ()  # Empty to take the one in the settings.
    rows: str = "notes"
    summary: bool = False
    distribution: bool = False
    rate: float | None = None  # Frames a second.
    memories: bool = False
    places: bool = False  # Whether any piece is a score, and so has bars and spellings.

    @cached_property
    def kind(self) -> Kind:
        rate = DEFAULT_RATE if self.rate is None else self.rate
        kinds = KINDS | {FRAMES: frames(rate)}
        if self.rows not in kinds:
            raise SurpriseError(f"there are no rows of {self.rows!r}; {suggest(self.rows, kinds)}")
        kind = kinds[self.rows]
        if self.rate is not None and kind.name != FRAMES:
            raise SurpriseError("only frames have a rate; add --rows frames")
        if not 0 < rate <= MOST_FRAME_RATE:
            raise SurpriseError(f"{rate} is no rate; give up to {MOST_FRAME_RATE:,.0f} a second")
        if self.memories and (self.summary or kind is not NOTES):
            raise SurpriseError("--memories adds columns to rows of notes; take those")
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
        needs = self.kind.needs
        needs = replace(needs, outlook=needs.outlook and not self.summary, memories=self.memories)
        signals = True if self.rows == FRAMES else None
        scorers = [Scorer(*choice, needs, signals=signals) for choice in self.choices()]
        if self.memories and not any(hasattr(s.models.predictor, "memories") for s in scorers):
            raise SurpriseError("no model here has two memories to tell apart; add --model idyom")
        if len(scorers) > 1 and not scorers[0].needs.melody:
            raise SurpriseError(
                f"--model is the melody's, and does not change rows of {self.rows}; "
                "choose their model with --harmony"
            )
        self._check_harmony(scorers[0])
        return scorers

    @cached_property
    def columns(self) -> Columns:
        """What is reported of a record. `signals` holds a dict, and `next` an array."""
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
            **dict.fromkeys(MEMORY_COLUMNS if self.memories else (), np.float64),
            **(kind.places if self.places and not self.summary else {}),
        }

    def open(self, source: MusicFile, track: Tracks) -> Take:
        sound = self.scorers[0].settings[SoundSettings]
        return open_take(source, track=track, keep_drums=True, sound=sound)

    def choices(self) -> Iterator[tuple[Layers, Predictor | None]]:
        layers = self.layers
        for model in self.models:
            if isinstance(model, str):
                yield replace(layers, options={**layers.options, "model": model}), None
            else:
                yield layers, model
        if not self.models:
            yield layers, None

    def records(
        self, take: Take, tally: Counter[str] | None = None, *, is_chosen: bool = False
    ) -> Iterator[Record]:
        """One piece under each model, with the models' records for a row next to each other.

        `tally` gains the keys that were ignored, by `UNASKED` cause, and for rows of notes the
        `keys` that were heard and the `notes` among them.
        `is_chosen` says that the user picked the parts, and needs no warning of a mixture.
        """
        scorers = [scorer.for_take(take) for scorer in self.scorers]
        self._check_harmony(scorers[0])
        first = self._records(scorers[0], take, tally, warns_of_parts=not is_chosen)
        each = [first, *(self._records(scorer, take) for scorer in scorers[1:])]
        if self.summary or len(each) == 1:
            return chain(*each)
        return merge(*each, key=lambda record: (record["time"], record.get("index")))

    def _records(
        self,
        scorer: Scorer,
        take: Take,
        tally: Counter[str] | None = None,
        *,
        warns_of_parts: bool = False,
    ) -> Iterator[Record]:
        credits = scorer.credits
        parts: _Parts = Counter()
        with scorer.hearing() as hearing:
            records = self.kind.records(hearing, hearing.following(take.placed_events()))
            if self.kind is NOTES:
                records = _counted(records, parts)
            if self.summary:
                records = summary.summarise(self.kind, records, scorer.labels)
            for record in records:
                record |= credits
                if self.places and record.get("place"):
                    record |= record["place"]._asdict()
                yield record

        if not (hearing.ensemble.keys or (hearing.has_sound and self.rows == FRAMES)):
            remedy = "check --track and the filters, or pass --keep-drums"
            if hearing.has_sound:
                remedy = "check --instrument, or take --rows frames --listen sound"
            take.warnings.add(f"no notes to score; {remedy}")
        if tally is not None:
            tally.update({cause: hearing.ensemble.ignored[cause] for cause in UNASKED})
        if tally is not None and self.kind is NOTES:
            tally.update(keys=hearing.ensemble.keys, notes=parts.total())
        if hearing.bank and hearing.bank.hears_sound and not hearing.has_sound:
            take.warnings.add("it holds no sound, so the signals of sound say nothing of it")
        if warns_of_parts and (self.places or not scorer.settings[Scoring].all_notes):
            take.warnings.update(_mixtures(parts))

    def _check_harmony(self, scorer: Scorer) -> None:
        if self.kind.needs.harmony and not scorer.models.harmony:
            raise SurpriseError(
                f"rows of {self.rows} come from the harmony model, which is off; "
                "pass --harmony harmony, or take --rows notes"
            )

    def __getstate__(self) -> dict[str, Any]:
        """Compiled kernels cannot be sent to another process, so it makes its own scorers."""
        return {name: value for name, value in vars(self).items() if name != "scorers"}


def _counted(records: Iterable[Record], parts: _Parts) -> Iterator[Record]:
    for record in records:
        parts[record["voice"], record["place"] and record["place"].part] += 1
        yield record


def _mixtures(parts: _Parts) -> Iterator[str]:
    for voice in {voice for voice, _ in parts}:
        shares = [
            f"{n:,} of part {part}" for (whose, part), n in parts.most_common() if whose == voice
        ]
        if len(shares) > 1:
            listing = ", ".join(shares[:_PARTS_NAMED]) + " and others" * (
                len(shares) > _PARTS_NAMED
            )
            yield f"the melody mixes parts (notes: {listing}); follow one with --track"
