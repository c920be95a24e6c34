"""Who may play: this machine always, and others only with the token."""

import hmac
import ipaddress


def is_loopback(address: str) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def may_play(address: str, offered: object, token: str | None) -> bool:
    if is_loopback(address):
        return True
    return bool(token) and hmac.compare_digest(str(offered).encode(), str(token).encode())
