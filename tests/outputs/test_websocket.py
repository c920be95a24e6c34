import http.client
import json
import socket
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from surprise_live import limits
from surprise_live.access import may_play
from tests.support import SCALE, frozen_client, line, read_log, receive, write_midi


def send(client, kind, **fields):
    client.send(json.dumps({"type": kind, **fields}))


def test_a_client_joins_to_the_present_state_and_the_log_has_the_same_objects(start, tmp_path):
    show = start("--jsonl", tmp_path / "log")
    with show.connect() as player:
        send(player, "note", pitch=64, velocity=70)
        note, expectation = receive(player, "note"), receive(player, "expectation")
        key = receive(player, "key")
        with show.connect() as late:
            hello = json.loads(late.recv())
            assert (hello["type"], hello["protocol"], hello["model"]) == ("hello", 1, "lstm")
            assert note in hello["state"]
            assert key in hello["state"]
            assert json.loads(late.recv()) == expectation
            player.close()
            assert receive(late, "key")["velocity"] == 0  # A client that leaves lets go.
            send(late, "reset")
            assert receive(late, "reset")["cause"] == "request"
    assert show.interrupt() == 0
    assert read_log(tmp_path / "log", "note") == [note]


def test_silence_is_announced_while_it_lasts(start):
    with start("--silence", 0.2).connect() as client:
        opening = receive(client, "expectation")
        send(client, "note", pitch=64)
        send(client, "note", pitch=64, velocity=0)
        assert receive(client, "reset")["cause"] == "silence"
        assert receive(client, "expectation") == opening


def test_a_bad_command_is_refused_and_a_midi_file_is_played(start, tmp_path):
    show = start()
    with show.connect() as client:
        for command in ("{", "[" * 9999, '{"type": "note", "pitch": 128}', b"not MIDI"):
            client.send(command)
            assert receive(client, "refusal")["reason"]
        client.send(write_midi(tmp_path / "scale.mid", line(SCALE, gap=0.05)).read_bytes())
        assert [receive(client, "note")["pitch"] for _ in SCALE] == SCALE
        with pytest.raises(ConnectionClosed):  # noqa: PT012 (either call may notice first)
            client.send(bytes(limits.MESSAGE_BYTES + 1))
            receive(client, "refusal")
    with show.connect() as client:
        assert receive(client, "hello")["can_play"]


def test_only_our_own_page_and_named_origins_may_connect(start):
    show = start("--allow-origin", "https://hydra.example/")
    for origin in (None, f"http://127.0.0.1:{show.port}", "https://hydra.example"):
        with show.connect(origin=origin) as client:
            assert receive(client, "hello")
    for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
        with pytest.raises(InvalidStatus, match="403"):
            show.connect(origin=origin)

    # A site that points its own name at this machine matches the Host header, but is not ours.
    site, wire = f"other.example:{show.port}", socket.create_connection(("127.0.0.1", show.port))
    with wire, pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://{site}/ws", sock=wire, origin=f"http://{site}")


def test_only_the_page_is_served(start):
    port = start().port
    for path, status in [("/", 200), ("/?view=stage", 200), ("/../server.py", 404)]:
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", path, headers={"Accept": "text/html"})
        assert connection.getresponse().status == status
        connection.close()


@pytest.mark.parametrize(
    ("address", "offered", "token", "allowed"),
    [
        ("127.0.0.1", "", None, True),
        ("::1", "", "secret", True),
        ("192.0.2.7", "secret", "secret", True),
        ("192.0.2.7", "sécret", "secret", False),
        ("192.0.2.7", None, None, False),
    ],
)
def test_other_machines_play_only_with_the_token(address, offered, token, allowed):
    assert may_play(address, offered, token) == allowed


def test_one_client_too_many_is_turned_away(start):
    show = start()
    with ExitStack() as clients:
        for _ in range(limits.CLIENTS - 1):
            clients.enter_context(frozen_client(show.port))
        receive(clients.enter_context(show.connect()), "hello")
        with pytest.raises(InvalidStatus, match="503"):
            show.connect()


def test_frozen_and_vanished_clients_cost_the_others_nothing(start):
    show = start("--quiet", "--all-notes")  # Keys this quick would make chords.
    with frozen_client(show.port), frozen_client(show.port), show.connect() as client:
        frozen_client(show.port).close()
        index = 0
        while "stopped reading" not in show.stderr:
            for pitch in SCALE * 10:
                send(client, "note", pitch=pitch)
                send(client, "note", pitch=pitch, velocity=0)
                assert receive(client, "note")["index"] == index
                index += 1
        receive(client, "status", lambda status: status["clients"] <= 2)
    assert show.stderr.count("stopped reading") == show.stderr.count("vanished") == 1
