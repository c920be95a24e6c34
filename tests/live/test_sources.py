"""Every way in keeps the promises of a source, whatever it is sent."""

import contextlib
import random
import socket
import sys
import threading

import pytest
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg
from websockets.sync.client import connect

from surprise_live import SurpriseError, score
from surprise_live.conformance import check_source
from surprise_live.events import NoteOff, NoteOn
from surprise_live.live.player import Playback
from surprise_live.live.settings import Layers
from surprise_live.messages import Note, Reset
from surprise_live.plugins import Health, Source
from surprise_live.scoring import Scoring
from surprise_live.sources.osc import OscInput, read_packet
from surprise_live.take import open_path
from surprise_plugins.outputs.websocket import WebSocket
from surprise_plugins.outputs.websocket.commands import Client
from tests.support import eventually, free_port, needs


def send(port, *datagrams):
    with socket.socket(type=socket.SOCK_DGRAM) as raw:
        for datagram in datagrams:
            raw.sendto(datagram, ("127.0.0.1", port))


def message(address, *arguments):
    return build_msg(address, list(arguments)).dgram


def bundle(*contents):
    builder = OscBundleBuilder(IMMEDIATELY)
    for content in contents:
        builder.add_content(content)
    return builder.build()


def test_osc_is_a_source():
    port = free_port()
    check_source(OscInput, lambda: send(port, message("/note", 60, 80)), {"osc_in": port})


def test_a_file_is_a_source():
    events = [NoteOn(0, 60, 80, port="file"), NoteOff(999, 60, port="file")]
    check_source(lambda host: Playback("a", events, Scoring(), host.clock, host.score), list)


def test_the_page_is_a_source():
    port = free_port(socket.SOCK_STREAM)

    def make(host):
        server = WebSocket(host)
        server.send(host.models.hello([], {}))
        return server

    with contextlib.ExitStack() as clients:

        def play():
            client = clients.enter_context(connect(f"ws://127.0.0.1:{port}/ws", proxy=None))
            client.send('{"type": "note", "pitch": 60}')

        check_source(make, play, {"port": port})


def test_the_page_s_server_outlives_a_failed_accept(show, monkeypatch):
    accept, failures = socket.socket.accept, [OSError(64, "the network name is gone")]

    def accept_as_on_windows(listener):
        if failures:
            raise failures.pop()
        return accept(listener)

    monkeypatch.setattr(socket.socket, "accept", accept_as_on_windows)
    with connect(f"{show().session.page}ws".replace("http", "ws"), proxy=None) as client:
        assert '"hello"' in client.recv()
    assert not failures


def test_the_check_catches_a_source_that_leaves_a_key_down():
    class Careless(Source):
        def __init__(self, host):
            self.open = lambda: host.submit(NoteOn(host.now(), 60, 80))

        def health(self):
            return Health()

    with pytest.raises(AssertionError, match="release its keys"):
        check_source(Careless, list)


def test_a_note_detected_late_keeps_its_true_time_live_and_in_the_recording(show, tmp_path):
    show = show(record=str(tmp_path / "take"), voice={"name": "singer", "port": "mic"})
    events = [
        NoteOn(101.00, 48, 80, port="piano"),
        NoteOn(100.96, 72, 80, port="mic", arrived=101.02),
        NoteOff(101.40, 72, port="mic", arrived=101.46),
        NoteOn(101.45, 74, 80, port="mic", arrived=101.51),
    ]
    for event in events:
        show.session.submit(event)
    show.session.drain()
    show.session.recorder.close()
    live = [(m.time, m.surprisal) for m in show.heard if isinstance(m, Note)]
    assert [time for time, _ in live] == [101.00, 100.96, 101.45]
    replayed = score(tmp_path / "take")
    assert sorted(zip(replayed["time"], replayed["surprisal"], strict=True)) == sorted(live)


def test_handing_over_never_waits_for_a_model_that_is_busy(show):
    show = show(all_notes=True)
    with show.session._lock:
        driver = threading.Thread(
            target=lambda: [show.session.submit(NoteOn(0, pitch, 80)) for pitch in range(40, 72)]
        )
        driver.start()
        driver.join()
    show.session.drain()
    assert [m.pitch for m in show.heard if isinstance(m, Note)] == list(range(40, 72))


