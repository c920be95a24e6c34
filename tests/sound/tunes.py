"""Sound whose notes are known, and a JACK program that plays it."""

import io
import threading

import numpy as np
import soundfile

TUNE = [60, 62, 64, 65, 67, 69, 71, 72]
GAP = 0.4
LEAD_IN = 0.5
ONSETS = LEAD_IN + GAP * np.arange(len(TUNE))


def plucked(pitches=TUNE, rate=48_000):
    """Each of `pitches` may be a chord. Half a second of silence comes before and after."""
    time = np.arange(round(GAP * rate)) / rate
    envelope = np.minimum(time / 0.004, 1) * np.exp(-5 * time) * np.minimum((GAP - time) / 0.02, 1)

    def tone(chord):
        hertz = 440 * 2 ** ((np.atleast_1d(chord) - 69) / 12)
        partials = [(f * n, n**-1.3) for f in hertz for n in range(1, 11) if f * n < rate / 2]
        return sum(size * np.sin(2 * np.pi * f * time) for f, size in partials) / len(hertz)

    rest = np.zeros(round(LEAD_IN * rate))
    tones = [0.2 * envelope * tone(chord) for chord in pitches]
    return np.concatenate([rest, *tones, rest]).astype(np.float32)


def encoded(samples, rate=48_000, kind="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format=kind, subtype=subtype)
    return file.getvalue()


def save(path, samples=None, rate=48_000, kind="WAV", subtype=None):
    path.write_bytes(
        encoded(plucked(rate=rate) if samples is None else samples, rate, kind, subtype)
    )
    return path


class JackPlayer:
    """A client called `player`, with two outputs. It is silent until told to play."""

    def __init__(self, server):
        import jack

        self._client = jack.Client("player", no_start_server=True, servername=server.name)
        self._ports = [self._client.outports.register(f"out_{n}") for n in (1, 2)]
        self._unplayed = np.zeros((0, 2), np.float32)
        self._again = self._unplayed  # What follows that.
        self._played = threading.Event()
        self._client.set_process_callback(self._process)
        self._client.activate()

    def play(self, samples, *, wait=True, loop=False):
        self._played.clear()
        self._unplayed = np.broadcast_to(samples.reshape(len(samples), -1), (len(samples), 2))
        self._again = self._unplayed if loop else self._unplayed[:0]
        if wait:
            self._played.wait()

    def close(self):
        self._client.deactivate()
        self._client.close()

    def _process(self, frames):
        block = self._unplayed[:frames]
        for channel, port in enumerate(self._ports):
            port.get_array()[:] = np.pad(block[:, channel], (0, frames - len(block)))
        if len(block):
            self._unplayed = self._unplayed[frames:]
            if not len(self._unplayed):
                self._unplayed = self._again
                self._played.set()
