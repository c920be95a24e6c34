"""Bare Python echoes: the floor under any answer on each transport. Run as a process of its own."""

import asyncio
import socket
import sys
import threading

from websockets.asyncio.server import ServerConnection, serve

from surprise_live.access import LOOPBACK


def _echo_datagrams(wire: socket.socket) -> None:
    while True:
        wire.sendto(*wire.recvfrom(1024))


async def _echo_messages(client: ServerConnection) -> None:
    async for message in client:
        await client.send(message)


async def _serve(udp_port: int) -> None:
    wire = socket.socket(type=socket.SOCK_DGRAM)
    wire.bind((LOOPBACK, udp_port))
    threading.Thread(target=_echo_datagrams, args=[wire], daemon=True).start()
    async with serve(_echo_messages, LOOPBACK, 0, compression=None, ping_interval=None) as server:
        port = next(iter(server.sockets)).getsockname()[1]
        print(f"ws://{LOOPBACK}:{port}/ws", file=sys.stderr, flush=True)
        await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(int(sys.argv[1])))
