"""Round trips to a server in another process, timed on bare sockets: no client is counted."""

import re
import select
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from time import perf_counter, sleep

from pythonosc.osc_message_builder import build_msg
from websockets.frames import Frame, Opcode

from surprise_live.access import LOOPBACK
from surprise_live.bench.timing import Contender, melody
from surprise_live.errors import SurpriseError

JSON_NOTE = b'"type":"note"'
OSC_NOTE, OSC_KEY = b"/note\0", b"/surprise/key\0"
_PATIENCE = 10
_PING = b"\x89\x04"  # No JSON frame holds these bytes.
_HOLD_SECONDS = 0.002


@dataclass
class Server:
    process: "subprocess.Popen[str]"
    port: int  # Its WebSocket's.
    osc: socket.socket  # Ours: it sends its OSC here.
    osc_in: tuple[str, int]

    def send_osc(self, datagram: bytes) -> None:
        self.osc.sendto(datagram, self.osc_in)


@contextmanager
def show(*options: str) -> Iterator[Server]:
    """The real command, deaf to any keyboards."""
    fixed = ["--port", "0", "--input", "no keyboard", *options]
    with _server(
        lambda out, into: ["surprise_live", "--osc", str(out), "--osc-in", str(into), *fixed]
    ) as server:
        yield server


@contextmanager
def echo() -> Iterator[Server]:
    with _server(lambda _, into: ["surprise_live.bench.echo", str(into)]) as server:
        yield server


def websocket(port: int, receive_buffer: int | None = None) -> socket.socket:
    """A socket that has been upgraded. Whoever holds it reads the frames, or never does."""
    client = socket.socket()
    if receive_buffer:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.settimeout(6 * _PATIENCE)
    client.connect((LOOPBACK, port))
    client.sendall(
        b"GET /ws HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
    )
    if client.recv(12) != b"HTTP/1.1 101":
        raise ConnectionError("the WebSocket was refused")
    return client


def receive(wire: socket.socket, most: int = 1 << 16) -> bytes:
    """Whatever has come. On a WebSocket it answers any ping, or the server would hang up."""
    data = wire.recv(most)
    if (at := data.find(_PING)) >= 0 and wire.type == socket.SOCK_STREAM:
        wire.sendall(Frame(Opcode.PONG, data[at + 2 : at + 6]).serialize(mask=True))
    return data


def drain(wire: socket.socket) -> None:
    while select.select([wire], [], [], 0)[0] and receive(wire):
        pass


def osc_note(pitch: int, velocity: int) -> bytes:
    return build_msg("/note", [pitch, velocity]).dgram


def json_note(pitch: int, velocity: int) -> bytes:
    text = b'{%s,"pitch":%d,"velocity":%d}' % (JSON_NOTE, pitch, velocity)
    return Frame(Opcode.TEXT, text).serialize(mask=True)


def over_osc(name: str, server: Server) -> Contender:
    return _round_trip(name, osc_note, server.send_osc, server.osc, OSC_NOTE)


def over_websocket(name: str, client: socket.socket) -> Contender:
    return _round_trip(name, json_note, client.sendall, client, JSON_NOTE)


def osc_to_websocket(name: str, server: Server, client: socket.socket) -> Contender:
    return _round_trip(name, osc_note, server.send_osc, client, JSON_NOTE)


def _round_trip(
    name: str,
    encode: Callable[[int, int], bytes],
    send: Callable[[bytes], None],
    answers: socket.socket,
    answer: bytes,
) -> Contender:
    notes = melody()

    def play() -> dict[str, float]:
        pitch, _ = next(notes)
        press, release = encode(pitch, 80), encode(pitch, 0)
        drain(answers)
        start = perf_counter()
        send(press)
        while answer not in receive(answers):
            if perf_counter() - start > _PATIENCE:
                raise TimeoutError(f"no answer for {name}")
        seconds = perf_counter() - start
        sleep(_HOLD_SECONDS)
        send(release)
        return {name: seconds}

    return play


@contextmanager
def _server(command: Callable[[int, int], Sequence[str]]) -> Iterator[Server]:
    with ExitStack() as stack:
        ours = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        ours.bind((LOOPBACK, 0))
        ours.settimeout(_PATIENCE)
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind((LOOPBACK, 0))
            theirs = probe.getsockname()
        arguments = [sys.executable, "-m", *command(ours.getsockname()[1], theirs[1])]
        process = subprocess.Popen(
            arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        stack.enter_context(process)
        stack.callback(process.terminate)
        said = ""
        for said in process.stderr or ():
            if address := re.search(r"ws://\S+:(\d+)/ws", said):
                yield Server(process, int(address[1]), ours, theirs)
                return
        raise SurpriseError(f"the server to be timed did not start: {said.strip()}")
