"""The operating system's MIDI, through python-rtmidi, which may not be installed."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

from surprise_live.errors import SurpriseError

CLIENT = "surprise-live"
DUET_PORT = f"{CLIENT} duet"  # macOS lists a port without its client's name.
APIS = {
    "alsa": "API_LINUX_ALSA",
    "jack": "API_UNIX_JACK",
    "coremidi": "API_MACOSX_CORE",
    "winmm": "API_WINDOWS_MM",
}
Direction = Literal["in", "out"]

# ALSA ends a name with "client:port" numbers and Windows with a list index; a replug changes both.
_UNSTABLE_SUFFIX = re.compile(r" \d+:\d+$" if sys.platform != "win32" else r" \d+$")


class NoMidiError(SurpriseError):
    """There is no MIDI system to talk to."""


def open_client(direction: Direction, api: str | None) -> Any:
    """An rtmidi MidiIn or MidiOut with no port open yet. Call its `delete` when done."""
    try:
        import rtmidi
    except ImportError as error:
        raise NoMidiError(
            f"MIDI ports need python-rtmidi, which did not load ({error}); "
            f"add it with: {sys.executable} -m pip install python-rtmidi"
        ) from error
    built = rtmidi.get_compiled_api()
    if api and getattr(rtmidi, APIS[api]) not in built:
        usable = ", ".join(name for name, code in APIS.items() if getattr(rtmidi, code) in built)
        raise SurpriseError(f"this system has no {api} MIDI; choose --midi-api from: {usable}")
    make = rtmidi.MidiIn if direction == "in" else rtmidi.MidiOut
    for code in [getattr(rtmidi, APIS[api])] if api else built:
        with _quiet(), suppress(rtmidi.RtMidiError):
            return make(code, name=CLIENT)
    raise NoMidiError(
        f"no {api or 'MIDI'} system is running, so there are no MIDI ports; "
        "start one, or send notes with --osc-in or from the page"
    )


def stable_name(port: str) -> str:
    return _UNSTABLE_SUFFIX.sub("", port)


def matches(wanted: str, port: str) -> bool:
    """Whether `wanted` is a part of the port's name, whatever its number is today."""
    return stable_name(wanted).casefold() in port.casefold()


def is_instrument(port: str) -> bool:
    """False for ALSA's silent loopback and for this program's own ports."""
    return not re.match(rf"Midi Through|{CLIENT}(-\d+)?:|{DUET_PORT}", port)


def list_ports(direction: Direction, api: str | None) -> list[str]:
    client = open_client(direction, api)
    try:
        return list(client.get_ports())
    finally:
        client.delete()


def open_port(direction: Direction, api: str | None, name: str) -> Any:
    """A client connected to the port with exactly this name."""
    client = open_client(direction, api)
    try:
        client.open_port(client.get_ports().index(name), direction)
    except (OSError, ValueError) as error:
        client.delete()
        raise SurpriseError(
            f"cannot open MIDI port {name}; close any other program that is using it"
        ) from error
    return client


@contextmanager
def _quiet() -> Iterator[None]:
    """ALSA and JACK print screens of detail straight to the process's standard error."""
    saved = os.dup(2)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
