"""The key of what is being played, from a learned network."""

from surprise_plugins.listeners.key.finder import KeyFinder
from surprise_plugins.listeners.key.listener import KeyListener

__all__ = ["KeyFinder", "KeyListener"]
