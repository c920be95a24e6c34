"""The HTTP side: which requests may become WebSockets, OSCQuery, and the page's files."""

import ipaddress
import re
import socket
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from surprise_live import limits
from surprise_live.plugins import Host
from surprise_plugins.outputs.settings import PageSettings
from surprise_plugins.outputs.websocket.oscquery import AddressSpace

PAGE = Path(__file__).with_name("page")
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
}
# Browsers let a page read no other site, and run no script but ours, whatever text it is sent.
_POLICY = "default-src 'self'; connect-src 'self' ws: wss:; media-src blob:"


class Gate:
    def __init__(self, host: Host, addresses: AddressSpace) -> None:
        self._host, self._addresses = host, addresses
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

    def answer(self, request: Request, *, can_play: bool) -> Response | None:
        """None lets the request become a WebSocket."""
        path, query = split(request)
        if path == "/ws" or (path == "/" and "Upgrade" in request.headers):
            return self._admit(request)
        # OSCQuery's attributes are in capitals, and the page's options are not.
        attribute = query if re.fullmatch("[A-Z_]+", query) else ""
        wants_page = query == "HTML" or (not attribute and (query or _accepts_html(request)))
        if file := self._files.get("/index.html" if path == "/" and wants_page else path):
            return _response(HTTPStatus.OK, *file)
        return self._query(request, path, attribute, can_play)

    def _query(self, request: Request, path: str, attribute: str, can_play: bool) -> Response:
        """Only for those who could read the same from the WebSocket."""
        headers = request.headers
        hosts, origins = headers.get_all("Host"), headers.get_all("Origin")
        if origins:
            is_allowed = all(self._is_trusted(origin.casefold(), hosts) for origin in origins)
        else:  # A page sends no Origin to its own site, nor for a script or an image.
            is_foreign = {"cross-site", "same-site"} & {*headers.get_all("Sec-Fetch-Site")}
            is_allowed = not is_foreign and all(map(self._is_ours, hosts))
        if not is_allowed:
            remedy = "Ask for this machine by its address; a web page needs --allow-origin."
            return _refuse(HTTPStatus.FORBIDDEN, remedy)
        status, node = self._addresses.answer(path, attribute, can_play=can_play)
        if status >= HTTPStatus.BAD_REQUEST:
            response = _refuse(status, "")
        else:
            body = b"" if node is None else msgspec.json.encode(node)
            response = _response(status, body, "application/json")
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        if origins:
            response.headers["Access-Control-Allow-Origin"] = origins[0]
        return response

    def _admit(self, request: Request) -> Response | None:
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
        return self._is_ours(hosts[0])

    def _is_ours(self, host: str) -> bool:
        """Any site can point a name of its own at this machine, but not ours or a bare address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def split(request: Request) -> tuple[str, str]:
    """The path and the query. Some OSCQuery clients leave out the root's slash."""
    path, _, query = request.path.partition("#")[0].partition("?")
    return path or "/", query


def _accepts_html(request: Request) -> bool:
    return any("text/html" in kinds for kinds in request.headers.get_all("Accept"))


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
        "Vary": "Accept, Origin",
        "Connection": "close",
    }
    return Response(status.value, status.phrase, Headers(headers), body)
