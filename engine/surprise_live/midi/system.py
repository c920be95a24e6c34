"""The operating system's MIDI: the one adapter over supriya-midi, which wraps RtMidi.

Its calls hold the GIL while they wait, and some can crash once a driver has gone. So a show makes
them only in a driver process: see `driver.py`.
"""

import ctypes
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Literal

from surprise_live.errors import SurpriseError, reason
from surprise_live.midi import patchbay
from surprise_live.midi.names import CLIENT, Port, identify

Direction = Literal["in", "out"]

_APIS = {
    "coremidi": "MACOSX_CORE",
    "alsa": "LINUX_ALSA",
    "jack": "UNIX_JACK",
    "winmm": "WINDOWS_MM",
}
_ERRORS = (RuntimeError, TypeError, ValueError)  # The last two for a name that is not UTF-8.
_LISTINGS = 5
_CALL_SECONDS = 0.002
_CONNECT_TRIES, _CONNECT_SECONDS = 100, 0.005


class NoMidiError(SurpriseError):
    """There is no MIDI system to talk to, for now."""


class PortError(SurpriseError):
    """One port has failed. It may work the next time that it is opened."""


class Client:
    """One RtMidi client, which holds at most one port."""

    def __init__(self, native: Any) -> None:
        self.native = native
        self.jack_ports: set[str] = set()  # Its own end of a JACK connection.
        self._is_listening = self._has_thread_state = False
        # Raising from this callback would silence every later error, so it only takes note.
        self._errors: dict[str, str] = {}
        errors = self._errors  # Not through `self`: that cycle would keep the port open.
        native.set_error_callback(lambda kind, text, _: errors.update({kind.name: text}))

    def names(self) -> list[str]:
        return [self._name(index) for index in range(self.native.get_port_count())]

    def attempt(self, action: Callable[..., object], *arguments: object, warnings: bool) -> None:
        """Call one of `native`'s methods. Its errors raise PortError, and so may its `warnings`."""
        self._errors.clear()
        try:
            action(*arguments)
        except _ERRORS as error:
            raise PortError(reason(error)) from error
        for kind, text in list(self._errors.items()):
            if warnings or "WARNING" not in kind:
                raise PortError(text)

    def send(self, message: Sequence[int]) -> None:
        self.attempt(self.native.send_message, message, warnings=True)

    def listen(self, receive: Callable[[list[int]], object]) -> None:
        """Pass on what has queued up, and from then on call `receive` on the system's thread."""
        if self._is_listening:
            return
        keep_thread_state = ctypes.pythonapi.PyGILState_Ensure

        def callback(message: list[int], _delta: float, _data: None) -> None:
            if not self._is_listening:
                self.native.cancel_callback()
            receive(message)
            if not self._has_thread_state:
                # Python builds and discards a state for a foreign thread at every call, which is
                # four fifths of a burst's time. Never released, this makes it keep one.
                self._has_thread_state = True
                keep_thread_state()

        self._is_listening = True
        while queued := self.native.get_message():
            receive(queued[0])
        self.native.set_callback(callback)

    def pause(self) -> None:
        """Queue messages, which needs no GIL, until the next `listen`.

        Cancelling frees the callback, which crashes a call that is waiting for the GIL. So a busy
        port's callback cancels itself, and only a quiet one is cancelled from here.
        """
        if self._is_listening:
            self._is_listening = False
            time.sleep(_CALL_SECONDS)
            self.native.cancel_callback()
            time.sleep(_CALL_SECONDS)  # A call in progress ends before we hold the GIL for long.

    def close(self) -> None:
        self.pause()  # Closing would wait for the callback, while holding the GIL that it needs.
        with suppress(*_ERRORS):  # Windows complains of a device that has gone.
            self.native.close_port()
        self.native.delete()

    def _name(self, index: int) -> str:
        try:
            return str(self.native.get_port_name(index))
        except _ERRORS:
            return ""


