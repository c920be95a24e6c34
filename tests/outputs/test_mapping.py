import math
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import mido
import pytest

from surprise_live.conformance import check_output
from surprise_live.errors import SurpriseError
from surprise_live.live.session import Session
from surprise_live.live.settings import resolve
from surprise_live.messages import Hello, Signals
from surprise_live.signals.bank import SignalBank
from surprise_plugins.outputs.mapping import Mappings, Route
from surprise_plugins.outputs.settings import MappingTable
from tests.support import OscReceiver, eventually, line, run, write_midi

DAW = "examples/shows/daw.toml"


def route(**keys):
    sent = []
    return Route(MappingTable(signal="level", **keys), sent.append), sent


def running(**keys):
    """The output for these settings, and a way to change them. It has heard the `hello`."""
    settings = resolve(keys)
    output = Mappings(Session(settings))
    output.send(Hello(1, "", "", "", [], signals=SignalBank(settings).describe()))

    def change(**changes):
        output.adapt(resolve(keys | changes))()
        output.tick()

    return output, change


def received(osc):
    """All that has arrived so far. Loopback delivers as it is sent."""
    values = []
    osc.setblocking(False)
    with suppress(BlockingIOError):
        while True:
            values += osc.next().params
    return values


def level(value, voice=None):
    return Signals(0.0, {"level": value}, voice)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"address": "/a"}, [0, 0.5, 1]),
        ({"address": "/a", "range": (10, -10)}, [10, 0, -10]),
        ({"address": "/a", "curve": 2, "range": (0, 8)}, [0, 2, 8]),
        ({"address": "/a", "input": (-1, 3)}, [0, 0.375, 0.75]),
        ({"address": "/a", "type": "int", "range": (1, 4.2)}, [1, 3, 4]),
        ({"controller": 1}, [0, 64, 127]),
    ],
)
def test_range_and_curve(keys, expected):
    mapping, sent = route(**keys)
    for value in (-1, 0.5, 0.5, 2):
        mapping.follow(level(value), {}, 0)
    assert sent == expected


@pytest.mark.parametrize(
    ("signal", "values"),
    [("pitch", (0, 63.5, 127)), ("surprisal", (0, 6, 12)), ("interval", (-12, 0, 12))],
)
def test_a_signal_spans_its_declared_range(osc, signal, values):
    output, _ = running(osc=osc.port, mapping={"signal": signal, "address": "/a"})
    for value in values:
        output.send(Signals(0.0, {signal: value}))
    output.close()
    assert received(osc) == [0, 0.5, 1, 0]


@pytest.mark.parametrize(("keys", "rest"), [({}, 2), ({"rest": 3}, 3)])
def test_a_mapping_that_is_removed_comes_to_rest(osc, keys, rest):
    table = {"signal": "level", "address": "/a", "range": [2, 4]} | keys
    output, change = running(osc=osc.port, mapping=[table, {"signal": "jolt", "address": "/b"}])
    output.send(level(1))
    change(mapping=[])
    output.close()
    assert received(osc) == [4, rest]  # One that never moved is left alone.


@pytest.mark.parametrize("smoothing", [0, 1])
def test_a_mapping_does_not_twitch_when_other_settings_change(osc, smoothing):
    table = {"signal": "level", "address": "/a", "smoothing": smoothing}
    output, change = running(osc=osc.port, mapping=table)
    output.send(level(0.5))
    change()
    change(mapping=[{"signal": "jolt", "address": "/b"}, table])
    change(mapping=table | {"osc": f"127.0.0.1:{osc.port}"})
    change(mapping=table | {"smoothing": 2})
    with OscReceiver() as second:
        change(osc=[osc.port, second.port])
        change()
        assert (received(osc), received(second)) == ([0.5], [0.5, 0])
    output.close()


def test_a_receiver_that_comes_back_after_many_others_still_hears(osc):
    output, change = running(osc=osc.port, mapping={"signal": "level", "address": "/a"})
    output.send(level(1))
    for _ in range(12):
        with OscReceiver() as other:
            change(osc=other.port)
            assert received(other) == [1]
    change()
    assert received(osc) == [1, 0, 1]
    output.close()


def test_an_unknown_signal_or_another_voice_sends_nothing():
    mapping, sent = route(address="/a", voice="lead")
    for signals in (level(0.2), Signals(0.0, {}, "lead"), level(0.7, "lead")):
        mapping.follow(signals, {}, 0)
    assert sent == [0.7]


