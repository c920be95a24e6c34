"""What the sounding notes would do to an ear, worked out from their partials."""

from surprise_plugins.listeners.consonance.listener import Consonance

__all__ = ["Consonance"]
