"""For generators: scales, the scale that a chord implies, and telling one hand from the other."""

from surprise_live.generation.chord_scale import ChordScale
from surprise_live.generation.hands import Hands, Stroke
from surprise_live.generation.scales import MODES, pitch_classes

__all__ = ["MODES", "ChordScale", "Hands", "Stroke", "pitch_classes"]
