"""Stands in for supriya-midi on Windows or macOS, behaving as RtMidi 6's source says it does.

The devices are in the folder $STAND_IN_RIG, which a test changes while the driver process runs:
`rig.json` lists them, `ID.played` has a line for each message from one, and `ID.heard` for each to
it. A file named `crash` or `hang` makes the next listing do that.
"""

import enum
import json
import os
import threading
import time
from contextlib import suppress
from pathlib import Path

RIG = Path(os.environ["STAND_IN_RIG"])
Api = enum.Enum("Api", "MACOSX_CORE WINDOWS_MM")
ErrorType = enum.Enum("ErrorType", "WARNING INVALID_PARAMETER DRIVER_ERROR")


def _rig():
    while True:
        with suppress(OSError, ValueError):  # Half written.
            return json.loads((RIG / "rig.json").read_text())


def get_compiled_apis():
    return [Api[_rig()["api"]]]


class _Client:
    def __init__(self, api, name):
        self._api, self._device = api, None

    def set_error_callback(self, callback):
        self._error = lambda kind, text: callback(kind, text, None)

    def get_port_count(self):
        if (RIG / "crash").exists():
            (RIG / "crash").unlink()
            os._exit(1)
        if (RIG / "hang").exists():
            (RIG / "hang").unlink()
            time.sleep(1000)
        return len(self._devices())

    def get_port_name(self, index):
        devices = self._devices()
        if index >= len(devices):
            self._error(ErrorType.WARNING, "getPortName: the 'portNumber' argument is invalid.")
            return ""
        name = devices[index]["name"]
        if name is None:
            raise UnicodeDecodeError("utf-8", b"\xe9", 0, 1, "unexpected end of data")
        return f"{name} {index}" if self._api == Api.WINDOWS_MM else name

    def open_port(self, index, name):
        devices = self._devices()
        if index >= len(devices):
            self._error(ErrorType.INVALID_PARAMETER, "openPort: invalid 'portNumber'.")
        elif devices[index].get("is_held"):
            self._error(ErrorType.DRIVER_ERROR, "openPort: error creating port (MMRESULT 4).")
        else:
            self._device = devices[index]

    def open_virtual_port(self, name):
        if self._api == Api.WINDOWS_MM:
            raise NotImplementedError("Virtual ports are not supported.")

    def close_port(self):
        if self._device and not self._is_working():
            self._error(ErrorType.WARNING, "closePort: error closing port (MMRESULT 6).")
        self._device = None

    def delete(self):
        pass

    def _devices(self):
        """A restless device comes or goes every seventh time that anybody asks."""
        _Client.asked = getattr(_Client, "asked", 0) + 1
        is_away = _Client.asked // 7 % 2
        return [d for d in _rig()["devices"] if not (d.get("is_restless") and is_away)]

    def _is_working(self):
        return any(
            d["id"] == self._device["id"] and not d.get("is_dead") for d in _rig()["devices"]
        )


class MidiIn(_Client):
    _callback = None

    def ignore_types(self, **_):
        pass

    def open_port(self, index, name):
        super().open_port(index, name)
        if self._device:
            self._lines = (RIG / f"{self._device['id']}.played").open()
            self._lines.read()
            threading.Thread(target=self._deliver, daemon=True).start()

    def get_message(self):
        return None

    def set_callback(self, callback):
        self._callback = callback

    def cancel_callback(self):
        self._callback = None

    def _deliver(self):
        while self._device:
            while (callback := self._callback) and (line := self._lines.readline()):
                if line.startswith("["):
                    callback(json.loads(line), 0.0, None)
                else:  # The test wants to know when we get this far.
                    (RIG / line.strip()).touch()
            time.sleep(0.005)


class MidiOut(_Client):
    def send_message(self, message):
        if not self._is_working():
            self._error(ErrorType.DRIVER_ERROR, "sendMessage: error sending (MMRESULT 6).")
            return
        with (RIG / f"{self._device['id']}.heard").open("a") as file:
            file.write(f"{list(message)}\n")
