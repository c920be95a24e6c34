"""Two hands at their own pace: the Engine beside ONNX Runtime, and a show beside an echo.

python -m benchmarks.two_hands [--seconds N] [--only engine|wire]

Each contender in turn plays the same passage of each of 24 performances, with chords as bursts.
"""

import os
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from time import perf_counter

import click
import numpy as np
import soundfile
import soxr

from benchmarks import peers
from benchmarks.footprint import LISTENERS, resident_megabytes
from benchmarks.paths import DATA
from benchmarks.performances import in_time, passages
from surprise_live import Engine
from surprise_live.bench import wire
from surprise_live.bench.timing import table
from surprise_live.events import SWITCH_ON, Control, NoteOff, NoteOn
from surprise_live.model.harmony.loading import BUNDLED as HARMONY
from surprise_live.model.store import BUNDLED, ModelFile
from surprise_live.scoring.chords import CHORD_SECONDS
from tests.jack import RATE, JackServer
from tests.sound.tunes import JackPlayer

OURS, THEIRS = "key-down to both expectations", "ONNX Runtime's bare int8 steps"
EVERY, FIRST = "every key", "a chord's first key"
SOUND = DATA / "audio" / "violin" / "john-garner_bwv1002_mov6.ogg"
_KEY, _NOTE = b"/surprise/key\0", b"/surprise/note\0"


def play_engine(engine, bursts, record):
    """Preparing comes when a burst is over, so a chord's later keys pay for it themselves."""
    for burst in bursts:
        for place, event in enumerate(burst.events):
            start = perf_counter()
            match event:
                case NoteOn():
                    note = engine.note_on(event.pitch, event.time, event.velocity)
                    _ = engine.expectation, engine.next_keys
                    record(place, perf_counter() - start, note is not None)
                case NoteOff():
                    engine.note_off(event.pitch, event.time)
                case Control():
                    engine.sustain(event.value >= SWITCH_ON, event.time)
        engine.prepare()


def time_engines(seconds):
    """The peer steps the harmony's network at each key, and the melody's at each melody note."""
    samples, engine = defaultdict(list), Engine()
    networks = [ModelFile.load(path).arrays for path in (HARMONY, BUNDLED)]
    steps = [
        (peers.Onnx(arrays, int8=True).step, peers.random_inputs(arrays, 1)[0])
        for arrays in networks
    ]
    verdicts = []

    def file(name, place, seconds):
        for keys in (EVERY, FIRST)[: 1 + (place == 0)]:
            samples[f"{keys}: {name}"].append(seconds)

    def record(place, seconds, is_melody):
        file(OURS, place, seconds)
        verdicts.append(is_melody)

    def end_chord(until):  # As a show does, once no key can join it.
        if until > engine.onset + CHORD_SECONDS:
            engine.end_chord()

    for before, passage in passages(seconds):
        engine.reset()
        play_engine(engine, before, lambda *_: None)
        play_engine(engine, in_time(passage, end_chord), record)
        for burst in in_time(passage):
            for place in range(len(burst.keys)):
                start = perf_counter()
                for step, inputs in steps[: 1 + verdicts.pop(0)]:
                    step(inputs)
                file(THEIRS, place, perf_counter() - start)
    return samples, [(f"{keys}: {OURS}", f"{keys}: {THEIRS}") for keys in (EVERY, FIRST)]


def play_over_osc(name, server, passage, samples, answer):
    """Times run from the moment before a burst's first datagram is sent."""
    held = set()
    for burst in in_time(passage):
        notes = [event for event in burst.events if not isinstance(event, Control)]
        datagrams = [wire.osc_note(key.pitch, getattr(key, "velocity", 0)) for key in notes]
        held = (held - {key.pitch for key in notes}) | {key.pitch for key in burst.keys}
        wire.drain(server.osc)
        start, answered = perf_counter(), []
        for datagram in datagrams:
            server.send_osc(datagram)
        while len(answered) < len({key.pitch for key in burst.keys}):
            datagram = server.osc.recv(2048)
            if datagram.startswith(answer) and (answer == _KEY or datagram[-1]):
                answered.append(perf_counter() - start)
            elif datagram.startswith(_NOTE) and not answered:
                samples[f"{name}: `/surprise/note` of {FIRST}"].append(perf_counter() - start)
        samples[f"{name}: {FIRST}"] += answered[:1]
        samples[f"{name}: {EVERY}"] += answered
    for pitch in held:
        server.send_osc(wire.osc_note(pitch, 0))


def time_shows(seconds):
    samples = defaultdict(list)
    samples_of_sound, rate = soundfile.read(SOUND, dtype="float32")
    sound = soxr.resample(samples_of_sound, rate, RATE)
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        jack = stack.enter_context(JackServer(256, stage=True))
        os.environ["JACK_DEFAULT_SERVER"] = jack.name
        jack.start()
        player = stack.enter_context(closing(JackPlayer(jack)))
        everything = [*LISTENERS, "--listen=sound", "--audio=player", "--record", folder]
        everything += ["--jsonl", f"{folder}/log"]
        rigs = {
            "bare echo": (wire.echo, [], b"/note"),
            "defaults": (wire.show, [], _KEY),
            "everything on": (wire.show, everything, _KEY),
        }
        for name, (start, options, answer) in rigs.items():
            with start(*options) as server:
                time.sleep(2)
                for _, passage in passages(seconds):
                    player.play(sound, wait=False)
                    play_over_osc(name, server, passage, samples, answer)
                click.echo(f"{name}: {resident_megabytes(server.process.pid):.0f} MB resident")
    return samples, [
        (f"defaults: {ours}", f"bare echo: {theirs}")
        for ours, theirs in [
            (FIRST, FIRST),
            (EVERY, EVERY),
            (f"`/surprise/note` of {FIRST}", FIRST),
        ]
    ]


@click.command(help=__doc__)
@click.option("--seconds", default=3.0, show_default=True, help="Of each performance.")
@click.option("--only", type=click.Choice(["engine", "wire"]))
def main(seconds, only):
    for part, measure in {"engine": time_engines, "wire": time_shows}.items():
        if only in (None, part):
            samples, pairs = measure(seconds)
            click.echo(f"\n{table(samples)}\n")
            for ours, theirs in pairs:
                ratios = [f(samples[theirs]) / f(samples[ours]) for f in (np.median, np.mean)]
                count = len(samples[ours])
                click.echo(
                    f"{theirs} over {ours} ({count}): p50 {ratios[0]:.2f}, mean {ratios[1]:.2f}"
                )


if __name__ == "__main__":
    main()
