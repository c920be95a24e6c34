"""Changing a show while it plays: by saving its file, by presets, and by a knob."""

import json
import re
import signal
import time

import pytest
from pythonosc.udp_client import SimpleUDPClient

from surprise_live import SurpriseError, score
from surprise_live.events import Control, NoteOff, NoteOn, Program
from surprise_live.messages import Duet, Hello, Key, Note, Setup, Signals
from tests.support import PATIENCE, SCALE, free_port, read_log, receive

PRESETS = """
silence = 0
[signal.height]
formula = "pitch"
[preset.verse]
all_notes = true
[preset.chorus]
keys = "C4-C5"
signal.height.formula = "pitch + 100"
[preset.coda]
program = 100
"""


class Rehearsal:
    """A show with a settings file, and a player whose notes are a steady 0.3 s apart."""

    def __init__(self, show, path, text, **options):
        self.path, self.time = path, 0.0
        path.write_text(text)
        self.show = show(path, speed=1e-6, **options)  # Its own clock all but stands still.
        self.session = self.show.session

    def heard(self, kind):
        return [message for message in self.show.heard if isinstance(message, kind)]

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        self.show.run_until(lambda: condition() or time.monotonic() > deadline)
        assert condition()

    def after_setup(self, act):
        count = len(self.heard(Setup))
        act()
        self.until(lambda: len(self.heard(Setup)) > count)
        return self.heard(Setup)[-1]

    def save(self, text):
        return self.after_setup(lambda: self.path.write_text(text))

    def play(self, pitches, channel=1):
        for pitch in pitches:
            self.time += 0.3
            self.session.score(NoteOn(self.time, pitch, 80, channel))
            self.session.score(NoteOff(self.time + 0.2, pitch, channel))

    def signals(self):
        """As they were at the last note."""
        self.until(lambda: any(each.time == self.time for each in self.heard(Signals)))
        return [each for each in self.heard(Signals) if each.time == self.time][-1].values


@pytest.fixture
def rehearse(show, tmp_path):
    return lambda text="", **options: Rehearsal(show, tmp_path / "show.toml", text, **options)


def test_a_saved_signal_takes_effect_and_all_that_did_not_change_keeps_its_memory(rehearse):
    kept = 'listen = "familiarity"\n[signal.span]\nformula = "range(pitch, 60)"\n'
    changed = '[signal.top]\nformula = "maximum(_raised, 60)"\n[signal._raised]\nformula = "pitch'
    rehearsal = rehearse(kept + changed + '"')
    rehearsal.play(SCALE)
    before = rehearsal.signals()
    assert rehearsal.save(kept + changed + ' + 1"').changed == ["signal"]
    rehearsal.play([64])

    undisturbed = score(
        [(pitch, 0.3 * n, 0.2) for n, pitch in enumerate([*SCALE, 64], 1)], listen="familiarity"
    )
    assert [n.surprisal for n in rehearsal.heard(Note)] == pytest.approx(undisturbed["surprisal"])
    after = rehearsal.signals()
    assert (before["top"], after["top"], after["span"]) == (72, 65, 12)
    for name in ("familiarity", "envelope"):
        assert after[name] == pytest.approx(undisturbed[f"signal_{name}"][-1])


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("silence = 3\nosc = [", "show.toml: Invalid value"),
        ("silence = 3\nsilense = 3", "unknown key 'silense'"),
        ("silence = 3\n[signal.a]\nformula = 'pich'", "signal a: there is no signal or channel"),
        ("[signal.a]\nformula = 'pich'\n[preset.b]", "^signal a: there is no"),
        ("silence = 3\nmodel = 'absent'", "no model 'absent'"),
        ("silence = 3\nosc = 'nine'", "PORT or HOST:PORT"),
        ("silence = 3\n[preset.b]\nlisten = 'kee'", "preset.b: there is no listener named 'kee'"),
    ],
)
def test_a_broken_file_leaves_the_show_as_it_was_until_it_is_mended(rehearse, text, place):
    rehearsal = rehearse("silence = 5")
    assert re.search(place, rehearsal.save(text).mistake)
    assert rehearsal.session.settings.silence == 5
    rehearsal.play([60])
    assert len(rehearsal.heard(Note)) == 1
    assert rehearsal.save("silence = 4").mistake is None
    assert (rehearsal.session.settings.silence, rehearsal.session.status().problems) == (4, [])


def test_outputs_and_inputs_come_and_go(rehearse, osc, tmp_path):
    rehearsal, port = rehearse(), free_port()
    rehearsal.play([60])
    rehearsal.save(f"osc = {osc.port}\njsonl = 'log'\nosc_in = {port}")
    with SimpleUDPClient("127.0.0.1", port) as player:
        player.send_message("/note", [62, 80])
    assert osc.next("/surprise/note").params[0] == 62
    rehearsal.save("")
    rehearsal.until(lambda: rehearsal.heard(Key)[-1].velocity == 0)  # Its key is let go.
    rehearsal.play([64])
    assert read_log(tmp_path / "log")[0]["type"] == "hello"
    assert [note["pitch"] for note in read_log(tmp_path / "log", "note")] == [62]


