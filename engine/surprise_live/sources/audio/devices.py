"""The sound inputs that PortAudio found when this process first asked."""

import ctypes
from ctypes.util import find_library
from typing import Any, NamedTuple

from surprise_live.errors import SurpriseError
from surprise_live.midi.names import Port, choose


class Device(NamedTuple):
    number: int
    name: str
    system: str
    channels: int
    rate: float
    latency: float  # Seconds.
    is_default: bool

    def describe(self) -> str:
        channels = f"{self.channels} channel{'s' * (self.channels > 1)}"
        facts = [channels, f"{self.rate:,.0f} Hz", self.system] + ["the default"] * self.is_default
        return f"{self.name}  ({', '.join(facts)})"


def portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise SurpriseError(
            "sound inputs need PortAudio; on Debian or Ubuntu, apt install libportaudio2"
        ) from error
    return sounddevice


def jack_client_name() -> str:
    """What JACK calls this process. sounddevice has no way to ask."""
    name = ctypes.c_char_p()
    ctypes.CDLL(find_library("portaudio")).PaJack_GetClientName(ctypes.byref(name))
    return (name.value or b"").decode()


def inputs() -> list[Device]:
    library = portaudio()
    return [
        Device(
            each["index"],
            each["name"],
            library.query_hostapis(each["hostapi"])["name"],
            each["max_input_channels"],
            each["default_samplerate"],
            each["default_low_input_latency"],
            each["index"] == library.default.device[0],
        )
        for each in library.query_devices()
        if each["max_input_channels"]
    ]


def find(wanted: str, devices: list[Device]) -> Device | None:
    """By any part of its name, or the default for "".

    Windows lists a device once for each of its sound systems, so the quickest match is taken.
    """
    if not wanted:
        return next((device for device in devices if device.is_default), None)
    names = {port.name for port in choose(wanted, [Port(device.name) for device in devices])}
    matches = [device for device in devices if device.name in names]
    return min(matches, key=lambda device: device.latency, default=None)
