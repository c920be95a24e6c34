"""As an OSCQuery client sees a show. The rules are those of Vidvox's proposal."""

import http.client
import json
from urllib.parse import urlsplit

import pytest
from pythonosc.osc_message import OscMessage
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from surprise_live.events import NoteOff, NoteOn
from surprise_plugins.outputs.websocket import server
from tests.support import PATIENCE, eventually, free_port


def get(show, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(show.session.page).netloc)
    connection.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    with connection.getresponse() as response:
        response.body = response.read()
    connection.close()
    return response


def ask(show, path):
    response = get(show, path)
    assert (response.status, response.headers["Content-Type"]) == (200, "application/json")
    return json.loads(response.body)


def methods(node):
    found = {node["FULL_PATH"]: node} if "TYPE" in node else {}
    for name, child in node.get("CONTENTS", {}).items():
        assert child["FULL_PATH"] == f"{node['FULL_PATH'].rstrip('/')}/{name}"
        found |= methods(child)
    return found


def subscribe(show, **options):
    return connect(show.session.page.replace("http", "ws"), proxy=None, **options)


def play(show, *pitches):
    for pitch in pitches:
        show.session.score(NoteOn(show.session.now(), pitch, 90))
        show.session.score(NoteOff(show.session.now(), pitch))


def test_all_that_osc_sends_is_listed_with_its_type_and_range(show, osc):
    playing = show(osc=osc.port, voice=[{"name": "bass", "keys": "0-50"}, {"name": "lead"}])
    listed = methods(ask(playing, "/"))
    play(playing, 40, 64)
    awaited = {
        f"/surprise/voice/{v}/{a}" for v in ("bass", "lead") for a in ("chord", "signal/jolt")
    }
    while awaited:
        message = osc.next()
        awaited.discard(message.address)
        node = listed[message.address]
        assert f",{node['TYPE']}\0".encode() in message.dgram
        for x, ends in zip(message.params, node.get("RANGE", [None]), strict=True):
            assert not ends or ends["MIN"] - 1e-6 <= x <= ends.get("MAX", x) + 1e-6
    level = listed["/surprise/signal/level"]
    assert (level["ACCESS"], level["RANGE"]) == (1, [{"MIN": 0, "MAX": 1}])


def test_one_attribute_can_be_asked_for(show):
    playing = show(harmony="off", osc_in=(port := free_port()))
    info = ask(playing, "/anything?HOST_INFO")
    assert (info["OSC_PORT"], info["EXTENSIONS"]["LISTEN"]) == (port, True)
    assert ask(playing, "?HOST_INFO") == info
    assert ask(playing, "/surprise/note?VALUE") == ask(playing, "/surprise?TYPE") == {}
    play(playing, 64)
    assert eventually(lambda: ask(playing, "/surprise/note?VALUE"))["VALUE"][:2] == [64, 90]
    assert ask(playing, "/note?ACCESS") == {"ACCESS": 2}
    for path, status in [
        ("/note?VALUE", 204),
        ("/surprise?VALUE", 204),
        ("/surprise?GABBA", 400),
        ("/surprise/chord", 404),  # With no harmony model.
        ("/duet/surprise", 404),  # With no duet.
    ]:
        assert get(playing, path).status == status


def test_a_client_hears_what_it_listens_to_and_is_told_of_changes(show):
    playing = show(harmony="off")
    with subscribe(playing) as client:

        def send(command, path):
            client.send(json.dumps({"COMMAND": command, "DATA": path}))
            client.ping().wait(PATIENCE)
            ask(playing, "/?HOST_INFO")  # The server has had its turn.

        client.send("{")
        send("LISTEN", "/surprise/note")
        play(playing, 64)
        assert OscMessage(client.recv(PATIENCE)).params[:2] == [64, 90]
        send("IGNORE", "/surprise/note")
        play(playing, 65)
        heat = {"signal": {"heat": {"formula": "pitch", "range": [20, 100]}}}
        playing.change(lambda layers: layers.following(heat))
        assert json.loads(client.recv(PATIENCE)) == {"COMMAND": "PATH_CHANGED", "DATA": "/"}
    assert ask(playing, "/surprise/signal/heat")["RANGE"] == [{"MIN": 20, "MAX": 100}]


def test_a_browser_gets_the_page(show):
    playing = show(harmony="off")
    for path, headers in [("/", {"Accept": "text/html,*/*"}), ("/?view=stage", {}), ("/?HTML", {})]:
        assert get(playing, path, **headers).body.startswith(b"<!doctype html>")
    assert json.loads(get(playing, "/?HOST_INFO", Accept="text/html").body)["NAME"]


def test_another_web_origin_can_read_nothing(show):
    playing = show(harmony="off", allow_origin="https://hydra.example")
    for headers in [
        {"Origin": "https://other.example"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Host": "other.example"},  # A site that points its own name at this machine.
    ]:
        assert {get(playing, p, **headers).status for p in ("/", "/none", "/?HOST_INFO")} == {403}
    with pytest.raises(InvalidStatus, match="403"):
        subscribe(playing, origin="https://other.example")
    allowed = get(playing, "/", Origin="https://hydra.example")
    assert allowed.headers["Access-Control-Allow-Origin"] == "https://hydra.example"


def test_a_watcher_is_not_offered_the_inputs(show, monkeypatch):
    playing = show(harmony="off", osc_in=free_port())
    monkeypatch.setattr(server, "may_play", lambda *_: False)  # As on another machine.
    assert list(ask(playing, "/")["CONTENTS"]) == ["surprise"]
    assert "OSC_PORT" not in ask(playing, "/?HOST_INFO")
