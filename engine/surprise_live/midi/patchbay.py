"""What the drivers cannot tell us on Linux: what is connected, and whether JACK still runs."""

import ctypes
import re
from contextlib import suppress
from ctypes import POINTER, c_char_p, c_int, c_ulong, c_void_p
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from surprise_live.midi.names import CLIENT

_NO_START_SERVER = 1
_IS_INPUT, _IS_OUTPUT = 1, 2
_MIDI_TYPE = b"8 bit raw midi"
_ShutdownCallback = ctypes.CFUNCTYPE(None, c_void_p)
_JACK_FUNCTIONS = {  # The result's type, then the arguments'.
    "jack_client_open": (c_void_p, c_char_p, c_int, c_void_p),
    "jack_client_close": (c_int, c_void_p),
    "jack_is_realtime": (c_int, c_void_p),
    "jack_on_shutdown": (None, c_void_p, _ShutdownCallback, c_void_p),
    "jack_get_ports": (POINTER(c_char_p), c_void_p, c_char_p, c_char_p, c_ulong),
    "jack_port_by_name": (c_void_p, c_void_p, c_char_p),
    "jack_port_get_all_connections": (POINTER(c_char_p), c_void_p, c_void_p),
    "jack_free": (None, c_void_p),
}
_ALSA_CLIENTS = Path("/proc/asound/seq/clients")
_ALSA_OFFER = re.compile(
    rf'^Client +(\d+) : "{CLIENT}".*\n  Port +\d+ : "{CLIENT}".*\n((?:    .*\n)*)', re.MULTILINE
)


@cache
def load_libjack() -> ctypes.CDLL | None:
    """The system's own, if it has one. Call this before importing supriya-midi.

    Its wheel brings a libjack too, which a server of any other version refuses. Loaded first and
    globally, the system's takes that one's place.
    """
    try:
        library = ctypes.CDLL("libjack.so.0", ctypes.RTLD_GLOBAL)
    except OSError:
        return None
    for name, (result, *arguments) in _JACK_FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


class Jack:
    """A client with no ports, which only looks. Unlike RtMidi's, its calls release the GIL."""

    def __init__(self) -> None:
        library = load_libjack()
        self._client = library and library.jack_client_open(b"surprise", _NO_START_SERVER, None)
        if not library or not self._client:
            raise OSError("no JACK server")
        self._library = library
        self.has_stopped = False
        self._on_shutdown = _ShutdownCallback(lambda _: setattr(self, "has_stopped", True))
        library.jack_on_shutdown(self._client, self._on_shutdown, None)

    @property
    def is_real_time(self) -> bool:
        return bool(self._library.jack_is_realtime(self._client))

    def ports(self, *, sources: bool) -> list[str]:
        """In RtMidi's order."""
        flags = _IS_OUTPUT if sources else _IS_INPUT
        return self._names(self._library.jack_get_ports(self._client, None, _MIDI_TYPE, flags))

    def peers(self, name: str) -> set[str]:
        """The ports that this one is connected to."""
        library = self._library
        port = library.jack_port_by_name(self._client, name.encode(errors="surrogateescape"))
        return set(self._names(port and library.jack_port_get_all_connections(self._client, port)))

    def offers(self) -> dict[str, set[str]]:
        """By each show's virtual input, the ports that play into it."""
        ours = [name for name in self.ports(sources=False) if name.endswith(f":{CLIENT}")]
        return {name: self.peers(name) for name in ours}

    def has_audio_input(self, client: str) -> bool:
        """Whether anything plays into that client."""
        pattern = f"^{client}:".encode()
        ports = self._library.jack_get_ports(self._client, pattern, b"audio", _IS_INPUT)
        return any(map(self.peers, self._names(ports)))

    def close(self) -> None:
        self._library.jack_client_close(self._client)

    def _names(self, array: Any) -> list[str]:
        if not array:
            return []
        names = [name.decode(errors="surrogateescape") for name in takewhile(bool, array)]
        self._library.jack_free(array)
        return names


def alsa_offers() -> dict[str, set[str]]:
    """By each show's virtual input, the addresses that play into it, such as "24:0"."""
    with suppress(OSError):
        found = _ALSA_OFFER.findall(_ALSA_CLIENTS.read_text(errors="replace"))
        return {client: set(re.findall(r"\d+:\d+", links)) for client, links in found}
    return {}
