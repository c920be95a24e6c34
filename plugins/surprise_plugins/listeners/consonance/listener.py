"""The `consonance` listener."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from surprise_live.events import PITCH_CLASS_NAMES, PITCHES
from surprise_live.live.settings import convert
from surprise_live.messages import Key, Pedal, Reset
from surprise_live.plugins import Heard, Listener, SignalSpec
from surprise_live.scoring import Table
from surprise_plugins.listeners.consonance.harmony import Harmony
from surprise_plugins.listeners.consonance.pulse import Pulse
from surprise_plugins.listeners.consonance.spectrum import measure, pleasantness
from surprise_plugins.listeners.consonance.strings import Strings

_CHROMA = [f"chroma_{pitch_class}" for pitch_class in range(12)]
_FULL_POWER = 10  # Ten fingers, as hard as they can.
_SPECTRAL_ROUTE = "after the spectral route of Musical Intelligence"

_on_keys = partial(SignalSpec, clock="keys")


class Options(Table):
    half_life: Annotated[float, Meta(ge=0, le=600)] = 1.0


class Consonance(Listener):
    signals = {
        "roughness": _on_keys(
            "beating between pairs of partials, over their power",
            source="Hutchinson & Knopoff 1978",
        ),
        "fusion": _on_keys(
            "mean, over pairs of partials, of ratio quality * (1 - beating)", source=_SPECTRAL_ROUTE
        ),
        "pleasantness": _on_keys(
            "logistic of sqrt(roughness) and fusion, fitted to ratings", source=_SPECTRAL_ROUTE
        ),
        "loudness": _on_keys("(power of the sounding notes / 10) ^ 0.3"),
        "harmonic_change": _on_keys("how far the chroma has turned from its recent mean"),
        "pulse": _on_keys("agreement in phase of recent onsets, at the best rate"),
        **{
            signal: _on_keys(f"amplitude of every {name}, over that of the strongest pitch class")
            for signal, name in zip(_CHROMA, PITCH_CLASS_NAMES, strict=True)
        },
        "_clash": SignalSpec(
            "of the sounding notes: near 0 for a triad, and 1 for a cluster",
            derived="known(scale(roughness + 1 - pleasantness, 0.2, 1.6), 0)",
        ),
        "_harshness": SignalSpec(
            "the clash, lingering a little; it raises tension",
            derived="max(_clash, decayed_peak(_clash, 0.35))",
        ),
    }

    def __init__(self, table: Mapping[str, Any] | None = None) -> None:
        self._strings = Strings(convert(table or {}, Options, "[plugin.consonance]").half_life)
        self._pulse, self._harmony = Pulse(), Harmony(0.0)
        # Run every kernel once, so that the first real note compiles nothing.
        measure(np.ones(PITCHES))
        Pulse().strike(0.0)
        self.read(0.0)

    def hear(self, message: Heard) -> None:
        if isinstance(message, Key | Pedal):
            self._harmony.settle(self._strings.ring(message.time)[0], message.time)
        match message:
            case Key(velocity=0):
                self._strings.release(message.pitch)
            case Key():
                self._strings.press(message.pitch, message.time, message.velocity)
                if not message.joins:
                    self._pulse.strike(message.time)
            case Pedal():
                self._strings.pedal(message.down)
            case Reset():
                self._pulse, self._harmony = Pulse(), Harmony(message.time)
                if message.cause == "request":  # A held drone outlasts a "silence".
                    self._strings.damp()

    def read(self, time: float) -> Mapping[str, float]:
        amplitudes, power = self._strings.ring(time)
        chroma, change = self._harmony.read(amplitudes, time)
        values = dict(zip(_CHROMA, chroma, strict=True))
        values["loudness"] = min(math.pow(power / _FULL_POWER, 0.3), 1.0)
        values["harmonic_change"] = change
        values["pulse"] = self._pulse.read(time)
        values["roughness"] = 0.0
        if power:  # Silence is not rough, but it has no fusion or pleasantness to speak of.
            roughness, fusion = measure(amplitudes)
            values["roughness"] = min(roughness, 1.0)
            values["fusion"] = fusion
            values["pleasantness"] = pleasantness(roughness, fusion)
        return values
