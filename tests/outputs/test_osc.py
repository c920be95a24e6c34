import socket
from types import SimpleNamespace

import pytest
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg
from pythonosc.udp_client import SimpleUDPClient

from surprise_live.conformance import check_output
from surprise_live.live.session import Session
from surprise_live.live.settings import resolve
from surprise_plugins.outputs.jsonl import JsonLines
from surprise_plugins.outputs.osc import Osc, Target, template
from surprise_plugins.outputs.websocket import WebSocket
from tests.support import OscReceiver, free_port, receive


@pytest.mark.parametrize("address", ["/a", "/ab", "/abc", "/abcd"])
@pytest.mark.parametrize("values", [[1], [0.5, -2], [60, 1, 0.25], [0.125] * 128])
def test_templates_pack_what_python_osc_does(address, values):
    types = "".join("i" if isinstance(value, int) else "f" for value in values)
    assert template(address, types)(*values) == build_msg(address, values).dgram


@pytest.mark.parametrize("output", [Osc, JsonLines, WebSocket])
def test_built_in_outputs_keep_the_plugin_promises(output, osc, tmp_path):
    session = Session(resolve({"osc": osc.port, "jsonl": str(tmp_path / "log"), "port": 0}))
    check_output(output(session))
    assert not session.dropped


@pytest.fixture
def player():
    with SimpleUDPClient("127.0.0.1", port := free_port()) as client:
        client.port = port
        yield client


def test_what_one_note_sends(start, osc, player):
    start("--osc-in", player.port, "--osc", osc.port, "--signal-rate", 0)
    opening = osc.next("/surprise/expectation").params
    osc.next("/surprise/chroma")
    player.send_message("/note", [67, 99])
    messages = [osc.next() for _ in range(7)]
    names = [message.address.removeprefix("/surprise/") for message in messages]
    assert names == ["note", "surprisal", "key", "entropy", "expectation", "top", "chroma"]
    assert max(message.size for message in messages) < 1472

    note, surprisal, _, _, expectation, top, chroma = (message.params for message in messages)
    assert note[:3] == [67, 99, *surprisal]
    assert 2 ** -surprisal[0] == pytest.approx(opening[67], 1e-5)
    assert top[1::2] == sorted(expectation, reverse=True)[:5] == [expectation[p] for p in top[::2]]
    assert chroma == pytest.approx([sum(expectation[step::12]) for step in range(12)], abs=1e-6)

    player.send_message("/reset", [])
    assert osc.next("/surprise/expectation").params == opening


def test_a_named_voice_has_its_own_addresses(start, osc, player):
    start("--osc-in", player.port, "--osc", osc.port, "--voice", "bass:channel=2,3,keys=0-59")
    player.send_message("/note", [40, 80, 3])
    assert osc.next("/surprise/voice/bass/note").params[0] == 40


def test_floats_and_bundles_play_and_rubbish_is_counted(start, player):
    show = start("--osc-in", player.port)
    rubbish = [[60], ["C4", 80], [128, 80], [float("nan"), 80], [60, 80, 17]]
    with show.connect() as client, socket.socket(type=socket.SOCK_DGRAM) as raw:
        for arguments in rubbish:
            player.send_message("/note", arguments)
        for datagram in (
            b"hello",
            b"/note\0\0\0,ii\0\0",
            b"/\xff\xfe\0",
            b"#bundle\0" + b"\xff" * 12,
        ):
            raw.sendto(datagram, ("127.0.0.1", player.port))
        bundle = OscBundleBuilder(IMMEDIATELY)
        bundle.add_content(build_msg("/note", [62.0, 80.0]))
        player.send(bundle.build())
        assert receive(client, "note")["pitch"] == 62
        receive(client, "status", lambda status: sum(status["ignored"].values()) == 9)


def test_a_receiver_that_starts_late_gets_the_very_next_note(start, player):
    port = free_port()
    show = start("--osc-in", player.port, "--osc", port, "--signal-rate", 0)
    show.wait_for("nothing is receiving")
    with OscReceiver(port) as late:
        player.send_message("/note", [60, 80])
        assert late.next().address == "/surprise/note"


def test_a_missing_receiver_is_a_problem_only_until_it_returns_or_is_given_up(monkeypatch):
    session, port, clock = Session(resolve({})), free_port(), SimpleNamespace()
    monkeypatch.setattr("surprise_plugins.outputs.osc.time", clock)
    target, problem = Target(port, session), f"nothing is receiving OSC at 127.0.0.1:{port}"

    def is_listed_after(*times):
        for time in times:
            clock.perf_counter = lambda time=time: time
            target.send(template("/a", "i")(1))
        return any(problem in text for text in session.status().problems)

    assert is_listed_after(0, 1, 2, 3, 60, 120)
    with OscReceiver(port):
        assert is_listed_after(121, 121.5, 122)
        assert not is_listed_after(123)
    assert is_listed_after(124, 125)
    target.close()
    assert not is_listed_after()
    assert sum(problem in text for text in session.notices.take()) == 2
