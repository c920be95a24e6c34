"""The installed command, played through real JACK ports."""

import math
import os
import shutil
import subprocess
import sys
import time

import mido
import pytest

from tests.support import SCALE, eventually, free_port, line, needs, receive, run, write_midi


def strike(port, pitch, channel=0):
    port.send(mido.Message("note_on", note=pitch, velocity=90, channel=channel))
    port.send(mido.Message("note_on", note=pitch, velocity=0, channel=channel))


def keyboard(jack, name):
    return jack.open_output("keys", virtual=True, client_name=name)


def test_a_keyboard_reaches_osc_and_websocket(jack, start, osc, tmp_path):
    needs(shutil.which("oscdump"), "liblo's oscdump is not installed")
    dump_port, dump = free_port(), tmp_path / "dump"
    with (
        dump.open("w") as out,
        subprocess.Popen(["oscdump", "-L", str(dump_port)], stdout=out) as liblo,
        keyboard(jack, "Stage Piano") as piano,
    ):
        try:
            show = start("--midi-api", "jack", "--osc", osc.port, "--osc", f"localhost:{dump_port}")
            show.wait_for("listening to Stage Piano")
            with show.connect() as client:
                for pitch in SCALE:
                    expected = receive(client, "expectation")["probabilities"]
                    piano.send(mido.Message("clock"))
                    piano.send(mido.Message("sysex", data=[1, 2, 3]))
                    strike(piano, 38, channel=9)
                    strike(piano, pitch)
                    note = receive(client, "note")
                    assert (note["pitch"], note["surprisal"]) == (
                        pitch,
                        -math.log2(expected[pitch]),
                    )
                    sent = [pitch, 90, note["surprisal"], note["entropy"]]
                    assert osc.next("/surprise/note").params == pytest.approx(sent)
                receive(client, "status", lambda status: status["ignored"].get("drums") == 8)
            eventually(lambda: "/surprise/note iiff 72 90" in dump.read_text())
            assert f"/surprise/expectation {'f' * 128} " in dump.read_text()
        finally:
            liblo.terminate()
    assert show.interrupt() == 0
    assert show.stdout.count("bits") == len(SCALE)


def test_it_offers_a_virtual_port(jack, start, osc):
    show = start("--midi-api", "jack", "--osc", osc.port)
    show.wait_for("virtual MIDI port")
    assert "surprise-live" in run("ports", "--midi-api", "jack").stdout
    [name] = [name for name in jack.get_output_names() if "surprise-live" in name]
    with jack.open_output(name) as port:
        time.sleep(0.05)  # JACK makes a connection on its next cycle.
        strike(port, 67)
        assert osc.next("/surprise/note").params[0] == 67


def test_the_keyboard_comes_late_is_unplugged_mid_note_and_returns_renumbered(jack, start):
    show = start("--midi-api", "jack", "--input", "nord")
    show.wait_for("waiting for a MIDI input named nord")
    with show.connect() as client, keyboard(jack, "Drum Pad") as unwanted:
        with keyboard(jack, "Nord Stage 1") as piano:
            receive(client, "status", lambda status: status["inputs"] == ["Nord Stage 1:keys"])
            strike(unwanted, 40)
            piano.send(mido.Message("note_on", note=60))
            assert receive(client, "key")["pitch"] == 60
        assert receive(client, "key")["velocity"] == 0
        with keyboard(jack, "Nord Stage 2") as piano:
            receive(client, "status", lambda status: status["inputs"] == ["Nord Stage 2:keys"])
            strike(piano, 62)
            note = receive(client, "note")
    assert (note["pitch"], note["index"]) == (62, 1)
    assert show.stderr.count("unplugged") >= 1


def test_midi_out_leaves_no_note_stuck(jack, start, tmp_path):
    with jack.open_input("in", virtual=True, client_name="Synth") as synth:
        song = write_midi(tmp_path / "long.mid", [*line([60]), (64, 0.5, 600)])
        show = start("play", song, "--midi-api", "jack", "--midi-out", "synth")
        heard = []

        def has_heard(pitch, velocity):
            heard.extend(m.bytes()[1:] for m in synth.iter_pending() if m.type == "note_on")
            return [pitch, velocity] in heard

        eventually(lambda: has_heard(64, 80))
        assert show.interrupt() == 0
        eventually(lambda: has_heard(64, 0))


def test_with_no_midi_system_it_says_so_and_serves(start):
    show = start("--midi-api", "jack", env=os.environ | {"JACK_DEFAULT_SERVER": "absent"})
    show.wait_for("no jack system is running")
    with show.connect() as client:
        client.send('{"type": "note", "pitch": 60}')
        assert receive(client, "note")["pitch"] == 60
    assert len(show.stderr.splitlines()) == 2


def test_without_rtmidi_it_names_the_command_that_adds_it(start, tmp_path):
    (tmp_path / "rtmidi.py").write_text("raise ImportError('absent')")
    show = start(env=os.environ | {"PYTHONPATH": str(tmp_path)})
    show.wait_for("-m pip install python-rtmidi")
    assert sys.prefix in show.stderr
    with show.connect() as client:
        assert receive(client, "hello")["model"] == "lstm"


def test_a_synth_that_echoes_starts_no_loop(jack, start):
    with (
        jack.open_output("out", virtual=True, client_name="Echo") as back,
        jack.open_input("in", virtual=True, client_name="Synth", callback=back.send),
    ):
        show = start("--midi-api", "jack", "--all-notes", "--input", "echo", "--midi-out", "synth")
        show.wait_for("listening to Echo")
        with show.connect() as client:
            client.send('{"type": "note", "pitch": 60}')
            status = receive(client, "status", lambda s: "echo of --midi-out" in s["ignored"])
    assert status["arrived"]["websocket"] == 1
