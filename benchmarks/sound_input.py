"""A recording played through JACK into a show: its CPU, and whether every sample came. Linux only.

python -m benchmarks.sound_input [--minutes N] [--instrument NAME] [--notes-only]
"""

import multiprocessing
import os
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
import soundfile
import soxr

from benchmarks.footprint import cpu_seconds
from benchmarks.paths import DATA
from surprise_live.live.settings import Layers
from surprise_live.live.show import Show
from surprise_live.sound.ear import Ear
from tests.jack import RATE, JackServer
from tests.sound.tunes import JackPlayer
from tests.support import OscReceiver

RECORDING = DATA / "audio" / "violin" / "john-garner_bwv1002_mov6.ogg"


def recording(seconds):
    samples, rate = soundfile.read(RECORDING, dtype="float32")
    return np.resize(np.trim_zeros(soxr.resample(samples, rate, RATE)), round(seconds * RATE))


def play(seconds, pipe):
    with closing(JackPlayer(JackServer())) as player:
        samples = recording(seconds)
        pipe.send("ready")
        pipe.recv()
        player.play(samples)
        pipe.send("played")
        pipe.recv()


def listen(pipe, options):
    """Returns the percentage of a core that the show and its driver took, and what they heard."""
    heard, hear = [], Ear.hear

    def tapped(ear, block):
        heard.append(block)
        return hear(ear, block)

    layers = Layers.read(options, audio="player", audio_channel=1, quiet=True, port=0)
    with patch.object(Ear, "hear", tapped), Show(layers, print) as show:
        processes = [os.getpid(), *capturing_processes()]
        pipe.send("play")
        start, before = time.perf_counter(), sum(map(cpu_seconds, processes))
        show.run_until(pipe.poll)
        share = (sum(map(cpu_seconds, processes)) - before) / (time.perf_counter() - start)
        time.sleep(0.5)
    return 100 * share, np.trim_zeros(np.concatenate(heard)[:, 0])


def capturing_processes():
    listings = Path("/proc/self/task").glob("*/children")
    children = [pid for listing in listings for pid in listing.read_text().split()]
    return [pid for pid in children if b"capture" in Path(f"/proc/{pid}/cmdline").read_bytes()]


@click.command(help=__doc__)
@click.option("--minutes", default=10.0, show_default=True)
@click.option("--instrument", default="line", show_default=True)
@click.option("--notes-only", is_flag=True, help="Leave out --listen sound.")
def main(minutes, instrument, notes_only):
    with JackServer() as jack, OscReceiver() as osc:
        os.environ["JACK_DEFAULT_SERVER"] = jack.name
        jack.start()
        ours, theirs = multiprocessing.Pipe()
        player = multiprocessing.get_context("spawn").Process(
            target=play, args=[60 * minutes, theirs]
        )
        player.start()
        ours.recv()
        options = {
            "instrument": instrument,
            "osc": osc.port,
            "listen": ["sound"] * (not notes_only),
        }
        share, heard = listen(ours, options)
        ours.send("over")
        player.join()
    played = np.trim_zeros(recording(60 * minutes))
    verdict = "bit for bit" if np.array_equal(heard, played) else "NOT as they were played"
    click.echo(
        f"{share:.1f}% of a core. {len(heard):,} of {len(played):,} samples came, {verdict}."
    )


if __name__ == "__main__":
    main()