def test_smoothing_goes_halfway_in_its_time_and_then_arrives():
    mapping, sent = route(address="/a", smoothing=2)
    mapping.follow(level(0), {}, 0)
    mapping.follow(level(1), {}, 100)
    for now in (102, 104, 130, 131):
        mapping.advance(now)
    assert sent == [0, 0.5, 0.75, 1]
    assert not mapping.is_moving


def test_smoothing_goes_on_after_the_signal_has_stopped(osc):
    table = {"signal": "level", "address": "/a", "smoothing": 0.05}
    output = Mappings(Session(resolve({"osc": osc.port, "mapping": table})))
    for value in (1.0, 0.0):
        output.send(level(value))
    while (seconds := output.tick()) < math.inf:
        time.sleep(max(seconds, 0))
    values = [osc.next("/a").params[0]]
    while values[-1]:
        values += osc.next("/a").params
    assert values == sorted(set(values), reverse=True)
    assert values[0] == 1
    check_output(output)


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({}, "either an OSC address or a MIDI controller"),
        ({"address": "opacity"}, "address"),
        ({"address": "/a"}, "no OSC target"),
        ({"address": "/a", "midi": "synth"}, "osc goes with an address"),
        ({"address": "/a", "range": [0, float("nan")]}, "range"),
        ({"address": "/a", "input": [1, 1]}, "two different ends"),
        ({"address": "/a", "voice": "lead"}, "no voice 'lead'"),
        ({"address": "/a", "signal": "levle"}, "did you mean 'level'"),
        ({"controller": 1, "range": [0, 128]}, "0 to 127"),
    ],
)
def test_a_faulty_mapping_is_refused_at_the_start(table, complaint):
    def start():
        settings = resolve({"mapping": {"signal": "level"} | table})
        SignalBank(settings)
        Mappings(Session(settings))

    with pytest.raises(SurpriseError, match=complaint):
        start()


def test_a_channel_reaches_its_own_address_and_nothing_else_does(tmp_path, osc):
    (show := tmp_path / "show.toml").write_text(
        f'[[mapping]]\nsignal = "pitch"\nosc = {osc.port}\naddress = "/layer/1/clip"\n'
        'type = "int"\ninput = [60, 72]\nrange = [0, 12]'
    )
    song = write_midi(tmp_path / "song.mid", line([60, 64, 67, 72]))
    assert run("play", song, "--speed", 50, "--port", 0, "--config", show).returncode == 0
    messages = [osc.next() for _ in range(5)]
    assert [(m.address, *m.params) for m in messages] == [
        ("/layer/1/clip", step) for step in (0, 4, 7, 12, 0)
    ]


def test_a_signal_turns_a_synth_s_controller(jack, start, tmp_path):
    (show := tmp_path / "show.toml").write_text(
        '[[mapping]]\nsignal = "pitch"\nmidi = "synth"\ncontroller = 74\nchannel = 3\n'
        "input = [0, 127]"
    )
    song = write_midi(tmp_path / "song.mid", line([60, 62], gap=0.1))
    with jack.open_input("in", virtual=True, client_name="Synth") as synth:
        start("play", song, "--loop", "--midi-api", "jack", "--config", show).wait_for("MIDI to")
        assert eventually(synth.poll).bytes() in ([0xB2, 74, 60], [0xB2, 74, 62])


def test_a_daw_plays_into_one_virtual_port_and_is_left_at_rest_by_the_other(jack, start):
    show = start("--midi-api", "jack", "--config", Path(__file__).parents[2] / DAW)
    show.wait_for("its own virtual")
    [controls] = [name for name in jack.get_input_names() if name.endswith("controls")]
    [notes] = [name for name in jack.get_output_names() if name.endswith(":surprise-live")]
    knobs, pitches = {}, cycle([60, 62, 64, 65, 67, 90, 31])

    def are_at(condition):
        knobs.update((message.control, message.value) for message in remote.iter_pending())
        return len(knobs) == 3 and condition()

    def play_on():
        track.send(note := mido.Message("note_on", note=next(pitches)))
        time.sleep(0.1)
        track.send(note.copy(velocity=0))
        return are_at(lambda: knobs[20] > 30)

    with jack.open_input(controls) as remote, jack.open_output(notes) as track:
        eventually(play_on)
        assert show.interrupt() == 0
        eventually(lambda: are_at(lambda: knobs == {20: 30, 21: 0, 22: 0}))
    assert "listening to surprise-live" not in show.stderr
