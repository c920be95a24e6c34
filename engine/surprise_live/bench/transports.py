"""The transport measurements, each beside its bare echo."""

from contextlib import ExitStack

from surprise_live.bench import wire
from surprise_live.bench.timing import Contender

OSC = "OSC in to /surprise/note arriving"
UDP_ECHO = "bare UDP echo"
OSC_TO_WEBSOCKET = "OSC in to a WebSocket client"
WEBSOCKET = "WebSocket in to a WebSocket client"
WEBSOCKET_ECHO = "bare WebSocket echo"


def transport_contenders(stack: ExitStack, *options: str) -> list[Contender]:
    """Each has a show to itself, so that none pays for another's client."""
    echo = stack.enter_context(wire.echo())
    first, second, third = (stack.enter_context(wire.show(*options)) for _ in range(3))
    to_echo, to_second, to_third = (
        stack.enter_context(wire.websocket(server.port)) for server in (echo, second, third)
    )
    return [
        wire.over_osc(OSC, first),
        wire.over_osc(UDP_ECHO, echo),
        wire.osc_to_websocket(OSC_TO_WEBSOCKET, second, to_second),
        wire.over_websocket(WEBSOCKET, to_third),
        wire.over_websocket(WEBSOCKET_ECHO, to_echo),
    ]
