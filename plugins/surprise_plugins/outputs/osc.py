"""OSC to any number of targets, straight from the note path."""

import socket
import struct
import time
from collections.abc import Callable
from functools import cache, partial
from itertools import chain
from typing import Any

from surprise_live.errors import SurpriseError, reason
from surprise_live.events import DUET_VOICE
from surprise_live.messages import Chord, Expectation, Key, Message, Note, Reset, Signals
from surprise_live.plugins import Host, Output
from surprise_live.toolkit.outputs import (
    DUET_NOTE,
    LOOPBACK,
    TOP,
    VOICE_OUT,
    prefix,
    signal_address,
)
from surprise_plugins.outputs.settings import OscSettings

_DOUBT_SECONDS = 1.0  # Another machine may refuse only one datagram in this long.


@cache
def template(address: str, types: str) -> Callable[..., bytes]:
    """Packs `i`, `f` and `s` arguments. python-osc takes longer than the model's step."""
    head = _padded(address) + _padded(f",{types}")
    if "s" in types:
        return partial(_pack_with_text, head, types)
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
        self._problems: set[str] = set()
        self._doubts, self._doubt_until = 0, 0.0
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
                self._report(f"nothing is receiving OSC at {self.name}; still sending")
                self._socket.send(datagram)
        except OSError as error:
            self._connected = False  # The network may come back by another route.
            self._host.dropped[f"OSC to {self.name}"] += 1
            self._report(f"cannot send OSC to {self.name}: {reason(error)}; still trying")
        if self._problems:
            self._recover()

    def close(self) -> None:
        self._retract()
        self._socket.close()

    def _report(self, problem: str) -> None:
        self._host.report(problem)
        self._problems.add(problem)
        self._doubts, self._doubt_until = 2, time.perf_counter() + _DOUBT_SECONDS

    def _recover(self) -> None:
        """Nothing says that a datagram arrived: only the next, by not bringing back a refusal."""
        if (now := time.perf_counter()) >= self._doubt_until:
            self._doubts, self._doubt_until = self._doubts - 1, now + _DOUBT_SECONDS
            if not self._doubts:
                self._retract()

    def _retract(self) -> None:
        while self._problems:
            self._host.retract(self._problems.pop())


class Osc(Output):
    immediate = True
    urgency = 2

    def __init__(self, host: Host) -> None:
        self._targets = [Target(target, host) for target in host.settings[OscSettings].osc]
        for target in self._targets:
            host.announce(f"sending OSC to {target.name}")
        self._confidence: float | None = None  # Sent after the expectation, which is more urgent.
        self._early_key: Key | None = None

    def send(self, message: Message) -> None:
        send = self._send
        if isinstance(message, Note):
            to = _packers(message.voice)
            send(to["/note"](message.pitch, message.velocity, message.surprisal, message.entropy))
            send(to["/surprisal"](message.surprisal))
            if message.timing_surprisal is not None:
                send(to["/timing"](message.timing_surprisal))
            if message.replaces:
                send(to["/replaces"](message.pitch))
            self._confidence = message.confidence
        elif isinstance(message, Expectation):
            to = _packers(message.voice)
            send(to["/entropy"](message.entropy))
            send(to["/expectation"](*message.probabilities.tolist()))
            send(to["/top"](*chain.from_iterable(message.top(TOP))))
            send(to["/chroma"](*message.chroma().tolist()))
            if self._confidence is not None:
                send(to["/confidence"](self._confidence))
                self._confidence = None
        elif isinstance(message, Key):
            if message is not self._early_key:
                self.send_early(message)
            if message.voice == DUET_VOICE:
                send(template(DUET_NOTE.path, DUET_NOTE.types)(message.pitch, message.velocity))
        elif isinstance(message, Chord):
            self._send_chord(message)
        elif isinstance(message, Signals):
            for name, value in message.values.items():
                send(_signal_packer(message.voice, name)(value))
        elif isinstance(message, Reset):
            send(_packers(message.voice)["/reset"](message.cause == "request"))

    def send_early(self, key: Key) -> None:
        self._early_key = key
        if key.surprisal is not None:
            self._send(_packers(key.voice)["/key"](key.pitch, key.velocity, key.surprisal))

    def close(self) -> None:
        for target in self._targets:
            target.close()

    def _send_chord(self, chord: Chord) -> None:
        send, to = self._send, _packers(chord.voice)
        send(to["/chord"](chord.surprisal, chord.entropy, len(chord.pitches)))
        send(to["/chord/surprisal"](chord.surprisal))
        send(to["/chord/rarity"](chord.rarity))
        send(to["/chord/name"](chord.name))
        send(to["/chord/entropy"](chord.next_entropy))
        send(to["/chord/chroma"](*chord.next_chroma.tolist()))
        likeliest = [*chord.next_chords, *[("", 0.0)] * TOP][:TOP]
        send(to["/chord/top"](*chain.from_iterable(likeliest)))

    def _send(self, datagram: bytes) -> None:
        for target in self._targets:
            target.send(datagram)


@cache
def _packers(voice: str | None) -> dict[str, Callable[..., bytes]]:
    return {each.path: template(prefix(voice) + each.path, each.types) for each in VOICE_OUT}


@cache
def _signal_packer(voice: str | None, name: str) -> Callable[..., bytes]:
    address = signal_address(name)
    return template(prefix(voice) + address.path, address.types)


def _pack_with_text(head: bytes, types: str, *values: Any) -> bytes:
    pairs = zip(types, values, strict=True)
    return head + b"".join(_padded(x) if t == "s" else struct.pack(f">{t}", x) for t, x in pairs)


def _padded(text: str) -> bytes:
    data = text.encode()
    return data + b"\0" * (4 - len(data) % 4)
