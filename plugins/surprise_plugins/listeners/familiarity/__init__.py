"""How well the playing matches what has been heard before, by ARTIST."""

from surprise_plugins.listeners.familiarity.listener import Familiarity

__all__ = ["Familiarity"]
