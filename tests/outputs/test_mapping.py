import math
import time

import pytest

from surprise_live.conformance import check_output
from surprise_live.errors import SurpriseError
from surprise_live.live.session import Session
from surprise_live.live.settings import resolve
from surprise_live.messages import Signals
from surprise_live.signals.bank import SignalBank
from surprise_plugins.outputs.mapping import Mappings, Route
from surprise_plugins.outputs.settings import MappingTable
from tests.support import eventually, line, run, write_midi


def route(**keys):
    sent = []
    return Route(MappingTable(signal="level", **keys), sent.append), sent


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
        ({"controller": 1}, "no MIDI output"),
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
    messages = [osc.next() for _ in range(4)]
    assert [(m.address, *m.params) for m in messages] == [
        ("/layer/1/clip", step) for step in (0, 4, 7, 12)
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
