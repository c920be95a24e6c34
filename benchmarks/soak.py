"""A million keys through a show with everything on, while its settings change. Linux only.

python -m benchmarks.soak [--keys N] [--reload-every N]

Real two-handed performances, with releases and pedal, go in through a JACK MIDI port, and a violin
through a sound input. Keys under 5 ms apart are one chord, so a single flood would have few chords.
Instead eight players, each a voice, strike their next chords together, as often as the show keeps
up. OSC and 45 WebSocket clients must each get every key, in order. Five more clients never read.

A driver's resident memory includes JACK's shared 100 MB or so. A start that compiles adds to the
show's, so run a few keys first.
"""

import json
import multiprocessing
import os
import re
import selectors
import struct
import tempfile
import threading
import time
from contextlib import ExitStack, closing, suppress
from itertools import cycle
from pathlib import Path
from zlib import crc32

import click
from websockets.sync.client import connect

from benchmarks.footprint import resident_megabytes
from benchmarks.performances import PERFORMANCES, bursts
from benchmarks.sound_input import recording
from surprise_live.bench import wire
from surprise_live.events import SUSTAIN, NoteOff, NoteOn
from surprise_live.sources.library import find_files
from tests.jack import JackServer
from tests.sound.tunes import JackPlayer
from tests.support import frozen_client

PLAYERS, READERS, FROZEN, REPORTS = 8, 45, 5, 20
_ROUND_SECONDS = 0.008  # The least from one chord of a player's to the next.
_KEYS_AHEAD, _CHORDS_AHEAD = 120, 8  # Of the slowest receiver, and of the first player's signals.
_PATIENCE = 60
_ON, _OFF, _CONTROL = 0x90, 0x80, 0xB0

# With its frame's header, or the held keys in each `hello` would count again.
_JSON_KEY = re.compile(
    rb'\x81~\0.\{"type":"key","time":[^,]+,"pitch":(\d+),"velocity":[1-9]\d*,"voice":"p', re.DOTALL
)
_LONGEST_MATCH = 100
_FIRST_PLAYER = b"/surprise/voice/p1/"
_FLOAT = struct.Struct(">f")
# A stretch is counted when the sound's clock lags, as a dummy JACK's does on a busy machine.
_DUE_TO_THE_SOAK = "frozen WebSocket clients", "stretches of sound"


def settings(revision):
    """Each differs from the last in a signal, a mapping and a listener."""
    listeners = ["key", "familiarity", "style", "sound"] + ["consonance"] * (revision % 2 == 0)
    voices = ", ".join(f'{{name = "p{n}", channels = {n}}}' for n in range(1, PLAYERS + 1))
    return f"""
        listen = {listeners}
        signal_rate = 10  # The keys bring hundreds of readings a second.
        voice = [{voices}]
        signal.chords.formula = "chord_position + 1"
        signal.revision.formula = "{revision} + known(mean(level, {1 + revision % 7}), 0) / 2"
        [[mapping]]
        signal = "level"
        voice = "p1"
        address = "/mapped"
        range = [{revision}, {revision + 0.5}]
        smoothing = {revision % 3 / 10}
    """


def chords(performances, channel):
    """For ever: the MIDI messages that end with the keys of a player's next chord."""
    held, messages = set(), []

    def release(pitches):
        messages.extend((_OFF | channel, pitch, 0) for pitch in held & pitches)
        held.difference_update(pitches)

    for performance in cycle(performances):
        for burst in performance:
            for event in burst.events:
                if isinstance(event, NoteOn | NoteOff):
                    release({event.pitch})  # A held key that is struck so soon again is a double.
                else:
                    messages.append((_CONTROL | channel, SUSTAIN, event.value))
                if isinstance(event, NoteOn):
                    messages.append((_ON | channel, event.pitch, event.velocity))
                    held.add(event.pitch)
            if burst.keys:
                yield messages
                messages = []
        release(set(held))


def read_forever(port, counts, checksums, ready):
    """All the reading clients, in one process. Parsing each one's JSON would take too long."""
    selector, tails = selectors.DefaultSelector(), [b""] * READERS
    for number in range(READERS):
        selector.register(wire.websocket(port), selectors.EVENT_READ, number)
    ready.set()
    while True:
        for client, _, _, number in (key for key, _ in selector.select()):
            data, end = tails[number] + wire.receive(client, 1 << 20), 0
            if data == tails[number]:
                selector.unregister(client)
            for key in _JSON_KEY.finditer(data):
                checksums[number], end = crc32(key[1], checksums[number]), key.end()
                counts[number] += 1
            tails[number] = data[max(end, len(data) - _LONGEST_MATCH) :]
        time.sleep(0.005)  # Fewer, larger reads leave more of the machine to the show.


