"""Notes from sound: spectra, a small causal network, and the rule for when to call a note."""

from surprise_live.sound.notes.finder import NoteFinder
from surprise_live.sound.notes.spectrum import RATE

__all__ = ["RATE", "NoteFinder"]
