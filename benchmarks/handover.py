"""From a JACK port to OSC: a bare RtMidi relay and a show, side by side. Then, what bursts lose.

python -m benchmarks.handover [--notes N] [--frames N] [--bursts N] [-- OPTIONS FOR THE SHOW]

Times run from the start of the JACK cycle that carries the key, so they leave out the wait for that
cycle, which is up to one period for any program. The server asks for real-time scheduling.
"""

import ctypes
import multiprocessing
import os
import socket
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from itertools import cycle
from pathlib import Path

import click
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg

from surprise_live.bench import wire
from surprise_live.bench.timing import melody, race, table
from surprise_live.events import NoteOn
from surprise_live.midi import patchbay, system
from surprise_live.take import open_path
from tests.jack import RATE, JackServer, bursts, with_busy_predictor
from tests.support import OscReceiver, Running, read_log

ADDRESS = "/surprise/key"
HOLD_SECONDS = 0.04


def relay(port, ready):
    """The least that Python can do: each key becomes a ready-made datagram, in the callback."""
    out = socket.socket(type=socket.SOCK_DGRAM)
    datagrams = [build_msg(ADDRESS, [pitch]).dgram for pitch in range(128)]
    ports = system.System("in", "jack")
    [keyboard] = [found for found in ports.ports() if found.name.startswith("Bare")]
    with closing(ports.open(keyboard)) as client:
        client.listen(lambda key: key[2] and out.sendto(datagrams[key[1]], ("127.0.0.1", port)))
        ready.send(True)
        ready.recv()


class CycleClock(patchbay.Jack):
    def seconds_into_cycle(self):
        return self._library.jack_frames_since_cycle_start(ctypes.c_void_p(self._client)) / RATE


def contender(name, keyboard, osc, size, clock, period):
    notes = melody()
    answer = build_msg(ADDRESS, []).dgram.partition(b",")[0]

    def seconds_to_answer(pitches):
        start = time.perf_counter()
        keyboard.keys((pitch, 80) for pitch in pitches)
        while True:
            datagram = osc.recv(1 << 16)
            if datagram.startswith(answer):
                into_cycle, elapsed = clock.seconds_into_cycle(), time.perf_counter() - start
                if OscMessage(datagram).params[0] == pitches[-1]:
                    whole_cycles = max(0, (elapsed - into_cycle) // period)
                    return min(elapsed, into_cycle + whole_cycles * period)

    def play():
        top = next(notes)[0] + 12
        pitches = range(top - 3 * (size - 1), top + 1, 3)
        wire.drain(osc)
        try:
            return {name: seconds_to_answer(pitches)}
        except TimeoutError:
            click.echo(f"{name}: no answer")
            return {}
        finally:
            time.sleep(HOLD_SECONDS)
            keyboard.keys((pitch, 0) for pitch in pitches)

    osc.settimeout(2)
    return play


def start_show(stack, *options, **process):
    show = Running("--midi-api", "jack", "--quiet", *options, **process)
    stack.callback(show.kill)
    stack.callback(show.interrupt)
    return show.wait_until_serving()


def time_keys(jack, frames, notes, options):
    with ExitStack() as stack:
        clock = stack.enter_context(closing(CycleClock()))
        rigs = {
            name: (
                stack.enter_context(jack.open_output("keys", virtual=True, client_name=name)),
                stack.enter_context(OscReceiver()),
            )
            for name in ("Bare", "Show")
        }
        ours, theirs = multiprocessing.Pipe()
        bare = multiprocessing.get_context("spawn").Process(
            target=relay, args=[rigs["Bare"][1].port, theirs]
        )
        bare.start()
        stack.callback(bare.join)
        stack.callback(ours.send, False)
        ours.recv()
        target = rigs["Show"][1].port
        show = start_show(stack, "--input", "Show:keys", "--osc", target, *options)
        show.wait_for("listening to Show")
        contenders = [
            contender(f"{label}, {name.lower()}", *rig, size, clock, frames / RATE)
            for label, size in (("one key", 1), ("last of ten keys", 10))
            for name, rig in rigs.items()
        ]
        return table(race(contenders, notes))


def count_losses(jack, count):
    """A witness that runs no Python in the cycle tells what JACK itself delivered."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        piano = stack.enter_context(jack.open_output("keys", virtual=True, client_name="Piano"))
        witness = stack.enter_context(jack.open_input("Piano:keys"))
        stack.enter_context(jack.open_input("in", virtual=True, client_name="Synth"))
        osc, take = stack.enter_context(OscReceiver()), folder / "take.jsonl"
        show = start_show(
            stack, "--model", "busy", "--all-notes", "--osc", osc.port, "--jsonl", folder / "log",
            "--record", take, "--midi-out", "synth", env=with_busy_predictor(folder),
        )  # fmt: skip
        show.wait_for("listening to Piano")
        client = stack.enter_context(show.connect())
        # Every other burst comes while the model is still busy with the one before.
        for chord, rest in zip(chords := bursts(count), cycle([0.05, 0.5]), strict=False):
            piano.keys(chord)
            time.sleep(HOLD_SECONDS)
            piano.keys((pitch, 0) for pitch, _ in chord)
            time.sleep(rest)
        _read_until_quiet(client)
        show.interrupt()
        ignored = read_log(folder / "log", "status")[-1]["ignored"]
        sent = Counter(key for chord in chords for key in chord)
        delivered = Counter((m.note, m.velocity) for m in witness.iter_pending() if m.velocity)
        keys = (key for key in open_path(take).events() if isinstance(key, NoteOn))
        heard = Counter((key.pitch, key.velocity) for key in keys)
    return (
        f"Of {sent.total()} keys in bursts of 32, the show missed {(sent - heard).total()} "
        f"and made up {(heard - sent).total()}. The witness missed {(sent - delivered).total()}.\n"
        f"Ignored on purpose: {ignored or 'nothing'}"
    )


def _read_until_quiet(client):
    """Until a second passes without a key."""
    last = time.perf_counter()
    with suppress(TimeoutError):
        while time.perf_counter() - last < 1:
            if '"type":"key"' in client.recv(1):
                last = time.perf_counter()


@click.command(help=__doc__)
@click.option("--notes", default=500, show_default=True, help="For each row.")
@click.option("--frames", default=[64, 256], multiple=True, show_default=True, help="The period.")
@click.option("--bursts", "count", default=50, show_default=True)
@click.argument("options", nargs=-1)
def main(notes, frames, count, options):
    for period in frames:
        with JackServer(period, stage=True) as jack:
            os.environ["JACK_DEFAULT_SERVER"] = jack.name
            jack.start()
            click.echo(f"\n{period} frames, {1000 * period / RATE:.2f} ms")
            if notes:
                click.echo(time_keys(jack, period, notes, options))
            if count:
                click.echo(count_losses(jack, count))


if __name__ == "__main__":
    main()
