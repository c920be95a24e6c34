"""What each model predicts for the material: ours through the Engine, the peers' as published."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.studies.thesis import material
from benchmarks.studies.thesis.material import Floats, read, stimulus
from surprise_live import Scores, score
from surprise_live.analysis.scorer import Scorer
from surprise_live.live.settings import Layers

_PEERS = {
    "temperley": "Temperley, published",
    "idyom": "IDyOM, published",
    "lstm": "SurpriseLSTM ensemble, published",
    "transformer": "Transformer ensemble, published",
}
_GOLD_PEERS = {"idyom_gold2019": _PEERS["idyom"], "idyompy_approx": "IDyOMpy, published"}
IDYOM = _PEERS["idyom"]


class Ours:
    """A model of surprise-live, by name or file. Each set is scored when it is first needed."""

    def __init__(self, model: str) -> None:
        scorer = Scorer(Layers(options={"model": model}))
        self.model, self.name, self.hash = model, scorer.name, scorer.hash

    def play(self, music: Any, **options: Any) -> Scores:
        """Every note of a single line, from a fresh state and with no reset on the way."""
        return score(music, model=self.model, all_notes=True, silence=0, **options)

    @cached_property
    def songs(self) -> list[Scores]:
        return [self.play(song, distribution=True) for song in material.folk_songs()]

    @cached_property
    def folk(self) -> Floats:
        return np.concatenate([song["surprisal"] for song in self.songs])

    @cached_property
    def manzara(self) -> Floats:
        names = read("human/manzara/ratings").stimulus.unique()
        return np.concatenate([self.play(stimulus("manzara", name))["surprisal"] for name in names])

    @cached_property
    def cuddy(self) -> Floats:
        rated = read("human/cuddy-lunney/ratings")
        after = {name: self._after("cuddy-lunney", name) for name in rated.stimulus.unique()}
        return np.array([after[row.stimulus][row.pitch] for row in rated.itertuples()])

    @cached_property
    def cloze(self) -> Floats:
        names = read("human/cloze/stimuli").stimulus
        return np.stack([self._after("cloze", name) for name in names])

    @cached_property
    def gold(self) -> pd.DataFrame:
        excerpts = {name: self.play(stimulus("gold", name)) for name in material.liking().index}
        return pd.DataFrame(
            {
                column: {
                    name: np.average(notes[column], weights=notes["duration"])
                    for name, notes in excerpts.items()
                }
                for column in ("surprisal", "entropy")
            }
        )

    def _after(self, study: str, name: str) -> Floats:
        return self.play(stimulus(study, name), distribution=True)["next"][-1]


@dataclass
class Published:
    """The same predictions as `Ours` makes, or None where none were published."""

    name: str
    folk: Floats | None = None  # Bits, by note.
    manzara: Floats | None = None  # Bits, by note.
    cuddy: Floats | None = None  # Probability, by rated continuation.
    cloze: Floats | None = None  # Probability, by opening and pitch.
    gold: pd.DataFrame | None = None  # Duration-weighted surprisal and entropy, by excerpt.


Model = Ours | Published


def published() -> list[Published]:
    openings = read("human/cloze/stimuli").stimulus
    cloze = read("human/cloze/peers").pivot(index="stimulus", columns="pitch")
    peers = {
        name: Published(
            name,
            folk=read("test/folk-peers")[column].to_numpy(),
            manzara=read("human/manzara/ratings")[column].to_numpy(),
            cuddy=read("human/cuddy-lunney/ratings")[column].to_numpy(),
            cloze=cloze[column].loc[openings].to_numpy(),
        )
        for column, name in _PEERS.items()
    }
    gold = read("human/gold/peers").set_index(["model", "stimulus"])
    gold = gold.rename(columns={"mdw_ic": "surprisal", "mdw_entropy": "entropy"})
    for column, name in _GOLD_PEERS.items():
        peers.setdefault(name, Published(name)).gold = gold.loc[column].loc[material.liking().index]
    return list(peers.values())


def note_rate() -> Floats:
    """Notes a second in each of Gold's excerpts, to its last release. It needs no model."""
    excerpts = (score(stimulus("gold", name), all_notes=True) for name in material.liking().index)
    return np.array([len(e["time"]) / (e["time"] + e["duration"]).max() for e in excerpts])


def having(prediction: str, models: list[Model]) -> list[Model]:
    return [model for model in models if getattr(model, prediction) is not None]
