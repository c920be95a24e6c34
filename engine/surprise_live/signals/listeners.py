"""Starts listener plugins, and holds each to its promises."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surprise_live import plugins
from surprise_live.errors import SurpriseError, reason
from surprise_live.plugins import Heard, Listener, SignalSpec
from surprise_live.signals.clocks import CLOCKS, MOST_FRAME_RATE
from surprise_live.signals.tables import LARGEST, SIGNAL_NAME


class ListenerError(SurpriseError):
    def __init__(self, name: str, fault: str) -> None:
        self.fault = f"the {name} listener {fault}"
        super().__init__(f"{self.fault}; run again without it")


class CheckedListener(Listener):
    """Gives only declared, finite, plain floats, and once started raises only ListenerError."""

    def __init__(self, name: str, table: Mapping[str, Any]) -> None:
        self.name = name
        self._listener: Listener = plugins.start("listener", name, table)
        if not _is_well_declared(getattr(self._listener, "signals", None)):
            raise ListenerError(name, "does not map plain signal names to a SignalSpec each")
        self.signals = self._listener.signals
        for signal, spec in self.signals.items():
            if spec.clock not in CLOCKS:
                raise ListenerError(name, f"gives {signal} a clock other than {', '.join(CLOCKS)}")
            if not 0 < spec.frame_rate <= MOST_FRAME_RATE:
                raise ListenerError(
                    name, f"gives {signal} a frame rate outside 0 to {MOST_FRAME_RATE:,g}"
                )
        self._given = {
            signal
            for signal, spec in self.signals.items()
            if not spec.derived and spec.clock != "sound"
        }

    def hear(self, message: Heard) -> None:
        try:
            self._listener.hear(message)
        except Exception as error:
            raise self._failure(error) from error

    def read(self, time: float) -> Mapping[str, float]:
        try:
            return {
                name: float(value)
                for name, value in self._listener.read(time).items()
                if name in self._given and -LARGEST <= value <= LARGEST
            }
        except Exception as error:
            raise self._failure(error) from error

    def hear_sound(self, frames: NDArray[np.float32], names: Sequence[str]) -> NDArray[np.float64]:
        try:
            values = np.asarray(self._listener.hear_sound(frames, names), np.float64)
        except Exception as error:
            raise self._failure(error) from error
        if values.shape != (len(frames), len(names)):
            raise ListenerError(self.name, "does not give each frame of sound a row of values")
        return np.where(np.abs(values) <= LARGEST, values, np.nan)

    def close(self) -> None:
        try:
            if hasattr(self._listener, "close"):
                self._listener.close()
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> ListenerError:
        return ListenerError(self.name, f"failed: {reason(error)}")


def _is_well_declared(signals: object) -> bool:
    return isinstance(signals, Mapping) and all(
        re.fullmatch(SIGNAL_NAME, str(name)) and isinstance(spec, SignalSpec)
        for name, spec in signals.items()
    )
