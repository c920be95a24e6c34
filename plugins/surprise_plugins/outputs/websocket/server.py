"""The broadcaster: an asyncio thread that the note path only ever leaves messages for."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from urllib.parse import parse_qs, quote
from weakref import WeakSet

from msgspec import Struct
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request, Response
from websockets.protocol import State

from surprise_live import limits
from surprise_live.errors import SurpriseError, reason
from surprise_live.messages import Hello, Message, Note, Refusal, to_json
from surprise_live.plugins import Health, Host, Output, Source
from surprise_live.toolkit.outputs import LOOPBACK, Mailbox, Network, is_loopback, may_play
from surprise_plugins.outputs.settings import PageSettings
from surprise_plugins.outputs.websocket.commands import Client
from surprise_plugins.outputs.websocket.gate import Gate, split
from surprise_plugins.outputs.websocket.oscquery import AddressSpace, Subscribers
from surprise_plugins.outputs.websocket.snapshot import Snapshot, for_watchers

BACKLOG_BYTES = limits.MEGABYTE
_BATCH = 128
_CLOSING_SECONDS = 0.5

_silent = logging.Logger(__name__)  # The library logs a traceback for every broken handshake.
_silent.disabled = True


class WebSocket(Output, Source):
    """Never waits for a client. One that falls `BACKLOG_BYTES` behind is cut off.

    Awaiting each send would stall everyone on the slowest, and the library's `broadcast` would let
    a frozen tab's buffer grow for ever: its keepalive cannot get past a full buffer. A client that
    is cut off can reconnect to the present state, which is better than a stream with holes.
    """

    immediate = True
    urgency = 1

    def __init__(self, host: Host) -> None:
        self._host = host
        self._pending: Mailbox[Message] = Mailbox()
        self._snapshot = Snapshot()
        addresses = AddressSpace(host, self._snapshot)
        self._gate = Gate(host, addresses)
        self._subscribers = Subscribers(
            addresses, lambda client, frame: self._write(client, frame.serialize(mask=False))
        )
        self._clients: dict[ServerConnection, bool] = {}  # With whether each may play.
        self._cut_off: WeakSet[ServerConnection] = WeakSet()
        self._numbers = count(1)
        self._awake = False
        self._opened, self._closing = asyncio.Event(), asyncio.Event()

        address = host.settings[Network].host
        listener = _listen(address, host.settings[PageSettings].port)
        # Windows' default loop closes a listening socket for good after one failed accept.
        self._loop = asyncio.SelectorEventLoop()
        self._loop.set_exception_handler(
            lambda _, context: host.report(
                f"the page's server carries on after: {context['message']}"
            )
        )
        self._thread = threading.Thread(
            target=self._loop.run_until_complete, args=[self._serve(listener)], daemon=True
        )
        self._thread.start()
        _announce(host, address, listener.getsockname()[1])

    @property
    def is_ready(self) -> bool:
        return bool(self._clients) or not self._host.settings[PageSettings].open

    def open(self) -> None:
        self._loop.call_soon_threadsafe(self._opened.set)
        if self._host.settings[PageSettings].open:
            import webbrowser

            threading.Thread(target=webbrowser.open, args=[self._host.page], daemon=True).start()

    def health(self) -> Health:
        if self._pending.dropped:
            self._host.dropped["the websocket output"] = self._pending.dropped
        return Health()

    def send(self, message: Message) -> None:
        self._pending.post(message)
        if self._host.clients and isinstance(message, Note):
            self.flush()  # The answer need not wait for the next expectation.

    def flush(self) -> None:
        if threading.get_ident() == self._thread.ident:  # A client played this note.
            self._broadcast()
        elif not self._awake and (self._host.clients or self._pending.backlog >= _BATCH):
            # With nobody to hear them, messages can wait: waking a thread costs more than they do.
            self._awake = True
            self._loop.call_soon_threadsafe(self._broadcast)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(2 * _CLOSING_SECONDS)

    async def _serve(self, listener: socket.socket) -> None:
        async with serve(
            self._attend,
            sock=listener,
            process_request=self._answer,
            compression=None,
            max_size=limits.MESSAGE_BYTES,
            max_queue=2,
            close_timeout=_CLOSING_SECONDS,
            server_header=None,
            logger=_silent,
        ):
            await self._closing.wait()
            while self._pending.backlog:
                self._broadcast()

    async def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        await self._opened.wait()
        self._broadcast()
        return self._gate.answer(request, can_play=self._can_play(connection, request))

    async def _attend(self, connection: ServerConnection) -> None:
        assert connection.request
        if split(connection.request)[0] == "/":
            await self._attend_subscriber(connection)
            return
        host, can_play = self._host, self._can_play(connection, connection.request)
        client = None
        if can_play:
            port = f"websocket#{next(self._numbers)}"
            client = Client(host, port, lambda reply: self._write(connection, _frames([reply])))
        self._broadcast()
        self._greet(connection, can_play)
        self._clients[connection] = can_play
        self._count_clients()
        try:
            with suppress(ConnectionClosed):
                async for command in connection:
                    await self._obey(connection, client, command)
        finally:
            del self._clients[connection]
            self._count_clients()
            if client:
                client.leave()
            has_vanished = connection.close_code == CloseCode.ABNORMAL_CLOSURE
            if has_vanished and connection not in self._cut_off:
                host.report("a WebSocket client vanished without closing; the rest carry on")

    async def _attend_subscriber(self, connection: ServerConnection) -> None:
        self._subscribers.join(connection)
        self._count_clients()
        try:
            with suppress(ConnectionClosed):
                async for command in connection:
                    if not self._subscribers.obey(connection, command):
                        self._host.ignored["OSCQuery that is not LISTEN or IGNORE"] += 1
        finally:
            self._subscribers.leave(connection)
            self._count_clients()

    def _count_clients(self) -> None:
        self._host.clients = len(self._clients) + len(self._subscribers)
        self._broadcast()  # Whatever came while there seemed to be nobody.

    def _can_play(self, connection: ServerConnection, request: Request) -> bool:
        token = parse_qs(split(request)[1]).get("token", [""])[0]
        return may_play(connection.remote_address[0], token, self._host.token)

    async def _obey(
        self, connection: ServerConnection, client: Client | None, command: str | bytes
    ) -> None:
        try:
            if client is None:
                raise SurpriseError("playing from another machine needs ?token= in the address")
            if isinstance(command, str):
                client.obey(command)
            else:
                await asyncio.to_thread(client.play_file, command)
        except SurpriseError as error:
            self._host.ignored["refused WebSocket command"] += 1
            self._write(connection, _frames([Refusal(str(error))]))

    def _broadcast(self) -> None:
        self._awake, batch = False, list[Message]()
        for _ in range(min(self._pending.backlog, _BATCH)):
            message = self._pending.take()
            assert message is not None
            self._snapshot.follow(message)
            self._subscribers.follow(message)
            if isinstance(message, Hello):  # Each client has its own.
                self._write_to_all(batch)
                batch = []
                for connection, can_play in self._clients.items():
                    self._greet(connection, can_play)
            else:
                batch.append(message)
        self._write_to_all(batch)
        if self._pending.backlog:
            self._loop.call_soon(self._broadcast)

    def _write_to_all(self, messages: list[Message]) -> None:
        frames: dict[bool, bytes] = {}  # Framed once, and one system call for each client.
        for connection, can_play in self._clients.items() if messages else ():
            if can_play not in frames:
                frames[can_play] = _frames(messages if can_play else map(for_watchers, messages))
            self._write(connection, frames[can_play])

    def _greet(self, connection: ServerConnection, can_play: bool) -> None:
        greeting = self._snapshot.greeting(self._host.now(), can_play=can_play)
        self._write(connection, _frames(greeting))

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


def _frames(messages: Iterable[Struct]) -> bytes:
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


def _announce(host: Host, address: str, port: int) -> None:
    here = {"0.0.0.0": LOOPBACK, "": LOOPBACK, "::": "::1"}.get(address, address)
    place = f"[{here}]:{port}" if ":" in here else f"{here}:{port}"
    host.page = f"http://{place}/"
    host.announce(f"page at {host.page} and WebSocket at ws://{place}/ws")
    if not is_loopback(address):
        host.announce(f"others can watch; to play, they add ?token={quote(host.token or '')}")
