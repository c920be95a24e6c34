"""OSCQuery: the table of addresses as a tree of JSON, and their values for whoever listens.

It follows https://github.com/Vidvox/OSCQueryProposal, except that it is never advertised.
"""

from collections.abc import Callable, Iterable, Iterator
from http import HTTPStatus
from typing import Any, Literal

import msgspec
from pythonosc.osc_message import OscMessage
from websockets.frames import Frame, Opcode

from surprise_live.messages import Hello, Message, Setup
from surprise_live.plugins import Host
from surprise_live.settings import Settings
from surprise_live.toolkit.outputs import Address, Argument, OscInputSettings, addresses
from surprise_plugins.outputs.osc import Osc
from surprise_plugins.outputs.settings import DuetSettings
from surprise_plugins.outputs.websocket.snapshot import Snapshot

Node = dict[str, Any]

_PATH_CHANGED = msgspec.json.encode({"COMMAND": "PATH_CHANGED", "DATA": "/"})
_NO_VALUE, _READ, _WRITE = 0, 1, 2
_OPTIONAL = ("ACCESS", "VALUE", "RANGE", "DESCRIPTION")
_ATTRIBUTES = ("FULL_PATH", "CONTENTS", "TYPE", *_OPTIONAL)
_OF_HARMONY = ("/key", "/chord")


class _Subscription(msgspec.Struct, rename="upper"):
    command: Literal["LISTEN", "IGNORE"]
    data: str


class _Packer(Osc):
    """Hands over the very packets that `--osc` would send, each with its address."""

    def __init__(self, take: Callable[[str, bytes], object]) -> None:
        self._take, self._confidence = take, None

    def _send(self, datagram: bytes) -> None:
        self._take(datagram[: datagram.index(0)].decode(), datagram)


class Subscribers:
    """The OSCQuery clients that hold a WebSocket. For the server's thread."""

    def __init__(self, addresses: "AddressSpace", write: Callable[[Any, Frame], None]) -> None:
        self._addresses, self._write = addresses, write
        self._paths: dict[object, set[str]] = {}  # What each listens to.
        self._methods: dict[str, Node] = {}
        self._packer = _Packer(self._pass_on)

    def __len__(self) -> int:
        return len(self._paths)

    def join(self, client: object) -> None:
        if not self._paths:
            self._methods = self._addresses.methods(can_play=True)
        self._paths[client] = set()

    def leave(self, client: object) -> None:
        del self._paths[client]

    def obey(self, client: object, text: str | bytes) -> bool:
        """False if it is no command of ours."""
        try:
            asked = msgspec.json.decode(text, type=_Subscription)
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            return False
        if asked.command == "IGNORE":
            self._paths[client].discard(asked.data)
        elif asked.data in self._methods:
            self._paths[client].add(asked.data)
        return True

    def follow(self, message: Message) -> None:
        if not self._paths:
            return
        if isinstance(message, Hello | Setup):
            old, self._methods = self._methods, self._addresses.methods(can_play=True)
            for client in self._paths if old != self._methods else ():
                self._write(client, Frame(Opcode.TEXT, _PATH_CHANGED))
        elif any(self._paths.values()):
            self._packer.send(message)

    def _pass_on(self, path: str, packet: bytes) -> None:
        for client, paths in self._paths.items():
            if path in paths:
                self._write(client, Frame(Opcode.BINARY, packet))