def test_a_key_held_across_a_change_of_voices_is_still_released(rehearse):
    rehearsal = rehearse()
    rehearsal.session.score(NoteOn(1, 40, 80))
    rehearsal.save("[[voice]]\nname = 'bass'\nkeys = '0-59'")
    rehearsal.session.score(NoteOff(2, 40))
    rehearsal.session.score(NoteOn(3, 41, 80))
    rehearsal.save("")
    keys = [(key.pitch, key.velocity, key.voice) for key in rehearsal.heard(Key)]
    assert keys == [(40, 80, None), (40, 0, None), (41, 80, "bass"), (41, 0, "bass")]
    assert [hello.voices for hello in rehearsal.heard(Hello)] == [[], ["bass"], []]


def test_a_key_that_needs_a_restart_is_named_and_the_rest_take_effect(rehearse, tmp_path):
    rehearsal = rehearse()
    assert rehearsal.save("record = 'take'\nsilence = 3").changed == ["silence"]
    assert "record needs a restart" in rehearsal.show.said[-1]
    assert not (tmp_path / "take").exists()


def test_a_recording_replays_to_the_same_values_across_changes(rehearse, tmp_path):
    rehearsal = rehearse(record=str(tmp_path / "take"))
    for text in ("model = 'temperley'", "[[voice]]\nname = 'b'\nchannels = 2", "keys = '62-69'"):
        rehearsal.play(SCALE)
        rehearsal.play([62, 64], channel=2)
        rehearsal.save(text)
    rehearsal.play(SCALE)
    rehearsal.session.recorder.close()

    live = sorted((n.time, n.surprisal, n.voice or "") for n in rehearsal.heard(Note))
    for listen in (None, "consonance"):
        rows = score(tmp_path / "take", listen=listen)
        voices = [voice or "" for voice in rows["voice"]]
        assert sorted(zip(rows["time"], rows["surprisal"], voices, strict=True)) == live


def test_presets_are_chosen_by_program_number_and_name(rehearse):
    rehearsal = rehearse(PRESETS, first_preset="verse", program_channel=1)
    session = rehearsal.session
    assert rehearsal.heard(Setup) == [Setup("verse", ["verse", "chorus", "coda"])]
    assert rehearsal.after_setup(lambda: session.submit(Program(0, 1))).preset == "chorus"
    rehearsal.play([40, 60])
    assert rehearsal.signals()["height"] == 160
    assert (len(rehearsal.heard(Note)), session.settings.all_notes) == (1, False)

    session.submit(Program(0, 0, channel=2))
    session.submit(Program(0, 2))  # The third preset has a number of its own.
    assert not session.wishes.backlog
    assert rehearsal.after_setup(lambda: session.submit(Program(0, 99))).preset == "coda"
    assert rehearsal.save(PRESETS + "silence = 7").preset == "coda"
    assert rehearsal.after_setup(lambda: session.choose_preset(None)).changed == ["silence"]
    with pytest.raises(SurpriseError, match="did you mean 'verse'"):
        session.choose_preset("vers")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[preset.a]\nport = 1", "preset.a: port cannot change in a show"),
        ("[preset.a]\nsilence = -1", "preset.a: silence"),
        ("[preset.a]\nprogram = 0", "preset.a.program"),
        ("[preset.a]\nprogram = 3\n[preset.b]\nprogram = 3", "program 3 is taken"),
        ("[preset.a]\nmodel = 'absent'", "preset.a: there is no model"),
        ("[preset.a]\nmapping = {signal = 'level', address = '/a'}", "no OSC target"),
        ("first_preset = 'b'\n[preset.a]", "no preset 'b'"),
    ],
)
def test_a_mistake_in_any_preset_is_found_before_the_first_song(rehearse, text, complaint):
    with pytest.raises(SurpriseError, match=complaint):
        rehearse(text)


def test_a_knob_holds_until_the_file_or_a_preset_sets_its_key(rehearse, monkeypatch):
    monkeypatch.setenv("JACK_DEFAULT_SERVER", "absent")
    text = "duet = true\nsurprise_controller = 1\n{}\n[preset.calm]\nsurprise = 1"
    rehearsal = rehearse(text.format(""))
    session = rehearsal.session
    rehearsal.after_setup(lambda: session.submit(Control(0, 1, 127)))
    rehearsal.save(text.format("silence = 3"))
    assert session.settings.surprise == 8
    rehearsal.save(text.format("surprise = 2"))
    assert session.settings.surprise == 2
    rehearsal.after_setup(lambda: session.turn("surprise", 6))
    rehearsal.after_setup(lambda: session.choose_preset("calm"))
    rehearsal.until(lambda: rehearsal.heard(Duet)[-1].surprise == 1)


def test_the_command_follows_osc_the_page_and_a_hangup(start, tmp_path):
    (config := tmp_path / "show.toml").write_text(PRESETS)
    show = start("demo", "--loop", "--config", config, "--osc-in", port := free_port())
    with show.connect() as client, SimpleUDPClient("127.0.0.1", port) as sender:
        for choice, name in [("chorus", "chorus"), (100.0, "coda"), (0, None)]:
            sender.send_message("/preset", choice)
            assert receive(client, "setup")["preset"] == name
        client.send(json.dumps({"type": "preset", "name": "verse"}))
        assert receive(client, "setup")["preset"] == "verse"

        client.send('{"type": "stop"}')
        receive(client, "status", lambda status: status["playing"] is None)
        show.process.send_signal(signal.SIGHUP)
        show.wait_for("read .*show.toml")
        client.send('{"type": "note", "pitch": 100}')
        assert receive(client, "note", lambda note: note["pitch"] == 100)
        receive(client, "pulse")
    assert show.interrupt() == 0
