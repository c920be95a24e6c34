"""Who may play: this machine always, and others only with the token."""

import hmac
import ipaddress
from typing import Annotated

from surprise_live.settings import Section, about, constraint

LOOPBACK = "127.0.0.1"


class Network(Section, frozen=True, kw_only=True):
    host: Annotated[
        str,
        about("Where to listen; 0.0.0.0 lets other machines watch", "ADDRESS", needs_restart=True),
    ] = LOOPBACK
    token: Annotated[
        Annotated[str, constraint("give a word, or leave it out", min_length=1)] | None,
        about("What other machines need in order to play", default="a new one", needs_restart=True),
    ] = None


def is_loopback(address: str) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def may_play(address: str, offered: object, token: str | None) -> bool:
    if is_loopback(address):
        return True
    return bool(token) and hmac.compare_digest(str(offered).encode(), str(token).encode())
