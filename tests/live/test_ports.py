"""The installed command, played through real JACK ports."""

import math
import os
import shutil
import signal
import subprocess
import sys
import time

import mido
import pytest

from surprise_live.events import NoteOff, NoteOn
from surprise_live.take import open_path
from tests.jack import bursts, has_jack_midi, with_busy_predictor
from tests.support import (
    SCALE,
    eventually,
    free_port,
    line,
    needs,
    read_log,
    receive,
    run,
    write_midi,
)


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
                    time.sleep(0.06)  # Or it could make a chord with the last.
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


def recorded(path):
    """The (pitch, velocity) of each press and release so far."""
    keys = [e for e in open_path(path).events() if isinstance(e, NoteOn | NoteOff)]
    return [(key.pitch, getattr(key, "velocity", 0)) for key in keys]


def drivers(show):
    """The ids of its driver processes."""
    listed = subprocess.run(["pgrep", "-P", str(show.process.pid)], capture_output=True, text=True)
    return [int(pid) for pid in listed.stdout.split()]


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")


def follow(synth):
    """Returns a function that gives every (pitch, velocity) that the synth has had so far."""
    heard = []

    def so_far():
        heard.extend((m.note, m.velocity) for m in synth.iter_pending() if m.type == "note_on")
        return heard

    return so_far


@pytest.mark.parametrize("frames", [64, 256])
def test_bursts_arrive_whole_with_every_output_on_and_a_slow_model(
    jack, start, osc, tmp_path, frames
):
    jack.make_ready(frames)
    piano, synth = keyboard(jack, "Piano"), jack.open_input("in", virtual=True, client_name="Synth")
    take, log, heard = tmp_path / "take.jsonl", tmp_path / "log", follow(synth)
    outputs = "--osc", osc.port, "--jsonl", log, "--record", take, "--midi-out", "synth"
    show = start(
        "--midi-api", "jack", "--model", "busy", "--all-notes", *outputs,
        env=with_busy_predictor(tmp_path),
    )  # fmt: skip
    show.wait_for("listening to Piano")
    played = []
    with show.connect() as client:
        receive(client, "hello")
        for chord in bursts(5):
            keys = [*chord, *((pitch, 0) for pitch, _ in chord)]
            piano.keys(keys)
            played.extend(keys)
            assert [receive(client, "note")["pitch"] for _ in chord] == [p for p, _ in chord]
            assert [tuple(osc.next("/surprise/note").params[:2]) for _ in chord] == chord
            eventually(lambda: len(heard()) >= len(played))
            time.sleep(0.1)  # Or the next chord's keys could pass for the synth's echoes.
    assert show.interrupt() == 0
    assert heard() == recorded(take) == played
    assert [(key["pitch"], key["velocity"]) for key in read_log(log, "key")] == played


def test_jack_never_waits_for_the_show_and_keys_keep_their_times(jack, start, tmp_path):
    piano, take = keyboard(jack, "Piano"), tmp_path / "take.jsonl"
    witnessed = follow(jack.open_input("Piano:keys"))
    show = start("--midi-api", "jack", "--record", take)
    show.wait_for("listening to Piano")
    first, second = bursts(2)
    show.process.send_signal(signal.SIGSTOP)
    piano.keys(first)
    eventually(lambda: witnessed() == first)
    time.sleep(0.5)
    piano.keys(second)
    eventually(lambda: witnessed() == first + second)
    show.process.send_signal(signal.SIGCONT)
    eventually(lambda: recorded(take) == first + second)
    times = [event.time for event in open_path(take).events() if isinstance(event, NoteOn)]
    assert times[-1] - times[0] > 0.4


