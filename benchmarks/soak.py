"""A million notes of real performances, to 50 WebSocket clients of which 5 are frozen. Linux only.

python -m benchmarks.soak [--notes N]

The notes go in over OSC as fast as the readers take them, and every one is scored. Between
stretches, latency to OSC is timed at stage pace, in turns with a second show that has no clients.
"""

import argparse
import multiprocessing
import selectors
from collections import defaultdict
from contextlib import ExitStack
from itertools import cycle, islice
from time import perf_counter, sleep

from benchmarks.footprint import resident_megabytes
from benchmarks.paths import DATA
from surprise_live import limits
from surprise_live.bench import wire
from surprise_live.bench.timing import race, table
from surprise_live.events import NoteOff, NoteOn
from surprise_live.sources.library import find_files
from surprise_live.take import open_take

READERS, FROZEN, STRETCHES, TIMED_NOTES = 45, 5, 5, 250
AHEAD = 200  # How many notes the slowest reader may be behind before the next is played.


def performances():
    """For each note, the datagrams that end with its key-down."""
    notes, waiting = [], []
    for source in find_files([DATA / "test" / "performances.zip"]):
        for event in open_take(source).events():
            if isinstance(event, NoteOff):
                waiting.append(wire.osc_note(event.pitch, 0))
            elif isinstance(event, NoteOn):
                notes.append([*waiting, wire.osc_note(event.pitch, event.velocity)])
                waiting = []
    return notes


def read_forever(port, counts, ready):
    """All the reading clients, in one process. Each counts the notes that it is sent."""
    selector, tails = selectors.DefaultSelector(), [b""] * READERS
    for number in range(READERS):
        selector.register(wire.websocket(port), selectors.EVENT_READ, number)
    ready.set()
    while True:
        for key, _ in selector.select():
            data = tails[key.data] + wire.receive(key.fileobj)
            counts[key.data] += data.count(wire.JSON_NOTE)
            tails[key.data] = data[1 - len(wire.JSON_NOTE) :]


def flood(server, notes, counts):
    """Returns how many were answered over OSC; a lost one would end the run with a time-out."""
    heard, answered, start = min(counts), 0, perf_counter()
    wire.drain(server.osc)
    for datagrams in notes:
        for datagram in datagrams:
            server.send_osc(datagram)
        while wire.OSC_NOTE not in server.osc.recv(2048):
            pass
        answered += 1
        while answered % 50 == 0 and (
            heard + answered - min(counts) > AHEAD
            or answered > (perf_counter() - start) * 0.9 * limits.NOTES_PER_SECOND
        ):
            sleep(0.001)
    return answered


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=1_000_000)
    stretch = parser.parse_args().notes // STRETCHES
    notes, samples, memory = cycle(performances()), defaultdict(list), []
    counts, ready = multiprocessing.RawArray("q", READERS), multiprocessing.Event()

    with ExitStack() as stack:
        crowded, alone = (
            stack.enter_context(wire.show("--all-notes", "--quiet")) for _ in range(2)
        )
        readers = multiprocessing.Process(target=read_forever, args=[crowded.port, counts, ready])
        readers.start()
        stack.callback(readers.kill)
        ready.wait()
        contenders = [
            wire.over_osc("to OSC, 50 clients", crowded),
            wire.over_osc("to OSC, no clients", alone),
        ]
        played, start = 0, perf_counter()
        for _ in range(STRETCHES):
            for _ in range(FROZEN):  # The last five have been cut off by now.
                stack.enter_context(wire.websocket(crowded.port, receive_buffer=4096))
            sleep(0.2)
            for name, seconds in race(contenders, TIMED_NOTES).items():
                samples[name] += seconds
            sleep(0.2)
            before = list(counts)
            answered = flood(crowded, islice(notes, stretch), counts)
            sleep(1)
            missed = sum(stretch - (now - then) for now, then in zip(counts, before, strict=True))
            memory.append(resident_megabytes(crowded.process.pid))
            played += answered
            print(
                f"{played:9,} notes answered over OSC after {perf_counter() - start:4.0f} s; "
                f"{missed} missed by readers; {memory[-1]:.1f} MB",
                flush=True,
            )
    print(f"\nMemory moved by {max(memory) - min(memory):.1f} MB.\n\n{table(samples)}")


if __name__ == "__main__":
    main()