class OscTally:
    """What has come over OSC."""

    def __init__(self, receiver):
        self.keys = self.checksum = self.notes = self.chords = self.found_in_sound = 0
        self.chords_unread = 0  # Of the first player's, by its signals.
        self.signal = self.mapping = None  # The revision that each was last seen to have.
        self._receiver, self._first_chords = receiver, 0
        receiver.setblocking(False)

    def read(self):
        with suppress(BlockingIOError):
            while True:
                datagram = self._receiver.recv(2048)
                if datagram.startswith(_FIRST_PLAYER) or b"/signal/" not in datagram:
                    self._count(datagram)

    def _count(self, datagram):
        match datagram[: datagram.index(0)].split(b"/")[1:]:
            case [_, _, b"sound", b"key"]:
                self.found_in_sound += 1
            case [_, _, b"sound", *_]:
                pass
            case [_, _, _, b"key"]:
                self.keys += 1
                self.checksum = crc32(b"%d" % datagram[-9], self.checksum)
            case [_, _, _, b"note"]:
                self.notes += 1
            case [_, _, player, b"chord"]:
                self.chords += 1
                self._first_chords += player == b"p1"
                self.chords_unread += player == b"p1"
            case [_, _, _, b"signal", b"chords"]:
                self.chords_unread = self._first_chords - _last_number(datagram)
            case [_, _, _, b"signal", b"revision"]:
                self.signal = _last_number(datagram)
            case [b"mapped"]:
                self.mapping = _last_number(datagram)


def _last_number(datagram):
    return int(_FLOAT.unpack(datagram[-4:])[0])


class Soak:
    """Plays a running show, and keeps the accounts."""

    def __init__(self, server, config, keyboard, performances):
        self.server, self._config, self._keyboard = server, config, keyboard
        self._players = [chords(performances[n::PLAYERS], n) for n in range(PLAYERS)]
        self.keys = self._checksum = self.reloads = self.in_force = 0
        self.osc, self.problems, self.status = OscTally(server.osc), set(), {}
        self.counts, self._checksums = (multiprocessing.RawArray("q", READERS) for _ in range(2))
        self._struck = 0.0

    def start_readers(self):
        ready = multiprocessing.Event()
        arguments = [self.server.port, self.counts, self._checksums, ready]
        readers = multiprocessing.Process(target=read_forever, args=arguments)
        readers.start()
        ready.wait(_PATIENCE)
        return readers

    def play_round(self):
        self._wait(
            lambda: (
                self._unanswered() <= _KEYS_AHEAD
                and self.osc.chords_unread <= _CHORDS_AHEAD
                and time.perf_counter() >= self._struck + _ROUND_SECONDS
            )
        )
        self._struck = time.perf_counter()
        for player in self._players:
            for message in next(player):
                self._keyboard.native.send_message(message)
                if message[0] & 0xF0 == _ON:
                    self.keys += 1
                    self._checksum = crc32(b"%d" % message[1], self._checksum)

    def reload(self):
        self.reloads += 1
        self._config.write_text(settings(self.reloads))

    def is_reloaded(self):
        return self.osc.signal == self.osc.mapping == self.reloads

    def confirm_reload(self):
        """Signals and the mapping have changed. So should the listeners."""
        has_listener = "roughness" in self.look()["signals"]
        self.in_force += has_listener == (self.reloads % 2 == 0)

    def look(self):
        """Join as a new client, once all is answered, and return its `hello`."""
        self._wait(lambda: self._unanswered() <= 0 and self.osc.chords_unread <= 0)
        address = f"ws://127.0.0.1:{self.server.port}/ws"
        with connect(address, proxy=None, max_queue=None) as client:
            hello = json.loads(client.recv(_PATIENCE))
        self.status = next((m for m in hello["state"] if m["type"] == "status"), self.status)
        self.problems.update(self.status.get("problems", ()))
        return hello

    def settle(self):
        """The counts in `status` are up to a second old."""
        until = time.perf_counter() + 1.5
        self._wait(lambda: time.perf_counter() > until)
        self.look()

    def losses(self):
        received = {"OSC": (self.osc.keys, self.osc.checksum)}
        received |= {f"reader {n}": (self.counts[n], self._checksums[n]) for n in range(READERS)}
        for name, (keys, checksum) in received.items():
            if (keys, checksum) != (self.keys, self._checksum):
                yield f"{name} got {keys:,} keys, which are not the {self.keys:,} that were played"
        if self.in_force < self.reloads:
            yield f"{self.reloads - self.in_force} reloads did not take effect"
        if not self.osc.found_in_sound:
            yield "no note was found in the sound"
        for name, count in self.status.get("dropped", {}).items():
            if name not in _DUE_TO_THE_SOAK:
                yield f"the show dropped {count:,}: {name}"

    def _unanswered(self):
        return self.keys - min(self.osc.keys, *self.counts)

    def _wait(self, condition):
        deadline = time.perf_counter() + _PATIENCE
        self.osc.read()
        while not condition():
            if time.perf_counter() > deadline:
                raise TimeoutError(f"nothing more came for {_PATIENCE} s")
            time.sleep(0.002)
            self.osc.read()


