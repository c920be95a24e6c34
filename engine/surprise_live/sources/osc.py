"""Notes, resets and the duet's target over OSC."""

import logging
import math
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pythonosc import osc_packet

from surprise_live.errors import SurpriseError, reason
from surprise_live.events import Event, Forget, NoteOff, NoteOn
from surprise_live.live.access import is_loopback, may_play
from surprise_live.plugins import Host

PORT_NAME = "osc"
_LARGEST_DATAGRAM = 65_535
_RECEIVE_BUFFER = 1 << 20
# Nearly every datagram starts like this, and python-osc takes longer over it than the model does.
_PLAIN_NOTE = b"/note\0\0\0,ii\0"
_TWO_INTEGERS = struct.Struct(f">{len(_PLAIN_NOTE)}xii")

# python-osc logs each unknown argument type through the root logger; we count them instead.
logging.getLogger().addHandler(logging.NullHandler())


class OscInput:
    def __init__(self, host: Host, port: int) -> None:
        self._host = host
        self._closed = False
        address = host.settings.host
        self._socket = socket.socket(
            socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM
        )
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER)
        try:
            self._socket.bind((address, port))
        except OSError as error:
            self._socket.close()
            raise SurpriseError(
                f"cannot listen for OSC on {address}:{port}: {reason(error)}; "
                "choose another port with --osc-in"
            ) from error
        self._thread = threading.Thread(target=self._run, name="osc-in", daemon=True)
        host.announce(f"listening for OSC on {address}:{port}")

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closed = True
        with suppress(OSError):  # Wakes the thread, though an unconnected socket complains.
            self._socket.shutdown(socket.SHUT_RD)
        self._socket.close()

    def _run(self) -> None:
        host = self._host
        local_only = is_loopback(host.settings.host)
        while not self._closed:
            try:
                datagram, sender = self._socket.recvfrom(_LARGEST_DATAGRAM)
            except OSError:
                continue
            time = host.now()
            for address, arguments in self._messages(datagram):
                token = host.settings.token
                offered = arguments.pop() if token and arguments[-1:] == [token] else None
                if not local_only and not may_play(sender[0], offered, token):
                    host.ignored["OSC without the token"] += 1
                elif (event := _event(address, arguments, time)) is not None:
                    host.submit(event)
                else:
                    self._steer(address, arguments)

    def _steer(self, address: str, arguments: list[Any]) -> None:
        match address, arguments:
            case "/duet/surprise", [int() | float() as bits] if math.isfinite(bits):
                try:
                    self._host.steer(bits)
                except SurpriseError as error:
                    self._host.report(str(error))
            case _:
                self._host.ignored["OSC that is not a documented message"] += 1

    def _messages(self, datagram: bytes) -> Iterator[tuple[str, list[Any]]]:
        if len(datagram) == _TWO_INTEGERS.size and datagram.startswith(_PLAIN_NOTE):
            yield "/note", list(_TWO_INTEGERS.unpack(datagram))
            return
        try:
            messages = osc_packet.OscPacket(datagram).messages
        except (osc_packet.ParseError, ValueError, RecursionError):
            self._host.ignored["malformed OSC"] += 1
            return
        for timed in messages:
            yield timed.message.address, timed.message.params


def _event(address: str, arguments: list[Any], time: float) -> Event | None:
    """Floats are welcome: Pure Data and TouchDesigner send nothing else."""
    match address, arguments:
        case "/note", [int() | float() as pitch, int() | float() as velocity, *rest]:
            channel = rest[0] if rest else 1
            if not (0 <= pitch <= 127 and 0 <= velocity <= 127 and channel in range(1, 17)):
                return None
            if velocity == 0:
                return NoteOff(time, round(pitch), int(channel), PORT_NAME)
            return NoteOn(time, round(pitch), round(velocity) or 1, int(channel), PORT_NAME)
        case "/reset", [str() as voice, *_]:
            return Forget(time, voice)
        case "/reset", _:
            return Forget(time)
    return None
