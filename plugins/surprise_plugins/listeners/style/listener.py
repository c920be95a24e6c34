"""The `style` listener: the style finder's answer, as signals."""

from collections.abc import Mapping
from typing import Any

from surprise_live.live.settings import convert
from surprise_live.messages import Note, Reset
from surprise_live.plugins import Heard, Listener, SignalSpec
from surprise_live.scoring import Table
from surprise_plugins.listeners.style.finder import STYLES, StyleFinder


class Style(Listener):
    signals = {
        f"style_{style}": SignalSpec(f"probability that the recent melody is {style}, of 5 styles")
        for style in STYLES
    }

    def __init__(self, table: Mapping[str, Any] | None = None) -> None:
        convert(table or {}, Table, "[plugin.style]")  # It has no settings.
        self._opening = self._finder = StyleFinder()
        self._rewound = self._opening  # As it was before the last melody note.

    def hear(self, message: Heard) -> None:
        if isinstance(message, Note):
            if not message.replaces:
                self._rewound = self._finder
            self._finder = self._rewound.after(message.pitch, message.time)
        elif isinstance(message, Reset):
            self._finder = self._rewound = self._opening

    def read(self, time: float) -> Mapping[str, float]:
        if self._finder is self._opening:
            return {}
        return dict(zip(self.signals, self._finder.probabilities.tolist(), strict=True))