def test_no_key_is_lost_while_other_ports_come_and_go(jack, start, tmp_path):
    piano, take, played = keyboard(jack, "Piano"), tmp_path / "take.jsonl", []
    show = start("--midi-api", "jack", "--record", take)
    show.wait_for("listening to Piano")

    def play_until(said):
        played.extend(keys := [(40 + len(played) // 2 % 50, 80), (40 + len(played) // 2 % 50, 0)])
        piano.keys(keys)
        return said in show.stderr

    for name in "Pad", "Organ":
        with keyboard(jack, name):
            eventually(lambda name=name: play_until(f"listening to {name}"))
        eventually(lambda name=name: play_until(f"{name}:keys was unplugged"))
    eventually(lambda: len(recorded(take)) >= len(played))
    assert recorded(take) == played


@pytest.mark.parametrize("connects_late", [False, True])
def test_a_program_that_plays_into_the_virtual_port_is_heard_once(jack, start, connects_late):
    show = start("--midi-api", "jack", "--all-notes")
    show.wait_for("virtual MIDI port")
    [name] = jack.get_output_names()
    assert name in run("ports", "--midi-api", "jack").stdout
    with show.connect() as client:
        if connects_late:
            program = keyboard(jack, "Sequencer")
            receive(client, "status", lambda status: len(status["inputs"]) == 2)
            jack.connect("Sequencer:keys", name)
            receive(client, "status", lambda status: status["inputs"] == ["virtual port"])
        else:
            program = jack.open_output(name)
            keyboard(jack, "Later")  # Once this is heard, the program has had its chance.
            show.wait_for("listening to Later")
        program.keys([(60, 80), (60, 0), (62, 80)])
        assert [receive(client, "note")["pitch"] for _ in range(2)] == [60, 62]
        program.close()
        receive(client, "key", lambda key: (key["pitch"], key["velocity"]) == (62, 0))
    assert "unplugged" not in show.stderr


def test_a_band_sent_live_is_scored_without_its_drums_and_recorded_with_them(jack, start, tmp_path):
    band, take, log = keyboard(jack, "Band"), tmp_path / "take.jsonl", tmp_path / "log"
    show = start("--midi-api", "jack", "--record", take, "--jsonl", log)
    show.wait_for("listening to Band")
    for channel in [*range(10), 9, 9]:
        strike(band, 60 + channel, channel)
    eventually(
        lambda: sum(isinstance(e, NoteOn) for e in open_path(take, keep_drums=True).events()) == 12
    )
    assert show.interrupt() == 0
    assert {key["pitch"] for key in read_log(log, "key")} == set(range(60, 69))


def test_a_port_that_returns_at_once_under_its_name_is_reconnected(jack, start):
    piano = keyboard(jack, "Piano")
    show = start("--midi-api", "jack")
    show.wait_for("listening to Piano")
    piano.close()
    piano = keyboard(jack, "Piano")
    show.wait_for("(?s)listening to Piano.*listening to Piano")
    with show.connect() as client:
        strike(piano, 60)
        assert receive(client, "note")["pitch"] == 60


def test_a_jack_restart_releases_keys_is_reported_and_is_survived(jack, start):
    def plug_in():
        synth = jack.open_input("in", virtual=True, client_name="Synth")
        return keyboard(jack, "Piano"), follow(synth)

    piano, heard = plug_in()
    show = start("--midi-api", "jack", "--midi-out", "synth")
    show.wait_for("listening to Piano")
    with show.connect() as client:
        piano.keys([(60, 80)])
        assert eventually(heard) == [(60, 80)]
        jack.stop()
        receive(client, "key", lambda key: key["velocity"] == 0)
        receive(client, "status", lambda s: not s["inputs"] and "JACK server stopped" in str(s))
        jack.start()
        piano, heard = plug_in()
        show.wait_for("(?s)stopped.*listening to Piano")
        show.wait_for("(?s)stopped.*sending MIDI to Synth")
        piano.keys([(62, 80)])
        eventually(lambda: heard() == [(60, 0), (62, 80)])
    assert show.interrupt() == 0


def test_a_killed_show_leaves_no_process_and_no_note(jack, start):
    piano = keyboard(jack, "Piano")
    heard = follow(jack.open_input("in", virtual=True, client_name="Synth"))
    show = start("--midi-api", "jack", "--midi-out", "synth")
    show.wait_for("listening to Piano")
    left = drivers(show)
    assert len(left) == 2
    for driver in left:
        os.kill(driver, signal.SIGINT)
    piano.keys([(60, 80)])
    assert eventually(heard) == [(60, 80)]
    show.process.kill()
    eventually(lambda: heard() == [(60, 80), (60, 0)])
    eventually(lambda: all(map(has_ended, left)))


def test_an_accented_name_is_found_as_typed(jack, start):
    keyboard(jack, "Clavier \u00e9lectrique")
    start("--midi-api", "jack", "--input", "E\u0301LECTRIQUE").wait_for("listening to Clavier")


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


@has_jack_midi
def test_with_no_midi_system_it_says_so_and_serves(start):
    show = start("--midi-api", "jack", env=os.environ | {"JACK_DEFAULT_SERVER": "absent"})
    show.wait_for("no jack system is running")
    with show.connect() as client:
        client.send('{"type": "note", "pitch": 60}')
        assert receive(client, "note")["pitch"] == 60
    assert len(show.stderr.splitlines()) == 2


def test_without_its_library_it_names_the_command_that_adds_it(start, tmp_path):
    (tmp_path / "supriya_midi.py").write_text("raise ImportError('absent')")
    show = start(env=os.environ | {"PYTHONPATH": str(tmp_path)})
    show.wait_for("-m pip install --pre supriya-midi")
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
