"""What the `sound` listener costs: on a file beside librosa, and in a running show."""

import argparse
import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import librosa
import numpy as np

from benchmarks.paths import DATA
from benchmarks.studies.report import table
from benchmarks.studies.sound.material import read
from benchmarks.studies.sound.measures import frames_of
from surprise_live.events import SOUND_RATE, Sound
from surprise_live.live.settings import Layers
from surprise_live.live.show import Show
from surprise_live.plugins import HOP
from surprise_plugins.listeners.sound.listener import CHANNELS, SoundListener
from surprise_plugins.listeners.sound.partials import PARTIALS_STEP

_SHARED = "amplitude$|onset_strength|centroid|flatness|mfcc|contrast|chroma|tonnetz"
_SHOWS = {
    "No listener": {},
    "--listen sound": {"listen": ["sound"]},
    "and --send-signal '*'": {"listen": ["sound"], "send_signal": ["*"]},
}


def ours(names: list[str], sound: np.ndarray) -> None:
    SoundListener().hear_sound(frames_of(sound), names)


def with_librosa(sound: np.ndarray) -> None:
    """At its best: it shares spectra as ours does, and is spared from estimating the tuning."""
    feature = librosa.feature
    magnitude = np.abs(librosa.stft(sound, n_fft=2048, hop_length=HOP))
    mel = librosa.power_to_db(feature.melspectrogram(S=magnitude**2, sr=SOUND_RATE))
    feature.rms(y=sound, hop_length=HOP)
    librosa.onset.onset_strength(S=mel)
    feature.spectral_centroid(S=magnitude, sr=SOUND_RATE)
    feature.spectral_flatness(S=magnitude)
    feature.mfcc(S=mel, n_mfcc=13)
    feature.spectral_contrast(S=magnitude, sr=SOUND_RATE)
    hop = PARTIALS_STEP * HOP
    chroma = feature.chroma_stft(y=sound, sr=SOUND_RATE, n_fft=8192, hop_length=hop, tuning=0)
    feature.tonnetz(chroma=chroma)


def on_a_file(sound: np.ndarray, rounds: int) -> list[dict]:
    shared = [name for name in CHANNELS if re.match(f"sound_({_SHARED})", name)]
    contenders: dict[str, Callable[[np.ndarray], None]] = {
        f"librosa, {len(shared)} channels": with_librosa,
        "Ours, the same": partial(ours, shared),
        "Ours, all 97 and surprisal": partial(ours, list(CHANNELS)),
    }
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):  # The first is not counted.
        for name, run in contenders.items():
            started = time.process_time()
            run(sound)
            seconds[name].append(time.process_time() - started)
    scale = 1000 * SOUND_RATE / len(sound)
    return [
        {"On a file": name, "CPU ms a second": scale * np.median(each[1:])}
        for name, each in seconds.items()
    ]


def in_a_show(sound: np.ndarray, options: dict) -> float:
    """The whole process's percentage of a core, with blocks of one frame, and no notes."""
    with Show(Layers.read(options, None, keyboards=False, quiet=True, port=0), print) as show:
        session = show.session
        start, started = session.now(), time.process_time()
        for number, frame in enumerate(frames_of(sound)):
            moment = start + number * HOP / SOUND_RATE
            time.sleep(max(session.seconds_until(moment + HOP / SOUND_RATE), 0))
            session.score(Sound(moment, frame))
        return 100 * (time.process_time() - started) / (session.now() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", type=Path, default=DATA / "audio/unlabelled/vibe-ace.ogg")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    sound = read(arguments.file, 0, arguments.seconds)
    print(table(on_a_file(sound, arguments.rounds)), end="\n\n")
    rows = [{"In a show": name, "% of a core": in_a_show(sound, o)} for name, o in _SHOWS.items()]
    print(table(rows))


if __name__ == "__main__":
    main()
