"""Follow a running show over its WebSocket, and reconnect whenever it restarts.

surprise-live demo --loop
python 04_websocket_client.py [ws://127.0.0.1:8765/ws]
"""

import asyncio
import json
import sys
from contextlib import suppress

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed


async def follow(url="ws://127.0.0.1:8765/ws"):
    async for websocket in connect(url, proxy=None):
        with suppress(ConnectionClosed):
            async for text in websocket:
                show(json.loads(text))


def show(message):
    match message:
        case {"type": "hello", "model": model}:
            print(f"connected; the model is {model}")
        case {"type": "note", "pitch": pitch, "surprisal": bits}:
            print(f"heard {pitch}: {bits:.2f} bits")
        case {"type": "expectation", "probabilities": probabilities}:
            best = max(probabilities)
            print(f"  expecting {probabilities.index(best)} ({best:.0%})")


with suppress(KeyboardInterrupt):
    asyncio.run(follow(*sys.argv[1:]))
