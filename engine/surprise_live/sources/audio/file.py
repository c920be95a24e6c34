"""A file of sound as a stream of events, in flat memory."""

import io
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from operator import attrgetter
from pathlib import Path
from typing import IO

import soundfile

from surprise_live import limits
from surprise_live.errors import SurpriseError
from surprise_live.events import SOUND_FILE_PORT, Event, Sound, Unplug
from surprise_live.sound.ear import Ear
from surprise_live.sound.resampling import Samples
from surprise_live.sources.audio.formats import unreadable_format
from surprise_live.sources.settings import SoundSettings

Content = bytes | Path | Callable[[], IO[bytes]]

_BLOCK_SECONDS = 0.1
_DISORDER_SECONDS = 0.5  # More than either resampler of an Ear holds back.
_RUN_UP_SECONDS = 2.0
_MISSING_SECONDS = 0.2  # An MP3's stated length may be a little out.
_UNKNOWN_LENGTH = 1 << 62
# In libsndfile's log. A program that streamed the file out gave a size of 0, or the largest.
_CUT_SHORT = re.compile(
    r"(data|SSND|Riff size) : (?!0 |4294967295 )\d+ \(should be|ended unexpectedly"
)
_REMEDY = "save it again as WAV, FLAC, Ogg, Opus, MP3 or AIFF"

_arrival = attrgetter("arrival")


class SoundFile:
    """Whatever its header shows to be wrong is refused here. `warnings` grow as it is read."""

    def __init__(self, content: Content, start: bytes, settings: SoundSettings) -> None:
        if not start:
            raise SurpriseError("the file is empty; restore a copy")
        if name := unreadable_format(start):
            raise SurpriseError(f"{name} cannot be read; {_REMEDY}")
        self.warnings: set[str] = set()
        self._content, self._settings = content, settings
        with self._open() as file:
            self._rate, frames, channels = file.samplerate, file.frames, file.channels
        self._seconds = frames / self._rate if frames < _UNKNOWN_LENGTH else 0
        self._is_mixed = channels > 1 and not settings.audio_channel
        if not frames:
            raise SurpriseError("it holds no sound; restore a copy")
        lowest, highest = limits.SOUND_RATES
        if not lowest <= self._rate <= highest:
            raise SurpriseError(
                f"its rate is {self._rate:,} Hz; resample it to between {lowest:,} and {highest:,}"
            )
        _check_length(self._seconds)
        if (settings.audio_channel or 1) > channels:
            raise SurpriseError(
                f"it has no channel {settings.audio_channel}, only {channels}; "
                "lower --audio-channel, or leave it out"
            )

    def events(self, start: float = 0) -> Iterator[Event]:
        """In order of arrival, with each block of Sound before the notes that are found in it.

        What comes well before `start`, in seconds, is not heard.
        """
        ear = Ear(self._rate, self._settings.instrument, SOUND_FILE_PORT)
        waiting, is_silent = list[Event](), True
        for block in self._blocks():
            _check_length(ear.end)
            if ear.end < start - _RUN_UP_SECONDS:
                ear.origin += len(block) / self._rate
                continue
            events = ear.hear(block)
            is_silent &= not any(isinstance(e, Sound) and e.samples.any() for e in events)
            waiting = sorted(waiting + events, key=_arrival)
            settled = bisect_left(waiting, ear.end - _DISORDER_SECONDS, key=_arrival)
            yield from waiting[:settled]
            del waiting[:settled]
        yield from sorted(waiting + ear.finish(), key=_arrival)
        yield Unplug(ear.end, SOUND_FILE_PORT)
        if (missing := self._seconds - ear.end) > _MISSING_SECONDS:
            self.warnings.add(
                f"damaged or cut short: {missing:.1f} s of its sound cannot be read, "
                "and any times after the damage are early"
            )
        if is_silent and not start:
            cause = ", or its channels cancel; --audio-channel picks one" * self._is_mixed
            self.warnings.add(f"it is silent{cause}")

    def _blocks(self) -> Iterator[Samples]:
        channel, size = self._settings.audio_channel, round(_BLOCK_SECONDS * self._rate)
        with self._open() as file:
            try:
                while len(block := file.read(size, "float32", always_2d=True)):
                    yield block[:, channel - 1 : channel] if channel else block
            except soundfile.LibsndfileError:
                self.warnings.add("the sound is damaged; read as far as the damage")
                self._seconds = 0
            if _CUT_SHORT.search(file.extra_info):
                self.warnings.add("the sound is cut short; read as far as it goes")

    @contextmanager
    def _open(self) -> Iterator[soundfile.SoundFile]:
        with ExitStack() as opened:
            content = self._content
            if isinstance(content, bytes):
                source: Path | IO[bytes] = _Memory(content)
            else:
                source = content if isinstance(content, Path) else opened.enter_context(content())
            try:
                file = opened.enter_context(_Stream(source))
            except soundfile.LibsndfileError as error:
                cause = error.error_string.rstrip(".").lower()
                raise SurpriseError(f"its sound cannot be read ({cause}); {_REMEDY}") from error
            yield file


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Or soundfile would seek after each block, which garbles MP3 and Opus."""
        return False


class _Memory(io.BytesIO):
    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        """A damaged header can point before the start, and libsndfile cannot take an exception."""
        return super().seek(max(offset, 0) if whence == io.SEEK_SET else offset, whence)


def _check_length(seconds: float) -> None:
    if seconds > limits.SOUND_HOURS * 3600:
        raise SurpriseError(f"longer than {limits.SOUND_HOURS} hours; split the file")
