"""A real sound input: a JACK program, heard through PortAudio."""

import json
from contextlib import closing

import numpy as np
import pytest

from surprise_live.conformance import check_source
from surprise_live.live.settings import resolve
from surprise_live.sources.audio.microphone import Microphone
from tests.sound.tunes import GAP, TUNE, JackPlayer, encoded, plucked
from tests.support import analyze, eventually, receive, run

LISTENING = "listening to the sound of player"


@pytest.fixture
def player(jack):
    with closing(JackPlayer(jack)) as player:
        yield player


def notes(client, count):
    return [receive(client, "note") for _ in range(count)]


def test_ports_lists_it(player):
    assert (
        "player  (2 channels, 48,000 Hz, JACK" in run("ports").stdout.partition("Sound inputs")[2]
    )


def test_it_is_a_well_behaved_source(player):
    check_source(Microphone, lambda: player.play(plucked(), wait=False), {"audio": "player"})


def test_a_played_line_reaches_osc_and_its_recording_has_the_true_times(
    player, start, osc, tmp_path
):
    take = tmp_path / "take.jsonl"
    show = start("--audio", "PLAY", "--audio-channel", 2, "--osc", osc.port, "--record", take)
    show.wait_for(LISTENING)
    player.play(np.stack([plucked(TUNE[::-1]), plucked()], axis=1))
    heard = [osc.next("/surprise/note").params for _ in TUNE]
    assert show.interrupt() == 0
    rows = analyze(take)
    assert [row["pitch"] for row in rows] == [params[0] for params in heard] == TUNE
    assert np.median(np.diff([row["time"] for row in rows])) == pytest.approx(GAP, abs=0.015)
    struck = [json.loads(line) for line in take.read_text().splitlines() if '"on"' in line]
    assert all(note["arrived"] > note["time"] for note in struck)
    assert "MIDI" not in show.stderr


def test_it_comes_late_leaves_mid_note_and_returns(jack, start):
    show = start("--audio", "player", "--quiet")
    show.wait_for("there is no sound input named 'player'")
    with show.connect() as client:
        for visit in 1, 2:
            with closing(JackPlayer(jack)) as player:
                eventually(lambda: show.stderr.count(LISTENING) == visit)  # noqa: B023
                status = receive(client, "status", lambda status: status["inputs"])
                assert all("is silent" in problem for problem in status["problems"])
                player.play(plucked([60, 67])[: 48_000 + 4_800])
            assert [note["pitch"] for note in notes(client, 2)] == [60, 67]
            receive(client, "key", lambda key: (key["pitch"], key["velocity"]) == (67, 0))
            receive(client, "status", lambda status: status["waiting"] == ["player"])
    assert "player has gone; reconnecting the sound input" in show.stderr


def test_it_outlives_the_jack_server(jack, start):
    with closing(JackPlayer(jack)):
        show = start("--audio", "system", "--quiet")
        show.wait_for("listening to the sound of system")
    jack.stop()
    show.wait_for("reconnecting the sound input")
    jack.start()
    eventually(lambda: show.stderr.count("listening to the sound of system") == 2)
    assert show.interrupt() == 0


def test_the_level_says_when_it_is_silent_or_clipping(player, start):
    show = start("--audio", "player")
    with show.connect() as client:
        assert receive(client, "level", lambda level: level["state"] == "silent")["peak"] == -120
        player.play(np.clip(10 * plucked([60]), -1, 1), wait=False)
        assert receive(client, "level", lambda level: level["state"] == "clipping")["peak"] == 0
        receive(client, "status", lambda status: "clipping" in str(status["problems"]))
        receive(client, "status", lambda status: "clipping" not in str(status["problems"]))
    show.wait_for("(?s)the sound input is silent.*the sound input is clipping")


def test_beside_a_keyboard_it_has_a_voice_of_its_own(player, jack, start):
    keyboard = jack.open_output("keys", virtual=True)
    show = start("--audio", "player", "--input", "keys", "--quiet")
    show.wait_for(LISTENING)
    with show.connect() as client:
        keyboard.keys([(50, 80)])
        assert receive(client, "note")["voice"] is None
        player.play(plucked([72]))
        note = receive(client, "note")
        assert (note["pitch"], note["voice"], note["position"]) == (72, "sound", 0)


def test_it_is_not_heard_while_a_file_of_sound_plays(player, start):
    show = start("--audio", "player", "--quiet")
    show.wait_for(LISTENING)
    with show.connect() as client:
        client.send(encoded(plucked()))
        receive(client, "level", lambda level: not level["is_live"])
        player.play(plucked([50, 52]))
        assert [note["pitch"] for note in notes(client, len(TUNE))] == TUNE


@pytest.mark.parametrize(
    ("options", "voices", "keyboards"),
    [
        ({}, [], True),
        ({"audio_voice": "singer"}, [], True),
        ({"audio": True}, [], False),
        ({"audio": "", "keyboards": True}, ["sound"], True),
        ({"audio": "usb", "osc_in": 9000, "voice": [{"name": "lead"}]}, ["sound", "lead"], False),
        ({"audio": True, "audio_voice": "singer"}, ["singer"], False),
        ({"audio": True, "input": "a", "voice": [{"name": "b", "port": "sound"}]}, ["b"], False),
    ],
)
def test_no_two_players_share_a_voice_by_default(options, voices, keyboards):
    settings = resolve(options)
    assert [rule.name for rule in settings.voice] == voices
    assert settings.keyboards == keyboards
    assert settings.sections["audio"].is_on(settings) == ("audio" in options)
