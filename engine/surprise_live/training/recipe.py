"""What a training run is asked to do. Kept apart from torch so that `--help` is quick."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Recipe:
    width: int = 320
    layers: int = 2
    epochs: float = 20  # Notes practised, as a multiple of the notes in the corpus.
    minutes: float | None = None  # Ends the run sooner; the learning rate still winds down.
    learning_rate: float = 0.004
    weight_decay: float = 0.1
    dropout: float = 0.2
    lanes: int = 48
    seed: int = 0
    bfloat16: bool = False


# A trained model needs only a nudge, and more would make it forget.
ADAPTING: dict[str, Any] = {"learning_rate": 0.0005, "epochs": 10}
