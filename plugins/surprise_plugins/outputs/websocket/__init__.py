"""JSON over WebSocket, and the page, on one port."""

from surprise_plugins.outputs.websocket.server import WebSocket

__all__ = ["WebSocket"]
