"""Acoustic channels and surprisal, frame by frame, from any sound."""

from surprise_plugins.listeners.sound.listener import SoundListener

__all__ = ["SoundListener"]
