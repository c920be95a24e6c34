"""Starts listener plugins, and holds each to its promises."""

import re
from collections.abc import Mapping

from surprise_live import plugins
from surprise_live.errors import SurpriseError, reason
from surprise_live.live.settings import Settings
from surprise_live.plugins import Heard, Listener
from surprise_live.signals.tables import LARGEST, SIGNAL_NAME


class ListenerError(SurpriseError):
    def __init__(self, name: str, fault: str) -> None:
        self.fault = f"the {name} listener {fault}"
        super().__init__(f"{self.fault}; run again without it")


class CheckedListener(Listener):
    """Gives only declared, finite, plain floats, and once started raises only ListenerError."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        make = plugins.load("listener", name)
        try:
            self._listener: Listener = make(settings.plugin.get(name, {}))
            self.signals = dict(self._listener.signals)
            for signal in self.signals:
                if not re.fullmatch(SIGNAL_NAME, signal):
                    raise ValueError(f"{signal!r} cannot be a signal's name")
        except SurpriseError:
            raise
        except Exception as error:  # A plugin can raise anything.
            raise SurpriseError(
                f"the {name} listener failed to start: {reason(error)}; check its settings"
            ) from error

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
                if name in self.signals and -LARGEST <= value <= LARGEST
            }
        except Exception as error:
            raise self._failure(error) from error

    def close(self) -> None:
        try:
            if hasattr(self._listener, "close"):
                self._listener.close()
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> ListenerError:
        return ListenerError(self.name, f"failed: {reason(error)}")