class AddressSpace:
    """Worked out for each request, so that it costs a show nothing until somebody asks."""

    def __init__(self, host: Host, snapshot: Snapshot) -> None:
        self._host, self._snapshot = host, snapshot

    def methods(self, *, can_play: bool) -> dict[str, Node]:
        """By path, without their values. The inputs are for those who may use them."""
        hello, settings = self._snapshot.hello, self._host.settings
        nodes = [_method(path, address, _READ) for path, address in _outputs(hello, settings)]
        if can_play and settings[OscInputSettings].is_on(settings):
            nodes += _inputs(settings)
        return {node["FULL_PATH"]: node for node in nodes}

    def answer(
        self, path: str, attribute: str, *, can_play: bool
    ) -> tuple[HTTPStatus, Node | None]:
        """For `GET path?attribute`. With no attribute, the node and all that is below it."""
        if attribute == "HOST_INFO":
            return HTTPStatus.OK, self._host_info(can_play)
        if attribute and attribute not in _ATTRIBUTES:
            return HTTPStatus.BAD_REQUEST, None
        node = self._tree(can_play)
        for name in filter(None, path.split("/")):
            node = node.get("CONTENTS", {}).get(name, {})
        if not node:
            return HTTPStatus.NOT_FOUND, None
        if attribute == "VALUE" and not node["ACCESS"] & _READ:
            return HTTPStatus.NO_CONTENT, None
        return HTTPStatus.OK, {key: x for key, x in node.items() if attribute in ("", key)}

    def _host_info(self, can_play: bool) -> Node:
        extensions = dict.fromkeys([*_OPTIONAL, "LISTEN", "PATH_CHANGED"], True)
        info: Node = {"NAME": "surprise-live", "EXTENSIONS": extensions}
        if can_play and (port := self._host.settings[OscInputSettings].osc_in):
            info |= {"OSC_PORT": port, "OSC_TRANSPORT": "UDP"}
        return info

    def _tree(self, can_play: bool) -> Node:
        root: Node = {"FULL_PATH": "/", "ACCESS": _NO_VALUE, "DESCRIPTION": "surprise-live"}
        packets = _latest_packets(self._snapshot.present())
        for path, method in self.methods(can_play=can_play).items():
            node, walked = root, ""
            for name in path.split("/")[1:]:
                walked += f"/{name}"
                container = {"FULL_PATH": walked, "ACCESS": _NO_VALUE}
                node = node.setdefault("CONTENTS", {}).setdefault(name, container)
            node |= method
            if path in packets:
                node["VALUE"] = OscMessage(packets[path]).params
        return root


def _outputs(hello: Hello, settings: Settings) -> Iterator[tuple[str, Address]]:
    own = [a for a in addresses.VOICE_OUT if hello.harmony or not a.path.startswith(_OF_HARMONY)]
    if settings.signal_rate:
        own += [addresses.signal_address(name, info) for name, info in hello.signals.items()]
    for voice in (None, *hello.voices):
        yield from ((addresses.prefix(voice) + address.path, address) for address in own)
    if settings[DuetSettings].is_on(settings):
        yield addresses.DUET_NOTE.path, addresses.DUET_NOTE


def _inputs(settings: Settings) -> Iterator[Node]:
    turnable = {key for key, parameter in settings.parameters().items() if not parameter.refusal}
    for address in addresses.INPUTS:
        node = _method(address.path, address, _WRITE)
        if address is addresses.PRESET_IN:
            node["RANGE"] = [{"VALS": ["", *settings.preset]}]
        if address not in addresses.PARAMETERS_IN or address.arguments[0].name in turnable:
            yield node


def _method(path: str, address: Address, access: int) -> Node:
    names = ", ".join(argument.name for argument in address.arguments)
    about = address.about or names
    node: Node = {
        "FULL_PATH": path,
        "ACCESS": access,
        "TYPE": address.types,
        "DESCRIPTION": f"{about} ({names})" if len(address.arguments) > 1 else about,
    }
    if any(ranges := [_range(argument) for argument in address.arguments]):
        node["RANGE"] = ranges * address.repeats
    return node


def _range(argument: Argument) -> dict[str, float] | None:
    number = int if argument.type == "i" else float  # Some clients tell 1 from 1.0.
    ends = {"MIN": argument.low, "MAX": argument.high}
    return {key: number(end) for key, end in ends.items() if end is not None} or None


def _latest_packets(messages: Iterable[Message]) -> dict[str, bytes]:
    packets: dict[str, bytes] = {}
    packer = _Packer(packets.__setitem__)
    for message in messages:
        packer.send(message)
    return packets
