"""For presets of `train`: reading the pieces to learn from."""

from surprise_live.sources.library import MusicFile
from surprise_live.take import open_take
from surprise_live.training.corpus import Melody, opening_distribution, provenance

__all__ = ["Melody", "MusicFile", "open_take", "opening_distribution", "provenance"]
