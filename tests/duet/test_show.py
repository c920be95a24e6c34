"""The duet in the installed command, through real JACK ports."""

import json
import os
import threading
import time

import mido
import pytest
from pythonosc.udp_client import SimpleUDPClient

from surprise_live.events import NoteOff, NoteOn
from surprise_live.messages import Duet
from tests.jack import has_jack_midi
from tests.support import PATIENCE, SCALE, analyze, eventually, free_port, read_log, receive, run

NO_MIDI = {"env": os.environ | {"JACK_DEFAULT_SERVER": "absent"}}
BRISK = "midi_api = 'jack'\nduet_pause = 0.1\nplugin.duet.tempo = 300\n"
FAULTY = """
from surprise_live.generation import Proposal

class Faulty:
    def __init__(self, manner):
        pass

    def propose(self, cue):
        yield Proposal(60, cue.start, cue.start + 600, 70, 1.0)
        if cue.heard:
            raise RuntimeError("out of ideas")

class Drone(Faulty):
    def propose(self, cue):
        yield Proposal(60, cue.start, cue.start + 600, 70, 1.0)
"""


class Synth:
    """Keeps what it is sent. It may also send it back, from the port that it is played on."""

    def __init__(self, jack, *, echoes=False):
        self.heard, self._echoes, self._lock = [], echoes, threading.Lock()
        self._out = jack.open_output("keys", virtual=True, client_name="Piano")
        self._in = jack.open_input("in", virtual=True, client_name="Synth", callback=self._hear)

    @property
    def notes(self):
        return [message for message in self.heard if message.velocity]

    @property
    def sounding(self):
        return [pitch for pitch, on in {m.note: m.velocity for m in self.heard}.items() if on]

    def send(self, kind, **fields):
        with self._lock:
            self._out.send(mido.Message(kind, **fields))

    def strike(self, pitch):
        self.send("note_on", note=pitch, velocity=101)
        self.send("note_off", note=pitch)

    def _hear(self, message):
        if message.type == "note_on":
            self.heard.append(message)
            if self._echoes:
                self.send("note_on", note=message.note, velocity=message.velocity)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._in.close()
        self._out.close()


@pytest.fixture
def duet(start, tmp_path):
    """Starts a brisk duet. With a `generator` from above, it plays one endless note."""

    def duet(*arguments, generator="steered", env=os.environ):
        (tmp_path / "ideas.py").write_text(FAULTY)
        (info := tmp_path / "ideas-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: ideas\nVersion: 1\n")
        entries = "[surprise_live.generators]\nfaulty = ideas:Faulty\ndrone = ideas:Drone"
        (info / "entry_points.txt").write_text(entries)
        config = tmp_path / "show.toml"
        config.write_text(f"generator = '{generator}'\nduet_pause = 0.1\nplugin.duet.tempo = 300")
        options = "--config", config, "--midi-api", "jack"
        shows.append(start(*options, *arguments, env=env | {"PYTHONPATH": str(tmp_path)}))
        return shows[-1]

    shows = []
    yield duet
    for show in shows:
        show.interrupt()  # A killed client can take the JACK server down with it.


def until_heard(show, client, synth):
    """JACK connects on a later cycle, so the knob is turned until the show has felt it."""
    show.wait_for("listening to Piano")

    def has_moved():
        synth.send("control_change", control=1, value=127)
        try:
            return json.loads(client.recv(0.05)).get("surprise") == 8
        except TimeoutError:
            return False

    eventually(has_moved)


def test_it_answers_through_an_echoing_synth_and_the_take_replays_alike(jack, duet, osc, tmp_path):
    log, take = tmp_path / "log.jsonl", tmp_path / "take.jsonl"
    with Synth(jack, echoes=True) as synth:
        show = duet(
            *("--duet", "synth", "--duet-channel", 3, "--surprise-controller", 1, "--all-notes"),
            *("--style", "jazz", "--jsonl", log, "--record", take, "--osc", osc.port),
        )
        with show.connect() as client:
            until_heard(show, client, synth)
            for pitch in SCALE[:2]:
                synth.strike(pitch)
                receive(client, "duet", lambda state: state["playing"])
                receive(client, "duet", lambda state: not state["playing"])
        eventually(lambda: read_log(log, "status")[-1]["ignored"].get("the duet's echo") == 8)
        assert show.interrupt() == 0
        assert not synth.sounding
    sent = [(k["pitch"], k["velocity"]) for k in read_log(log, "key") if k["voice"] == "duet"]
    assert [(message.note, message.velocity) for message in synth.heard] == sent
    assert {message.channel for message in synth.heard} == {2}
    live = [(note["pitch"], note["surprisal"]) for note in read_log(log, "note")]
    assert [pitch for pitch, _ in live] == SCALE[:2]
    assert [(row["pitch"], row["surprisal"]) for row in analyze(take)] == live
    assert "set aside" not in show.stderr


def test_a_note_is_released_for_the_player_a_reset_a_replug_and_the_exit(jack, duet):
    with Synth(jack) as synth:
        show = duet(
            "--duet-alone", "--duet", "synth", "--surprise-controller", 1, generator="drone"
        )
        with show.connect() as client:
            until_heard(show, client, synth)
            eventually(lambda: synth.sounding)
            for notes in (2, 3):
                client.send('{"type": "reset"}')
                eventually(lambda notes=notes: len(synth.notes) == notes)
            synth.send("note_on", note=60, velocity=101)  # In unison with it.
            assert receive(client, "note")["velocity"] == 101
            eventually(lambda: not synth.sounding)
            synth.send("note_off", note=60)
            eventually(lambda: len(synth.heard) == 7)
            assert [bool(message.velocity) for message in synth.heard] == [True, False] * 3 + [True]
    show.wait_for("waiting for a MIDI output")
    with Synth(jack) as synth, show.connect() as client:
        assert eventually(lambda: synth.heard)[0].bytes() == [0x90, 60, 0]
        client.send('{"type": "reset"}')
        eventually(lambda: synth.sounding)
        assert show.interrupt() == 0
        eventually(lambda: not synth.sounding)


