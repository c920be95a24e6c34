"""What MIDI ports are called, and which of them a user means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

CLIENT = "surprise-live"
DUET_PORT = f"{CLIENT} duet"  # macOS lists a port without its client's name.
VIRTUAL_PORT = "virtual port"  # What events from our own input are said to come from.

_ALSA_ADDRESS = re.compile(r" \d+:\d+$")  # A replug may change it.
_LIST_INDEX = re.compile(r" \d+$")
_NO_INSTRUMENT = re.compile(rf"Midi Through|{CLIENT}(-\d+)?:|{DUET_PORT}")


class Port(NamedTuple):
    """A listed port. While an equal one is listed, it is taken for the same device."""

    name: str
    # How many devices share its name. When that changes nothing tells which is which, so each
    # becomes a new Port and is opened afresh.
    alike: int = 1


def identify(listed: Sequence[str], *, indexed: bool = False) -> list[Port]:
    """A Port for each listed name. On Windows they are `indexed`: each ends in its list position.

    >>> [port.name for port in identify(["Keys 88 0", "Keys 88 1"], indexed=True)]
    ['Keys 88', 'Keys 88 #2']
    """
    names = [(_LIST_INDEX.sub("", name) if indexed else name) or "unnamed port" for name in listed]
    alike, seen, ports = Counter(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        ports.append(Port(name if seen[name] == 1 else f"{name} #{seen[name]}", alike[name]))
    return ports


def choose(wanted: str, ports: Iterable[Port]) -> list[Port]:
    """The port with this whole name, or else all that have it as a part, in any letter case."""
    names = {port: _plain(port.name) for port in ports}
    whole = _plain(wanted)
    part = _ALSA_ADDRESS.sub("", whole)
    # "Bus 1" is no part of "Bus 10".
    pattern = re.compile(re.escape(part) + (r"(?!\d)" if part[-1:].isdigit() else ""))
    return [port for port, name in names.items() if name == whole] or [
        port for port, name in names.items() if pattern.search(name)
    ]


def is_instrument(port: Port) -> bool:
    """False for ALSA's silent loopback and for this program's own ports."""
    return not _NO_INSTRUMENT.match(port.name)


def _plain(name: str) -> str:
    """An accent may be one character or two, and macOS prefers two."""
    return unicodedata.normalize("NFC", name).casefold()
