"""One model under one set of settings, made once and used for file after file."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import numpy as np
from msgspec.structs import replace

from surprise_live.analysis.hearing import Hearing
from surprise_live.analysis.kinds import NOTES, Needs
from surprise_live.analysis.outlook import Outlooks
from surprise_live.ensemble import Ensemble
from surprise_live.events import PITCHES, Change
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

    `predictor` stands in for the one that the settings name. Only what `needs` says is worked out,
    unless there are signals. There are some if `signals` says so or, left as None, if the settings
    ask for any; `every_signal` adds those that only feed others, to explain them.
    """

    def __init__(
        self,
        layers: Layers,
        predictor: Predictor | None = None,
        needs: Needs = NOTES.needs,
        *,
        signals: bool | None = None,
        every_signal: bool = False,
    ) -> None:
        self.layers, self.settings = layers, layers.resolve()
        layers.check_tables([*installed("output"), *installed("source")])
        wanted = self.settings[SignalSettings]
        if signals is None:
            signals = bool(every_signal or wanted.listen or wanted.signal)
        self._every_signal = every_signal
        # It hears nothing and is never closed, so a listener that saves has nothing to save.
        self.bank = self._widen(SignalBank(self.settings, sends_all=True)) if signals else None
        if signals:
            needs = dataclasses.replace(needs, melody=True, harmony=True, chords=True, tracker=True)
        self.needs = needs
        self._given = predictor if self.needs.melody else _NoMelody()
        scoring = self._needed(self.settings[Scoring])
        self.models = load_models(scoring, self._given)
        self.name, self.hash = self.models.name, self.models.predictor.digest[:_HASH_DIGITS]
        self._unplayed = Ensemble(scoring, self.models.predictor)
        for voice in self._unplayed.voices.values():
            # On the Engine alone: as a setting, it would also let doubled keys through.
            voice.engine.all_notes |= not self.needs.tracker
            voice.engine.scores_chords = self.needs.chords
        self.signal_names = list(self.bank.names) if self.bank else []
        self.labels = self.bank.plan.labels if self.bank else []

    @property
    def credits(self) -> dict[str, str]:
        """The name and hash of each model that bears on the values."""
        credits = {"model": self.name, "model_hash": self.hash} if self.needs.melody else {}
        if (harmony := self.models.harmony) and (name := self.models.harmony_name):
            credits |= {"harmony": name, "harmony_hash": harmony.digest[:_HASH_DIGITS]}
        return credits

    def for_take(self, take: Take) -> Self:
        """This Scorer or, for a recording, one that starts from the recorded settings."""
        scorer = self
        if take.scoring:
            scorer = type(self)(
                self.layers.replaying(take.scoring),
                self._given,
                self.needs,
                signals=bool(self.bank),
                every_signal=self._every_signal,
            )
        melody, harmony = scorer.models.digests
        take.check_models(melody if self.needs.melody else None, harmony)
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

        bank = self.bank and self.bank.fresh()
        if not self.needs.outlook:
            return Hearing(self._unplayed.afresh(), bank, change)
        outlooks = Outlooks(self._unplayed, memories=self.needs.memories)
        return Hearing(outlooks.ensemble, bank, change, outlooks)

    @contextmanager
    def hearing(self) -> Iterator[Hearing]:
        hearing = self.start()
        try:
            yield hearing
        finally:
            if hearing.bank:
                hearing.bank.close()

    def _needed(self, scoring: Scoring) -> Scoring:
        return scoring if self.needs.harmony else replace(scoring, harmony=NO_HARMONY)

    def _widen(self, bank: SignalBank) -> SignalBank:
        if self._every_signal:
            bank.follow(bank.plan.nodes)
        return bank


class _NoMelody(Predictor):
    """Stands in, at no cost, where no melody note's value is wanted."""

    probabilities = np.full(PITCHES, 1 / PITCHES)

    def observe(self, pitch: int, time: float, velocity: int) -> None:
        return

    def reset(self) -> None:
        return

    def set_beat(self, seconds: float) -> None:
        return

    def prepare(self) -> None:
        return

    def fork(self) -> Self:
        return self

    def entropy(self) -> float:
        return 7.0