def test_osc_outlives_a_negative_size_and_a_button_resets_once(show):
    show = show(osc_in=(port := free_port()))
    endless = b"#bundle\0" + bytes(8) + (-4).to_bytes(4, signed=True)
    button = message("/reset", 1), message("/reset", 0), message("/reset", 0.0)
    nested = bundle(bundle(build_msg("/note", [60, 80])), build_msg("/note", [60, 0])).dgram
    send(port, endless, *button, nested)
    eventually(lambda: any(isinstance(m, Note) for m in show.heard))
    assert sum(isinstance(m, Reset) for m in show.heard) == 1
    assert show.session.ignored == {"malformed OSC": 1}


def test_osc_that_a_flood_loses_is_counted(show):
    needs(sys.platform == "linux", "only Linux says what it drops")
    show = show(osc_in=(port := free_port()))
    with show.session._lock:  # As if the model were stuck.
        send(port, message("/note", 60, 80), *[message("/other", "x" * 4000)] * 3000)
    ignored, dropped = show.session.ignored, show.session.dropped
    show.run_until(lambda: ignored.total() + dropped.total() >= 3000)
    assert dropped["incoming OSC"] == 3000 - ignored.total() > 0


def mutations(data, seed, count=1500):
    rng = random.Random(seed)
    hostile = [
        b"\xff\xff\xff\xfc",
        b"\x7f\xff\xff\xff",
        bytes(4),
        b"[" * 3000,
        b"1e999",
        b"-",
        b'"',
    ]
    for _ in range(count):
        mutant = bytearray(data)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            new = rng.choice([rng.randbytes(rng.randint(0, 4)), rng.choice(hostile), data[at:]])
            mutant[at : at + rng.choice([0, 1, 4, len(data)])] = new
        yield bytes(mutant)


@pytest.mark.parametrize("seed", range(2))
def test_any_datagram_is_read_or_refused(seed):
    varied = build_msg("/note", [60.5, "x", b"blob", True, None, [1, 2], 2**40])
    packet, read = bundle(varied, bundle(build_msg("/reset", []))).dgram, 0
    for mutant in mutations(packet, seed):
        with contextlib.suppress(ValueError):
            read += bool(list(read_packet(mutant)))
    assert 0 < read < 1500


def test_any_command_is_obeyed_or_refused(show):
    client, obeyed = Client(show().session, "websocket#1", [].append), 0
    for command in (b'{"type":"note","pitch":60,"velocity":9}', b'{"type":"preset","name":"a"}'):
        for mutant in mutations(command, 0):
            with contextlib.suppress(SurpriseError):
                client.obey(mutant.decode(errors="replace"))
                obeyed += 1
    assert obeyed


def test_any_settings_file_is_read_or_refused(tmp_path):
    text = b"""osc = [9000]\nkeys = "C4-C6"\nlisten = "key"\n[plugin.key]\nload = "a"
[[voice]]\nname = "b"\n[preset.a]\nprogram = 3\nsignal.x = {formula = "pitch"}"""
    layers, read = Layers(config=tmp_path / "show.toml"), 0
    for mutant in mutations(text, 0):
        with contextlib.suppress(SurpriseError):
            changed = layers.with_text(mutant.decode(errors="replace"))
            changed.check_tables(())
            read += len([each.resolve() for each in changed.each_preset()])
    assert read


def test_any_recording_is_scored_or_refused(tmp_path):
    text = b"""{"format":"surprise-live take","version":2,"started":"","model_hash":"","scoring":{}}
{"type":"on","time":1.0,"pitch":60,"velocity":80,"arrived":1.1}
{"type":"change","time":2.0,"settings":{"silence":3}}\n{"type":"off","time":3.0,"pitch":60}\n"""
    read = 0
    for mutant in mutations(text, 0, 500):
        (tmp_path / "take").write_bytes(mutant)
        with contextlib.suppress(SurpriseError):
            read += len(list(open_path(tmp_path / "take").events()))
    assert read
