"""The level of the sound that a show hears, for a player to set the gain by."""

import math

from surprise_live.events import SOUND_INPUT_PORT, Sound
from surprise_live.messages import Level, LevelState

FLOOR_DECIBELS = -120.0
_PERIOD_SECONDS = 0.1
_SILENT_PEAK = 1e-4  # -80 dB, below any room that a microphone hears.
_CLIPPING_PEAK = 0.999
_HOLD_SECONDS = 2.0

_ADVICE = {
    "silent": "the sound input is silent; check its cable, its gain, --audio-channel, "
    "and that this program may use the microphone",
    "clipping": "the sound input is clipping; turn its gain down",
}


class Meter:
    def __init__(self) -> None:
        self._peak = 0.0
        self._sent = self._sounded = self._clipped = self._end = -math.inf
        self._level: Level | None = None

    def hear(self, sound: Sound, voice: str | None) -> Level | None:
        """A Level for each tenth of a second."""
        time = sound.time
        if sound.peak >= _SILENT_PEAK or abs(time - self._end) > _HOLD_SECONDS:
            self._sounded = time
        if sound.peak >= _CLIPPING_PEAK:
            self._clipped = time
        self._peak, self._end = max(self._peak, sound.peak), time
        if 0 <= time - self._sent < 0.9 * _PERIOD_SECONDS:  # Blocks come a little unevenly.
            return None
        decibels = 20 * math.log10(self._peak) if self._peak else FLOOR_DECIBELS
        self._sent, self._peak = time, 0.0
        decibels = round(max(decibels, FLOOR_DECIBELS), 1)
        is_live = sound.port == SOUND_INPUT_PORT
        self._level = Level(time, decibels, self._state(time), is_live, voice)
        return self._level

    def troubles(self, now: float) -> dict[str, bool]:
        """Whether each thing that a player can put right is wrong at present."""
        level = self._level
        state = level and level.is_live and now - level.time < _HOLD_SECONDS and level.state
        return {advice: state == cause for cause, advice in _ADVICE.items()}

    def _state(self, time: float) -> LevelState:
        if time - self._clipped < _HOLD_SECONDS:
            return "clipping"
        return "silent" if time - self._sounded >= _HOLD_SECONDS else "good"
