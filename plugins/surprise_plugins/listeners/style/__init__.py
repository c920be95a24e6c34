"""Whether a melody sounds like folk, classical, jazz, pop or a hymn."""

from surprise_plugins.listeners.style.finder import STYLES, StyleFinder
from surprise_plugins.listeners.style.listener import Style

__all__ = ["STYLES", "Style", "StyleFinder"]
