"""The `key` listener: the key finder's answer, as signals."""

from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta

from surprise_live.live.settings import convert
from surprise_live.messages import Key, Note, Reset
from surprise_live.plugins import Clock, Heard, Listener, SignalSpec
from surprise_live.scoring import Table
from surprise_plugins.listeners.key.finder import KeyFinder

_LENTS = "LeNTS, made recurrent"


def _declare(clock: Clock) -> dict[str, SignalSpec]:
    return {
        "tonic": SignalSpec(
            "pitch class of the likeliest key; C is 0", 0, 11, _LENTS, is_label=True, clock=clock
        ),
        "mode": SignalSpec("1 if that key is major, 0 if minor", source=_LENTS, clock=clock),
        "key_clarity": SignalSpec("probability of that key, among all 24", clock=clock),
        "scale_degree": SignalSpec(
            "semitones from the tonic up to the last melody note", 0, 11, is_label=True
        ),
    }


class Options(Table):
    melody_only: bool = False
    smoothing: Annotated[float, Meta(ge=0, le=600)] = 1.0


class KeyListener(Listener):
    signals = _declare("keys")

    def __init__(self, table: Mapping[str, Any] | None = None) -> None:
        options = convert(table or {}, Options, "[plugin.key]")
        self._melody_only = options.melody_only
        if options.melody_only:
            self.signals = _declare("notes")
        self._finder = KeyFinder(smoothing=options.smoothing)
        self._rewound = self._finder  # As it was before the last melody note.
        self._pitch: int | None = None
        self._has_heard = False

    def hear(self, message: Heard) -> None:
        match message:
            case Note():
                self._pitch, self._has_heard = message.pitch, True
                if self._melody_only:
                    if message.replaces:
                        self._finder = self._rewound
                    self._rewound = self._finder.fork()
                    self._finder.observe(message.pitch, message.time)
            case Key() if message.velocity and not self._melody_only:
                self._finder.observe(message.pitch, message.time)
                self._has_heard = True
            case Reset():
                self._finder.reset()
                self._pitch, self._has_heard = None, False

    def read(self, time: float) -> Mapping[str, float]:
        if not self._has_heard:
            return {}
        finder = self._finder
        values = {
            "tonic": float(finder.tonic),
            "mode": float(finder.is_major),
            "key_clarity": min(finder.probabilities.item(finder.key), 1.0),
        }
        if self._pitch is not None:
            values["scale_degree"] = float((self._pitch - finder.tonic) % 12)
        return values