def drivers(pid):
    """The processes of a show's ports, by the last word of their module."""
    listings = Path(f"/proc/{pid}/task").glob("*/children")
    children = [child for listing in listings for child in listing.read_text().split()]
    modules = [Path(f"/proc/{child}/cmdline").read_text().split("\0")[3] for child in children]
    return dict(sorted((m.rpartition(".")[2], c) for m, c in zip(modules, children, strict=True)))


def run(soak, keys, reload_every, stack):
    """Returns the resident megabytes of each process, at each report."""
    pid, start, memory = soak.server.process.pid, time.perf_counter(), []
    for report in range(1, REPORTS + 1):
        if report % (REPORTS // 5) == 1:  # The last five have been cut off by now.
            for _ in range(FROZEN):
                stack.enter_context(frozen_client(soak.server.port))
        while soak.keys < keys * report / REPORTS:
            soak.play_round()
            if soak.keys >= (soak.reloads + 0.5) * reload_every:
                change_settings(soak)
        memory.append({n: resident_megabytes(p) for n, p in ({"show": pid} | drivers(pid)).items()})
        sizes = ", ".join(f"{name} {size:.1f}" for name, size in memory[-1].items())
        seconds = time.perf_counter() - start
        click.echo(f"{soak.keys:9,} keys {seconds:5.0f} s {soak.in_force:4} reloads; MB: {sizes}")
    return memory


def change_settings(soak):
    """The players play on until it is seen to have happened."""
    soak.reload()
    deadline = time.perf_counter() + _PATIENCE
    while not soak.is_reloaded():
        if time.perf_counter() > deadline:
            raise TimeoutError(f"reload {soak.reloads} had no effect")
        soak.play_round()
    soak.confirm_reload()


def summarise(soak, memory):
    osc = soak.osc
    click.echo(
        f"\n{soak.keys:,} keys made {osc.chords:,} chords and {osc.notes:,} melody notes; "
        f"{osc.found_in_sound:,} more notes were found in sound.\n"
        f"OSC got {osc.keys:,} keys, and each reader at least {min(soak.counts):,}. "
        f"{soak.in_force} of {soak.reloads} reloads took effect."
    )
    for name in ("ignored", "dropped"):
        click.echo(f"The show {name}: {soak.status.get(name) or 'nothing'}")
    for problem in sorted(soak.problems):
        click.echo(f"It reported: {problem}")
    settled = memory[REPORTS // 5 - 1 :]
    for name in settled[0] if settled else ():
        sizes = [each[name] for each in settled if name in each]
        click.echo(
            f"Memory of {name}, from a fifth of the way on: first {sizes[0]:.1f} MB, "
            f"last {sizes[-1]:.1f}, least {min(sizes):.1f}, most {max(sizes):.1f}"
        )


def pass_on(lines):
    """Or the show would wait on a full pipe."""
    with suppress(ValueError):  # It is closed when the show ends.
        for line in lines:
            if not re.search(r"read \S+toml$|no keyboard|a WebSocket client", line):
                click.echo(line, nl=False, err=True)


@click.command(help=__doc__)
@click.option("--keys", default=1_000_000, show_default=True)
@click.option("--reload-every", default=5000, show_default=True, help="Keys.")
def main(keys, reload_every):
    performances = [bursts(source) for source in find_files([PERFORMANCES])]
    with ExitStack() as stack:
        config = Path(stack.enter_context(tempfile.TemporaryDirectory()), "soak.toml")
        config.write_text(settings(0))
        jack = stack.enter_context(JackServer(128))
        os.environ["JACK_DEFAULT_SERVER"] = jack.name
        jack.start()
        keyboard = jack.open_output("out", virtual=True, client_name="Keyboard")
        violin = stack.enter_context(closing(JackPlayer(jack)))
        options = ["--midi-api=jack", "--input=Keyboard", "--audio=player", "--quiet"]
        server = stack.enter_context(wire.show(f"--config={config}", *options))
        threading.Thread(target=pass_on, args=[server.process.stderr], daemon=True).start()
        violin.play(recording(60) / 2, wait=False, loop=True)

        soak, memory, failures = Soak(server, config, keyboard, performances), [], []
        stack.callback(soak.start_readers().kill)
        try:
            soak.settle()
            memory = run(soak, keys, reload_every, stack)
            soak.settle()
        except OSError as error:  # A time-out too.
            failures.append(f"it stopped early: {error}")
        summarise(soak, memory)
        failures += soak.losses()
    click.echo("\n".join(f"LOST: {failure}" for failure in failures) or "Nothing was lost.")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