class System:
    """The inputs or the outputs of one MIDI system: `api`, or else the first that runs."""

    def __init__(self, direction: Direction, api: str | None) -> None:
        library = load_library()
        built = {code.name: code for code in library.get_compiled_apis()}
        usable = {name: built[code] for name, code in _APIS.items() if code in built}
        if api and api not in usable:
            choices = ", ".join(usable)
            raise SurpriseError(f"this system has no {api} MIDI; choose --midi-api from: {choices}")
        self._direction = direction
        self._make = library.MidiIn if direction == "in" else library.MidiOut
        self._listed: list[str] = []
        self._offered: set[str] = set()
        for self.api in [api] if api else usable:
            self._code = usable[self.api]
            with suppress(OSError, PortError):
                self._lister = patchbay.Jack() if self.api == "jack" else self._new_client()
                return
        raise NoMidiError(
            f"no {api or 'MIDI'} system is running, so there are no MIDI ports; start one"
            + (", or send notes with --osc-in or from the page" if direction == "in" else "")
        )

    @property
    def has_stopped(self) -> bool:
        return isinstance(self._lister, patchbay.Jack) and self._lister.has_stopped

    @property
    def is_real_time(self) -> bool:
        """Whether callbacks have a deadline, and a real-time priority to meet it."""
        return isinstance(self._lister, patchbay.Jack) and self._lister.is_real_time

    @property
    def has_virtual_ports(self) -> bool:
        return self.api != "winmm"

    def ports(self) -> list[Port]:
        """Call it from the main thread, whose run loop refreshes the list on macOS."""
        # RtMidi names ports one at a time, so one that leaves meanwhile makes it skip another.
        names = self._names()
        for _ in range(_LISTINGS):
            earlier, names = names, self._names()
            if names == earlier:
                self._listed = names
                break
        return identify(self._listed, indexed=self.api == "winmm")

    def open(self, port: Port) -> Client | None:
        """A client connected to the port, or None if the list changed on the way."""
        ports, peers = self.ports(), self._peers(port)
        if port not in ports:
            return None
        try:
            client = self._opened("open_port", ports.index(port), self._direction)
        except PortError as error:
            remedy = "close any other program that is using it"
            if self.api == "winmm":
                remedy += ", or share it through a loopback port such as loopMIDI"
            raise PortError(f"cannot open MIDI port {port.name}; {remedy}") from error
        if self.ports() != ports:  # Ports open by position, so this may be its neighbour.
            client.close()
            return None
        if self.api != "jack":
            return client
        # JACK connects on a later cycle, and RtMidi does not say if it refused.
        for _ in range(_CONNECT_TRIES):
            client.jack_ports = {p for p in self._peers(port) - peers if p.startswith(CLIENT)}
            if client.jack_ports:
                return client
            time.sleep(_CONNECT_SECONDS)
        client.close()
        raise PortError(f"JACK will not connect to {port.name}; check that its program is running")

    def is_connected(self, client: Client, port: Port) -> bool:
        """False once a JACK port has left, even if it is back under the same name."""
        return self.api != "jack" or bool(client.jack_ports & self._peers(port))

    def offer(self, name: str) -> Client:
        """A virtual port, for other programs to connect to."""
        others = set(self._offers())
        try:
            client = self._opened("open_virtual_port", name)
        except PortError as error:
            raise PortError(f"cannot offer a virtual MIDI port ({error}); name a port") from error
        self._offered = set(self._offers()) - others
        return client

    def callers(self) -> set[str]:
        """What plays into our virtual input: JACK's port names, or ALSA's addresses."""
        offers = self._offers() if self._offered else {}
        return {caller for own in self._offered for caller in offers.get(own, ())}

    def close(self) -> None:
        self._lister.close()

    def _names(self) -> list[str]:
        if isinstance(self._lister, patchbay.Jack):
            return self._lister.ports(sources=self._direction == "in")
        return self._lister.names()

    def _peers(self, port: Port) -> set[str]:
        return self._lister.peers(port.name) if isinstance(self._lister, patchbay.Jack) else set()

    def _offers(self) -> dict[str, set[str]]:
        if isinstance(self._lister, patchbay.Jack):
            return self._lister.offers()
        return patchbay.alsa_offers() if self.api == "alsa" else {}

    def _new_client(self) -> Client:
        try:
            return Client(self._make(self._code, CLIENT))
        except _ERRORS as error:
            raise PortError(reason(error)) from error

    def _opened(self, method: str, *arguments: object) -> Client:
        client = self._new_client()
        if self._direction == "in":
            # SysEx can move the drums. Clock stays filtered, so that it never takes the GIL.
            client.native.ignore_types(sysex=False, timing=True, active_sense=True)
        try:
            client.attempt(getattr(client.native, method), *arguments, warnings=False)
        except PortError:
            client.close()
            raise
        return client


def load_library() -> Any:
    patchbay.load_libjack()
    try:
        import supriya_midi
    except ImportError as error:
        remedy = f"add it with: {sys.executable} -m pip install --pre supriya-midi"
        if "libasound" in str(error):
            remedy = "install ALSA's library, which Debian and Ubuntu call libasound2"
        raise NoMidiError(
            f"MIDI ports need supriya-midi, which did not load ({error}); {remedy}"
        ) from error
    return supriya_midi
