"""OSC to any number of targets, straight from the note path."""

import socket
import struct
from collections.abc import Callable
from functools import cache, partial
from itertools import chain

from surprise_live.errors import SurpriseError, reason
from surprise_live.live.settings import LOOPBACK
from surprise_live.messages import Expectation, Message, Note, Reset, Signals
from surprise_live.plugins import Host, Output

TOP = 5


@cache
def template(address: str, types: str) -> Callable[..., bytes]:
    """Packs a message of `i` and `f` arguments. python-osc takes longer than the model's step."""
    head = _padded(address) + _padded(f",{types}")
    return partial(struct.Struct(f">{len(head)}s{types}").pack, head)


class Target:
    """One receiver. Its name is looked up once, as IPv4, which is all that many receivers hear."""

    def __init__(self, target: str | int, host: Host) -> None:
        name, _, port = str(target).strip().rpartition(":")
        if not (port.isdecimal() and 0 < int(port) < 65536):
            raise SurpriseError(f"{target!r} is not an OSC target; write it as PORT or HOST:PORT")
        try:
            self._address = socket.gethostbyname(name or LOOPBACK), int(port)
        except (OSError, UnicodeError) as error:
            raise SurpriseError(
                f"cannot find OSC target {name!r}: {reason(error)}; give its IPv4 address"
            ) from error
        self.name = "{}:{}".format(*self._address)
        self._host = host
        self._connected = False
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        self._socket.setblocking(False)

    def send(self, datagram: bytes) -> None:
        try:
            if not self._connected:
                # Connected, so that the system tells us when nobody is listening.
                self._socket.connect(self._address)
                self._connected = True
            try:
                self._socket.send(datagram)
            except ConnectionError:
                # That was the answer to an earlier datagram; this one has not left yet.
                self._host.report(f"nothing is receiving OSC at {self.name}; still sending")
                self._socket.send(datagram)
        except OSError as error:
            self._connected = False  # The network may come back by another route.
            self._host.dropped[f"OSC to {self.name}"] += 1
            self._host.report(f"cannot send OSC to {self.name}: {reason(error)}; still trying")

    def close(self) -> None:
        self._socket.close()


class Osc(Output):
    immediate = True

    def __init__(self, host: Host) -> None:
        self._targets = [Target(target, host) for target in host.settings.osc]
        for target in self._targets:
            host.announce(f"sending OSC to {target.name}")
        names = (None, *(rule.name for rule in host.settings.voice))
        self._voices = {name: _Addresses(name) for name in names}

    def send(self, message: Message) -> None:
        if isinstance(message, Note):
            to = self._voices[message.voice]
            self._send(to.note(message.pitch, message.velocity, message.surprisal, message.entropy))
            self._send(to.surprisal(message.surprisal))
            if message.timing_surprisal is not None:
                self._send(to.timing(message.timing_surprisal))
            if message.replaces:
                self._send(to.replaces(message.pitch))
        elif isinstance(message, Expectation):
            to = self._voices[message.voice]
            self._send(to.entropy(message.entropy))
            self._send(to.expectation(*message.probabilities.tolist()))
            self._send(to.top(*chain.from_iterable(message.top(TOP))))
            self._send(to.chroma(*message.chroma().tolist()))
        elif isinstance(message, Signals):
            prefix = self._voices[message.voice].prefix
            for name, value in message.values.items():
                self._send(template(f"{prefix}/signal/{name}", "f")(value))
        elif isinstance(message, Reset):
            self._send(self._voices[message.voice].reset(message.cause == "request"))

    def close(self) -> None:
        for target in self._targets:
            target.close()

    def _send(self, datagram: bytes) -> None:
        for target in self._targets:
            target.send(datagram)


class _Addresses:
    def __init__(self, voice: str | None) -> None:
        self.prefix = prefix = f"/surprise/voice/{voice}" if voice else "/surprise"
        self.note = template(f"{prefix}/note", "iiff")
        self.surprisal = template(f"{prefix}/surprisal", "f")
        self.timing = template(f"{prefix}/timing", "f")
        self.replaces = template(f"{prefix}/replaces", "i")
        self.entropy = template(f"{prefix}/entropy", "f")
        self.expectation = template(f"{prefix}/expectation", "f" * 128)
        self.top = template(f"{prefix}/top", "if" * TOP)
        self.chroma = template(f"{prefix}/chroma", "f" * 12)
        self.reset = template(f"{prefix}/reset", "i")


def _padded(text: str) -> bytes:
    data = text.encode()
    return data + b"\0" * (4 - len(data) % 4)
