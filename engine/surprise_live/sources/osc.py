"""Notes, resets, presets and parameters over OSC."""

import logging
import math
import select
import socket
import struct
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pythonosc.osc_message import OscMessage, ParseError

from surprise_live.access import Network, is_loopback, may_play
from surprise_live.addresses import NOTE_IN, PARAMETERS_IN, PRESET_IN, RESET_IN
from surprise_live.errors import SurpriseError, reason
from surprise_live.events import Forget, NoteOff, NoteOn, Unplug
from surprise_live.plugins import Health, Host, Source
from surprise_live.sources.settings import OscInputSettings

PORT_NAME = "osc"
_LARGEST_DATAGRAM = 65_535
_RECEIVE_BUFFER = 1 << 20
# Nearly every datagram starts like this, and python-osc takes longer over it than the model does.
_PLAIN_NOTE = b"/note\0\0\0,ii\0"
_TWO_INTEGERS = struct.Struct(f">{len(_PLAIN_NOTE)}xii")
_BUNDLE, _BUNDLE_HEAD = b"#bundle\0", 16
_PARAMETERS = {address.path: address.arguments[0].name for address in PARAMETERS_IN}
# Linux counts the datagrams that it drops, as the last of a socket's nine memory figures.
_SO_MEMINFO, _MEMINFO = 55, struct.Struct("9I")

# python-osc logs each unknown argument type through the root logger; we count them instead.
logging.getLogger().addHandler(logging.NullHandler())


class OscInput(Source):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._closed = False
        self._lost, self._refusal = 0, ""
        address, port = host.settings[Network].host, host.settings[OscInputSettings].osc_in
        self._is_local = is_loopback(address)
        self._socket = socket.socket(
            socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM
        )
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER)
        try:
            self._socket.bind((address, port))
        except (OSError, TypeError) as error:
            self._socket.close()
            raise SurpriseError(
                f"cannot listen for OSC on {address}:{port}: {reason(error)}; "
                "choose another port with --osc-in"
            ) from error
        self._thread = threading.Thread(target=self._run, name="osc-in", daemon=True)
        host.announce(f"listening for OSC on {address}:{port}")

    def open(self) -> None:
        self._thread.start()

    def health(self) -> Health:
        if sys.platform == "linux":
            with suppress(OSError, struct.error):
                figures = self._socket.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, _MEMINFO.size)
                self._count_lost(_MEMINFO.unpack(figures)[-1])
        return Health([PORT_NAME])

    def close(self) -> None:
        self._closed = True
        with suppress(OSError):  # Wakes the thread, though an unconnected socket complains.
            self._socket.shutdown(socket.SHUT_RD)
        self._socket.close()
        self._host.submit(Unplug(self._host.now(), PORT_NAME))

    def _count_lost(self, total: int) -> None:
        if total > self._lost:
            self._host.dropped["incoming OSC"] += total - self._lost
            self._host.report("OSC is arriving too fast, and some was lost; slow its sender down")
            self._lost = total

    def _run(self) -> None:
        host = self._host
        while not self._closed:
            try:
                if not select.select([self._socket], [], [], 0)[0]:
                    host.catch_up()
                datagram, sender = self._socket.recvfrom(_LARGEST_DATAGRAM)
            except (OSError, ValueError):  # The socket may have just been closed.
                continue
            time = host.now()
            try:
                messages = list(read_packet(datagram)) if sender else []
            except ValueError:
                host.ignored["malformed OSC"] += 1
                continue
            for address, arguments in messages:
                offered = arguments.pop() if host.token and arguments[-1:] == [host.token] else None
                if self._is_local or may_play(sender[0], offered, host.token):
                    self._obey(address, arguments, time)
                else:
                    host.ignored["OSC without the token"] += 1

    def _obey(self, address: str, arguments: list[Any], time: float) -> None:
        """Floats are welcome: Pure Data and TouchDesigner send nothing else."""
        host = self._host
        try:
            match address, arguments:
                case NOTE_IN.path, _ if key := _key(arguments, time):
                    host.answer(key)
                case RESET_IN.path, [str() as voice, *_]:
                    host.score(Forget(time, voice))
                case RESET_IN.path, _:
                    if arguments != [0]:  # A button sends 1, and then 0 as it comes up.
                        host.score(Forget(time))
                case PRESET_IN.path, [str() as name]:
                    host.choose_preset(name)
                case PRESET_IN.path, [int() | float() as number] if number in range(129):
                    host.choose_preset(int(number))
                case _, [int() | float() as x] if address in _PARAMETERS and math.isfinite(x):
                    host.turn(_PARAMETERS[address], x)
                case _:
                    host.ignored["OSC that is not a documented message"] += 1
        except SurpriseError as error:  # The sender's slip, and no lasting problem of the show's.
            host.ignored["refused OSC command"] += 1
            if str(error) != self._refusal:
                self._refusal = str(error)
                host.announce(self._refusal)


def read_packet(packet: bytes) -> Iterator[tuple[str, list[Any]]]:
    """Each message's address and arguments, in order. Raises ValueError if it is malformed.

    Bundles are opened here, because python-osc never returns from one with a negative size.
    """
    if len(packet) == _TWO_INTEGERS.size and packet.startswith(_PLAIN_NOTE):
        yield NOTE_IN.path, list(_TWO_INTEGERS.unpack(packet))
        return
    spans = [(0, len(packet))]
    while spans:
        start, end = spans.pop()
        if packet.startswith(_BUNDLE, start, end):
            spans += reversed(list(_elements(packet, start + _BUNDLE_HEAD, end)))
            continue
        try:
            message = OscMessage(packet[start:end])
        except (ParseError, OverflowError) as error:
            raise ValueError("not an OSC message") from error
        yield message.address, message.params


def _elements(packet: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start != end:
        first = start + 4
        start = first + int.from_bytes(packet[start:first])
        if start > end:
            raise ValueError("a bundle's element overruns it")
        yield first, start


def _key(arguments: list[Any], time: float) -> NoteOn | NoteOff | None:
    match arguments:
        case [int() | float() as pitch, int() | float() as velocity, *rest]:
            channel = rest[0] if rest else 1
            if not (0 <= pitch <= 127 and 0 <= velocity <= 127 and channel in range(1, 17)):
                return None
            if velocity == 0:
                return NoteOff(time, round(pitch), int(channel), PORT_NAME)
            return NoteOn(time, round(pitch), round(velocity) or 1, int(channel), PORT_NAME)
    return None