def test_it_does_not_hear_its_own_virtual_port_even_when_told_to(jack, duet):
    show = duet("--duet-alone", "--input", "duet")
    [name] = eventually(lambda: [name for name in jack.get_input_names() if "duet" in name])
    with jack.open_input(name) as port, show.connect() as client:
        eventually(lambda: any(message.velocity for message in port.iter_pending()))
        status = receive(client, "status", lambda s: s["ignored"].get("the duet's echo", 0) > 2)
        assert show.interrupt() == 0
    assert not status["arrived"]


def test_it_ends_cleanly_while_notes_are_still_arriving(jack, duet):
    with Synth(jack) as synth:
        show = duet("--duet", "--quiet")
        show.wait_for("listening to Piano")
        stop = threading.Timer(0.1, show.process.terminate)
        stop.start()
        deadline = time.monotonic() + PATIENCE
        while show.process.poll() is None and time.monotonic() < deadline:
            synth.strike(60)
            time.sleep(0.001)
    assert show.process.poll() == 0


def test_a_failure_costs_no_notes_and_leaves_none_stuck(jack, duet):
    with Synth(jack) as synth:
        show = duet("--duet", "--midi-out", "synth", "--duet-channel", 2, generator="faulty")
        with show.connect() as client:
            client.send('{"type": "note", "pitch": 72}')
            client.send('{"type": "note", "pitch": 72, "velocity": 0}')
            show.wait_for("the duet output failed and is set aside: .*out of ideas")
            client.send('{"type": "note", "pitch": 74}')
            assert receive(client, "note", lambda note: note["pitch"] == 74)["index"] == 1
            eventually(lambda: synth.sounding == [74])
    assert [(m.channel, m.velocity) for m in synth.heard if m.note == 60] == [(1, 70), (1, 0)]


@has_jack_midi
def test_with_no_midi_system_it_plays_on_the_page_and_is_steered(duet):
    port = free_port()
    show = duet("--duet-alone", "--surprise", 2, "--osc-in", port, **NO_MIDI)
    show.wait_for("no jack system is running")
    with show.connect() as client, SimpleUDPClient("127.0.0.1", port) as sender:
        assert receive(client, "key")["voice"] == "duet"
        client.send('{"type": "set", "name": "surprise", "value": 1e9}')
        receive(client, "duet", lambda state: state["surprise"] == 8)
        for bits in (float("nan"), "loud", 4.5):
            sender.send_message("/duet/surprise", bits)
        assert receive(client, "duet", lambda state: state["surprise"] != 8)["surprise"] == 4.5
    with show.connect() as late:
        assert {"type": "duet", "surprise": 4.5, "playing": True, "on": True} in receive(
            late, "hello"
        )["state"]


def answer_to_a_key(show):
    """The duet's keys, from a key of the player's to the end of its answer."""
    eventually(lambda: any(isinstance(message, Duet) for message in show.heard))  # It listens.
    show.heard.clear()
    show.session.submit(NoteOn(show.session.now(), 72, 90))
    show.session.submit(NoteOff(show.session.now(), 72))
    eventually(lambda: len(duet_keys(show)) == 8)
    return duet_keys(show)


def duet_keys(show):
    return [[m.pitch, m.velocity] for m in show.heard if getattr(m, "voice", None) == "duet"]


def test_its_notes_go_out_over_osc(jack, show, osc, tmp_path):
    (config := tmp_path / "show.toml").write_text(f"{BRISK}duet = true\nosc = ['{osc.port}']")
    keys = answer_to_a_key(show(config))
    assert [osc.next("/surprise/duet/note").params for _ in keys] == keys


def test_a_preset_switches_it_off_and_on_and_the_synth_stays_connected(jack, show, tmp_path):
    (config := tmp_path / "show.toml").write_text(f"{BRISK}duet = true\npreset.solo.duet = false")
    gig, heard = show(config), []

    def states():
        return [message.on for message in gig.heard if isinstance(message, Duet)]

    def switch(preset, on):
        gig.session.choose_preset(preset)
        deadline = time.monotonic() + PATIENCE
        gig.run_until(lambda: states()[-1:] == [on] or time.monotonic() > deadline)
        assert states()[-1] == on

    [name] = eventually(lambda: [name for name in jack.get_input_names() if "duet" in name])
    with jack.open_input(name, callback=lambda m: heard.append([m.note, m.velocity])):
        answer_to_a_key(gig)
        switch("solo", False)
        gig.heard.clear()
        gig.session.submit(NoteOn(gig.session.now(), 74, 90))
        gig.session.submit(NoteOff(gig.session.now(), 74))
        time.sleep(0.4)  # Four of its pauses.
        assert not duet_keys(gig)
        heard.clear()
        switch(None, True)
        keys = answer_to_a_key(gig)
        eventually(lambda: heard == keys)


def test_steering_is_refused_without_a_duet(start):
    with start(**NO_MIDI).connect() as client:
        client.send('{"type": "set", "name": "surprise", "value": 4}')
        assert "--duet" in receive(client, "refusal")["reason"]


@pytest.mark.parametrize(
    ("options", "remedy"),
    [(("--duet", "--style", "jaz"), "jazz"), (("--voice", "duet:channel=2"), "kept for")],
)
def test_a_mistake_gets_one_line(options, remedy):
    result = run(*options, "--port", 0, **NO_MIDI)
    assert result.returncode == 1
    [complaint] = result.stderr.splitlines()
    assert remedy in complaint
