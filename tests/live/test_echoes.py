"""What --midi-out sends may come back. A second player may sound just like it."""

import mido
import pytest

from surprise_live.events import Control, NoteOff, NoteOn
from surprise_live.messages import Key, Pedal
from surprise_live.scoring.echoes import Echoes
from tests.support import SCALE, eventually, receive


def unison(echoes, *, is_player=False, **second):
    """Which of a scale's notes are taken for echoes, when each comes again 20 ms after it left."""
    verdicts = []
    for time, pitch in enumerate(SCALE):
        assert not echoes.recognise(NoteOn(time, pitch, 80, 1, "piano"))
        echoes.expect(Key(time, pitch, 80), 1, is_own=False)
        again = NoteOn(time + 0.02, pitch, **{"velocity": 80, "port": "other"} | second)
        verdicts.append(bool(echoes.recognise(again, is_player=is_player)))
    return verdicts


def test_a_loopback_returns_every_note_as_it_left():
    assert all(unison(Echoes()))


@pytest.mark.parametrize("second", [{"velocity": 71}, {"channel": 2}, {"is_player": True}])
def test_a_second_player_in_unison_is_heard(second):
    assert not any(unison(Echoes(), **second))


def test_so_is_one_with_the_same_touch_who_has_played_alone():
    echoes = Echoes()
    echoes.recognise(NoteOn(-1, 40, 80, 1, "other"))
    assert not any(unison(echoes))


def test_a_synth_that_changes_its_echo_gets_round_the_loop_once_at_most():
    echoes, heard = Echoes(), []
    for start, pitch in enumerate(SCALE):
        key = NoteOn(start, pitch, 80, 1, "piano")
        while not echoes.recognise(key):
            heard.append(key.port)
            echoes.expect(Key(key.time, pitch, key.velocity), 1, is_own=False)
            key = NoteOn(key.time + 0.01, pitch, 127, 5, "synth")
    assert heard.count("synth") == 1


def test_a_quickly_repeated_key_is_no_echo_of_itself():
    echoes = Echoes()
    for time in (0, 0.07, 0.14):
        assert not echoes.recognise(NoteOn(time, 60, 80, 1, "piano"))
        echoes.expect(Key(time, 60, 80), 1, is_own=False)
        assert not echoes.recognise(NoteOff(time + 0.03, 60, 1, "piano"))
        echoes.expect(Key(time + 0.03, 60, 0), 1, is_own=False)


def test_nor_is_it_when_a_slow_model_makes_the_first_leave_late():
    echoes = Echoes()
    echoes.recognise(NoteOn(0, 60, 80, 1, "piano"))
    echoes.recognise(NoteOff(0.05, 60, 1, "piano"))
    echoes.expect(Key(0.09, 60, 80), 1, is_own=False)
    assert not echoes.recognise(NoteOn(0.1, 60, 80, 1, "piano"))


def test_a_quick_change_of_pedal_is_no_echo_of_itself():
    echoes = Echoes()
    echoes.recognise(NoteOn(0, 60, 80, 1, "piano"))
    for time, down in [(1, True), (1.05, False), (1.1, True)]:
        assert not echoes.recognise(Control(time, 64, 127 * down, 1, "piano"))
        echoes.expect(Pedal(time, down), 1, is_own=False)


def test_a_loopback_bus_does_not_hold_the_pedal_down(jack, start):
    returned = []

    def loop(message):
        back.send(message)
        returned.append(message.type)

    with (
        jack.open_output("out", virtual=True, client_name="Bus out") as back,
        jack.open_input("in", virtual=True, client_name="Bus in", callback=loop),
    ):
        show = start("--midi-api", "jack", "--input", "bus out", "--midi-out", "bus in")
        show.wait_for("listening to Bus out")
        with show.connect() as client:
            client.send('{"type": "pedal", "down": true}')
            eventually(lambda: "control_change" in returned)
            back.send(mido.Message("note_on", note=99))  # It follows the echo in.
            receive(client, "key", lambda key: key["pitch"] == 99)
            client.send('{"type": "pedal", "down": false}')
            receive(client, "pedal", lambda pedal: not pedal["down"])
        assert show.interrupt() == 0
