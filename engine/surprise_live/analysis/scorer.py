"""One model under one set of settings, made once and used for file after file."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from surprise_live.analysis.rows import Row, score_events
from surprise_live.ensemble import Ensemble
from surprise_live.events import Event
from surprise_live.live.settings import Settings
from surprise_live.model.loading import load_predictor
from surprise_live.plugins import Predictor
from surprise_live.scoring.voice import Voice
from surprise_live.signals.bank import SignalBank

_HASH_DIGITS = 12


class Scorer:
    """A bad model, listener or signal is refused here, before any file is read."""

    def __init__(self, settings: Settings, predictor: Predictor | None = None) -> None:
        self.settings = settings
        self.predictor = predictor or _load(settings.model, _last_changed(settings.model))
        self.name = type(predictor).__name__ if predictor else Path(settings.model).name
        self.hash = self.predictor.digest[:_HASH_DIGITS]
        self._unplayed = Ensemble(settings, self.predictor)
        self.signal_names: list[str] = []
        self.labels: list[str] = []
        if settings.listen or settings.signal:
            with closing(SignalBank(settings)) as bank:
                self.signal_names = list(bank.names)
                self.labels = bank.plan.labels

    def rows(self, events: Iterable[Event]) -> Iterator[Row]:
        """Score one piece from a fresh state."""
        # Forked, because building an Engine costs as much as a short tune's first few notes.
        ensemble = copy.copy(self._unplayed)
        ensemble.voices = {name: Voice(v.engine.fork()) for name, v in ensemble.voices.items()}
        if not self.signal_names:
            yield from score_events(events, ensemble)
            return
        with closing(SignalBank(self.settings)) as bank:
            for voice in ensemble.voices.values():
                bank.hear(voice.expectation)  # As at the start of a show.
            yield from score_events(events, ensemble, bank)


@lru_cache(maxsize=8)
def _load(model: str, last_changed: int | None) -> Predictor:
    """A notebook outlives the model files that it trains, so their age is part of the key."""
    return load_predictor(model)


def _last_changed(model: str) -> int | None:
    return Path(model).stat().st_mtime_ns if Path(model).is_file() else None
