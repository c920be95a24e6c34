"""The driver process of a sound input. It passes blocks on until the device goes, and then ends.

PortAudio lists devices only as it starts, so the next process is the one that finds it again.
"""

import json
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from surprise_live.drivers.reports import Kind, Reporter, run_driver
from surprise_live.mailbox import LOOK_SECONDS, STALL_LOOKS, Mailbox
from surprise_live.midi.patchbay import Jack
from surprise_live.sources.audio import devices

_BLOCK_SECONDS = 0.01  # One frame of the note finder. Waking for less would only cost CPU.
_MIXED_CHANNELS = 2


def serve(reporter: Reporter, wanted: str, channel: int | None) -> None:
    """OPENED gives the name, rate and channels, and each MESSAGE a block of float32 frames."""
    device = devices.find(wanted, devices.inputs())
    if device is None:
        missing = f"no sound input named {wanted!r}" if wanted else "no sound input"
        reporter.tell(Kind.STOPPED, f"there is {missing} (surprise-live ports lists them)")
    elif (channel or 1) > device.channels:
        reporter.tell(Kind.STOPPED, f"there is no channel {channel} on {device.describe()}")
    else:
        _capture(reporter, device, channel)
        reporter.tell(Kind.STOPPED, f"{device.name} has gone")


def _capture(reporter: Reporter, device: devices.Device, channel: int | None) -> None:
    blocks: Mailbox[tuple[float, bytes]] = Mailbox()
    channels = channel or min(device.channels, _MIXED_CHANNELS)

    def receive(frames: Any, *_: object) -> None:
        stamp, samples = time.perf_counter(), memoryview(frames).cast("f")
        blocks.post((stamp, (samples[channel - 1 :: channel] if channel else samples).tobytes()))

    stream = devices.portaudio().RawInputStream(
        device.rate,
        round(device.rate * _BLOCK_SECONDS),
        device.number,
        channels,
        "float32",
        "low",
        callback=receive,
    )
    stream.start()
    is_connected = _jack_connection() if device.system.startswith("JACK") else lambda: True
    opened = [device.name[:100], stream.samplerate, 1 if channel else channels]
    reporter.tell(Kind.OPENED, json.dumps(opened, ensure_ascii=False))

    show = threading.Thread(target=sys.stdin.buffer.read, daemon=True)  # It ends with the show.
    show.start()
    empty_looks, looked = 0, 0.0
    while show.is_alive() and empty_looks < STALL_LOOKS:
        block = blocks.take(LOOK_SECONDS)
        empty_looks = 0 if block else empty_looks + 1
        if block:
            reporter.send(Kind.MESSAGE, 0, *block)
        if time.perf_counter() - looked > 2 * LOOK_SECONDS:
            looked = time.perf_counter()
            reporter.tell_alive()
            if not (stream.active and is_connected()):
                return


def _jack_connection() -> Callable[[], bool]:
    """When a JACK program leaves, the stream carries on with silence, and never reconnects."""
    jack = Jack()
    ours = devices.jack_client_name()
    return lambda: not jack.has_stopped and jack.has_audio_input(ours)


if __name__ == "__main__":
    run_driver(serve, "sound")
