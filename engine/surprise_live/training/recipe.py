"""What a training run is asked to do. Kept apart from torch so that `--help` is quick."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Recipe:
    kind: str = "lstm"
    width: int = 320
    layers: int = 2
    epochs: float = 20  # Notes practised, as a multiple of the notes in the corpus.
    minutes: float | None = None  # Ends the run sooner; the learning rate still winds down.
    learning_rate: float = 0.004
    weight_decay: float = 0.1
    dropout: float = 0.2
    lanes: int = 48
    gradient_limit: float = 1
    beta2: float = 0.98  # Adam's memory of squared gradients.
    anneal: bool = True  # Warm the learning rate up, then wind it down to nothing.
    features: tuple[str, ...] = ()  # Only the thesis's network has a choice.
    seed: int = 0
    bfloat16: bool = False


PRESETS = {
    "lstm": Recipe(),
    # As many weights as the LSTM.
    "transformer": Recipe("transformer", width=192, layers=3, learning_rate=0.003, dropout=0.1),
    "thesis": Recipe(
        "thesis",
        width=1024,
        epochs=8,
        learning_rate=0.001,
        weight_decay=0,
        dropout=0.5,
        lanes=128,
        gradient_limit=5,
        beta2=0.999,
        anneal=False,
        features=("pitch", "duration", "symbolic_duration", "onset", "interval", "contour", "ioi"),
    ),
}

# A trained model needs only a nudge, and more would make it forget.
ADAPTING: dict[str, Any] = {"learning_rate": 0.0005, "epochs": 10}
