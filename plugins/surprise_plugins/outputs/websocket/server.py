"""The broadcaster: an asyncio thread that the note path only ever leaves messages for."""

import asyncio
import logging
import socket
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from urllib.parse import parse_qs, quote
from weakref import WeakSet

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode, Frame, Opcode
from websockets.protocol import State

from surprise_live import limits
from surprise_live.errors import SurpriseError, reason
from surprise_live.events import Unplug
from surprise_live.live.access import is_loopback, may_play
from surprise_live.live.worker import QUEUE_LENGTH
from surprise_live.messages import Message, Note, Refusal, to_json
from surprise_live.plugins import Host, Output
from surprise_plugins.outputs.websocket import commands
from surprise_plugins.outputs.websocket.gate import Gate
from surprise_plugins.outputs.websocket.snapshot import Snapshot

BACKLOG_BYTES = limits.MEGABYTE
_BATCH = 128
_CLOSING_SECONDS = 0.5

_silent = logging.Logger(__name__)  # The library logs a traceback for every broken handshake.
_silent.disabled = True


class WebSocket(Output):
    """Never waits for a client. One that falls `BACKLOG_BYTES` behind is cut off.

    Awaiting each send would stall everyone on the slowest, and the library's `broadcast` would let
    a frozen tab's buffer grow for ever: its keepalive cannot get past a full buffer. A client that
    is cut off can reconnect to the present state, which is better than a stream with holes.
    """

    immediate = True

    def __init__(self, host: Host) -> None:
        self._host, self._gate = host, Gate(host)
        self._pending: deque[Message] = deque()
        self._snapshot = Snapshot()
        self._clients: set[ServerConnection] = set()
        self._cut_off: WeakSet[ServerConnection] = WeakSet()
        self._numbers = count(1)
        self._awake = False
        self._greeted, self._closing = asyncio.Event(), asyncio.Event()

        listener = _listen(host.settings.host, host.settings.port)
        host.settings.port = listener.getsockname()[1]
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(
            target=self._loop.run_until_complete, args=[self._serve(listener)], daemon=True
        )
        self._thread.start()
        _announce(host)

    def send(self, message: Message) -> None:
        if len(self._pending) < QUEUE_LENGTH:
            self._pending.append(message)
        else:
            self._host.dropped["the websocket output"] += 1
        if self._clients and isinstance(message, Note):
            self.flush()  # The answer need not wait for the next expectation.

    def flush(self) -> None:
        if threading.get_ident() == self._thread.ident:  # A client played this note.
            self._broadcast()
        elif not self._awake:
            self._awake = True
            self._loop.call_soon_threadsafe(self._broadcast)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(2 * _CLOSING_SECONDS)

    async def _serve(self, listener: socket.socket) -> None:
        async with serve(
            self._attend,
            sock=listener,
            process_request=lambda _, request: self._gate.answer(request),
            compression=None,
            max_size=limits.MESSAGE_BYTES,
            max_queue=2,
            close_timeout=_CLOSING_SECONDS,
            server_header=None,
            logger=_silent,
        ):
            await self._closing.wait()
            while self._pending:
                self._broadcast()

    async def _attend(self, client: ServerConnection) -> None:
        host, port = self._host, f"websocket#{next(self._numbers)}"
        query = parse_qs(client.request.path.partition("?")[2] if client.request else "")
        can_play = may_play(
            client.remote_address[0], query.get("token", [""])[0], host.settings.token
        )
        await self._greeted.wait()
        self._write(client, _frames(self._snapshot.greeting(host.now(), can_play=can_play)))
        self._clients.add(client)
        host.clients = len(self._clients)
        try:
            with suppress(ConnectionClosed):
                async for command in client:
                    await self._obey(client, command, port, can_play=can_play)
        finally:
            self._clients.discard(client)
            host.clients = len(self._clients)
            if can_play:
                host.submit(Unplug(host.now(), port))
            if client.close_code == CloseCode.ABNORMAL_CLOSURE and client not in self._cut_off:
                host.report("a WebSocket client vanished without closing; the rest carry on")

    async def _obey(
        self, client: ServerConnection, command: str | bytes, port: str, *, can_play: bool
    ) -> None:
        try:
            if not can_play:
                raise SurpriseError("playing from another machine needs ?token= in the address")
            if isinstance(command, str):
                commands.obey(command, self._host, port)
            else:
                await asyncio.to_thread(commands.play_file, command, self._host)
        except SurpriseError as error:
            self._host.ignored["refused WebSocket command"] += 1
            self._write(client, _frames([Refusal(str(error))]))

    def _broadcast(self) -> None:
        self._awake = False
        messages = [self._pending.popleft() for _ in range(min(len(self._pending), _BATCH))]
        for message in messages:
            self._snapshot.follow(message)
        self._greeted.set()
        if self._clients and messages:
            frames = _frames(messages)  # Framed once, and one system call for each client.
            for client in self._clients:
                self._write(client, frames)
        if self._pending:
            self._loop.call_soon(self._broadcast)

    def _write(self, client: ServerConnection, frames: bytes) -> None:
        transport = client.transport
        if client.state is not State.OPEN or transport.is_closing():
            return
        if transport.get_write_buffer_size() <= BACKLOG_BYTES:
            transport.write(frames)
            return
        transport.abort()
        self._cut_off.add(client)
        self._host.dropped["frozen WebSocket clients"] += 1
        self._host.report("a WebSocket client stopped reading and was cut off; the rest carry on")


def _frames(messages: Iterable[Message]) -> bytes:
    return b"".join(Frame(Opcode.TEXT, to_json(m)).serialize(mask=False) for m in messages)


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except (OSError, TypeError) as error:
        cause = reason(error).partition(" (")[0]
        raise SurpriseError(
            f"cannot serve on {address}:{port}: {cause}; choose another --port or --host"
        ) from error
    # Clients inherit this. asyncio sets it only on sockets whose protocol number it can see.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(host: Host) -> None:
    settings = host.settings
    host.announce(
        f"page at http://{settings.address()}/ and WebSocket at ws://{settings.address()}/ws"
    )
    if not is_loopback(settings.host):
        host.announce(f"others can watch; to play, they add ?token={quote(settings.token or '')}")
