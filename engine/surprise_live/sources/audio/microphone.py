"""A sound input as a source, kept open through plugging and unplugging."""

import json

import numpy as np

from surprise_live.drivers.driver import Driver
from surprise_live.drivers.reports import Kind
from surprise_live.events import SOUND_INPUT_PORT, SOUND_RATE, Event, Sound, Unplug
from surprise_live.plugins import Health, Host, Source
from surprise_live.sound.ear import Ear
from surprise_live.sources.settings import SoundSettings

_DRIFT = 0.001  # The most by which a second of the device's clock is stretched to fit the show's.
# Of the first block only this is heard, so that each later one just completes a frame of notes.
_HEAD_START = 0.001
_GAP_SECONDS = 0.25  # Later than this, a block has lost some before it.


class Microphone(Source):
    """Times count the samples, since a block's own stamp wavers by a buffer or more."""

    def __init__(self, host: Host) -> None:
        self._host, self._settings = host, host.settings[SoundSettings]
        self._wanted = self._settings.audio if isinstance(self._settings.audio, str) else ""
        # Played once here, so that nothing compiles while sound is coming.
        Ear(SOUND_RATE, self._settings.instrument, SOUND_INPUT_PORT).finish()
        self._rate, self._channels = float(SOUND_RATE), 1
        self._ear: Ear | None = None
        job = {"wanted": self._wanted, "channel": self._settings.audio_channel}
        self._driver = Driver(host, self._hear, f"{__package__}.capture", job, "sound")

    def open(self) -> None:
        self._driver.open()

    def health(self) -> Health:
        return Health([SOUND_INPUT_PORT]) if self._ear else Health([], [self._wanted or "sound"])

    def close(self) -> None:
        self._driver.close()

    def _hear(self, kind: int, _number: int, stamp: float, body: bytes) -> None:
        host = self._host
        if kind == Kind.MESSAGE and self._ear:
            self._hear_block(self._ear, host.time_at(stamp), body)
        elif kind == Kind.OPENED:
            name, self._rate, self._channels = json.loads(body)
            self._ear = Ear(self._rate, self._settings.instrument, SOUND_INPUT_PORT)
            host.announce(f"listening to the sound of {name}")
        elif kind == Kind.CLOSED and self._ear:
            ear, self._ear = self._ear, None
            self._give([*ear.finish(), Unplug(host.now(), SOUND_INPUT_PORT)])

    def _hear_block(self, ear: Ear, end: float, body: bytes) -> None:
        block = np.frombuffer(body, np.float32).reshape(-1, self._channels)
        if is_first := ear.end == ear.origin:
            block = block[-round(_HEAD_START * self._rate) :]
        length = len(block) / self._rate
        lateness = end - (ear.end + length)
        if is_first or abs(lateness) > _GAP_SECONDS:
            if lateness > 0 and not is_first:
                self._host.dropped["stretches of sound"] += 1
            ear.origin += lateness
        else:
            ear.origin += min(max(lateness, -_DRIFT * length), _DRIFT * length)
        self._give(ear.hear(block))

    def _give(self, events: list[Event]) -> None:
        for event in events:
            now = self._host.now()
            event.time = min(max(event.time, 0), now)
            event.arrived = None if isinstance(event, Sound) else now
            self._host.score(event)
