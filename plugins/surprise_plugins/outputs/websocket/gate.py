"""The HTTP side: which requests may become WebSockets, and the page's files for the rest."""

import ipaddress
import socket
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from surprise_live import limits
from surprise_live.plugins import Host
from surprise_plugins.outputs.settings import PageSettings

PAGE = Path(__file__).with_name("page")
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
}
# Browsers let a page read no other site, and run no script but ours, whatever text it is sent.
_POLICY = "default-src 'self'; connect-src 'self' ws: wss:"


class Gate:
    def __init__(self, host: Host) -> None:
        self._host = host
        machine = socket.gethostname().casefold()
        self._names = {"localhost", machine, f"{machine}.local", host.settings.host.casefold()}
        self._files = {
            f"/{path.relative_to(PAGE).as_posix()}": (
                path.read_bytes(),
                _CONTENT_TYPES[path.suffix],
            )
            for path in PAGE.rglob("*")
            if path.suffix in _CONTENT_TYPES
        }

    def answer(self, request: Request) -> Response | None:
        """None lets the request become a WebSocket."""
        path = request.path.partition("?")[0]
        if path != "/ws":
            file = self._files.get("/index.html" if path == "/" else path)
            return _response(HTTPStatus.OK, *file) if file else _refuse(HTTPStatus.NOT_FOUND, "")
        for origin in request.headers.get_all("Origin"):
            if not self._is_trusted(origin.casefold(), request.headers.get_all("Host")):
                self._host.ignored["WebSocket from another origin"] += 1
                self._host.report("refused a web page from another origin; see --allow-origin")
                return _refuse(HTTPStatus.FORBIDDEN, "start surprise-live with --allow-origin")
        if self._host.clients >= limits.CLIENTS:
            self._host.report(f"refused a WebSocket client: the limit is {limits.CLIENTS}")
            return _refuse(HTTPStatus.SERVICE_UNAVAILABLE, f"the limit is {limits.CLIENTS} clients")
        return None

    def _is_trusted(self, origin: str, hosts: list[str]) -> bool:
        named = self._host.settings[PageSettings].allow_origin
        if {origin, "*"} & {each.rstrip("/").casefold() for each in named}:
            return True
        if [origin] != [f"http://{host.casefold()}" for host in hosts]:
            return False
        # Any site can point a name of its own at this machine, so only our names and bare
        # addresses show that the page is ours.
        try:
            name = urlsplit(origin).hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def _refuse(status: HTTPStatus, why: str) -> Response:
    return _response(status, f"{status.phrase}. {why}\n".encode(), "text/plain; charset=utf-8")


def _response(status: HTTPStatus, body: bytes, content_type: str) -> Response:
    headers = {
        "Content-Type": content_type,
        "Content-Length": str(len(body)),
        "Content-Security-Policy": _POLICY,
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-cache",
        "Connection": "close",
    }
    return Response(status.value, status.phrase, Headers(headers), body)
