"""One model under one set of settings, made once and used for file after file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from msgspec.structs import replace

from surprise_live.analysis.hearing import Hearing
from surprise_live.analysis.rows import Row, note_rows
from surprise_live.ensemble import Ensemble
from surprise_live.events import Change, Event
from surprise_live.live.settings import Layers
from surprise_live.messages import Message
from surprise_live.plugins import Predictor, installed
from surprise_live.scoring import NO_HARMONY, Scoring
from surprise_live.scoring.models import load_models
from surprise_live.signals.bank import SignalBank
from surprise_live.signals.tables import SignalSettings
from surprise_live.take import Take

_HASH_DIGITS = 12


class Scorer:
    """A bad model, listener or signal is refused here, before any file is read.

    `predictor` stands in for the one that the settings name. Signals are worked out only if the
    settings ask for some or, to explain them, with `every_signal`.
    """

    def __init__(
        self, layers: Layers, predictor: Predictor | None = None, *, every_signal: bool = False
    ) -> None:
        self.layers, self.settings = layers, layers.resolve()
        layers.check_tables([*installed("output"), *installed("source")])
        self._given, self._every_signal = predictor, every_signal
        wanted = self.settings[SignalSettings]
        # It hears nothing and is never closed, so a listener that saves has nothing to save.
        self.bank = None
        if every_signal or wanted.listen or wanted.signal:
            self.bank = self._widen(SignalBank(self.settings))
        scoring = self._needed(self.settings[Scoring])
        self.models = load_models(scoring, predictor)
        self.name, self.hash = self.models.name, self.models.predictor.digest[:_HASH_DIGITS]
        self._unplayed = Ensemble(scoring, self.models.predictor)
        self.signal_names = list(self.bank.names) if self.bank else []
        self.labels = self.bank.plan.labels if self.bank else []

    def for_take(self, take: Take) -> Self:
        """This Scorer or, for a recording, one that starts from the recorded settings."""
        scorer = self
        if take.scoring:
            layers = self.layers.replaying(take.scoring)
            scorer = type(self)(layers, self._given, every_signal=self._every_signal)
        take.check_models(*scorer.models.digests)
        return scorer

    def start(self) -> Hearing:
        """A fresh state. Its listeners save what they learn only if its bank is closed."""
        layers = self.layers

        def change(hearing: Hearing, event: Change) -> list[Message]:
            nonlocal layers
            layers = layers.following(event.settings)
            settings = layers.resolve()
            scoring, old = self._needed(settings[Scoring]), hearing.bank
            if old and (bank := old.successor(settings)) is not old:
                hearing.bank = self._widen(bank)
                bank.take_over(old)
            predictor = load_models(scoring, self._given).predictor
            return hearing.ensemble.change(event.time, scoring, predictor)

        return Hearing(self._unplayed.afresh(), self.bank and self.bank.fresh(), change)

    @contextmanager
    def hearing(self) -> Iterator[Hearing]:
        hearing = self.start()
        try:
            yield hearing
        finally:
            if hearing.bank:
                hearing.bank.close()

    def rows(self, events: Iterable[Event]) -> Iterator[Row]:
        """Score one piece from a fresh state."""
        with self.hearing() as hearing:
            yield from note_rows(hearing, events)

    def _needed(self, scoring: Scoring) -> Scoring:
        """Melody notes do not depend on the harmony, so it is heard only for the signals."""
        return scoring if self.bank else replace(scoring, harmony=NO_HARMONY)

    def _widen(self, bank: SignalBank) -> SignalBank:
        if self._every_signal:
            bank.follow(bank.plan.nodes)
        return bank
