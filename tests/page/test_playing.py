"""The page against the running command, in real time."""

import signal

import pytest

from tests.page.shows import count, pixels, shows
from tests.support import SCALE, eventually, line, receive, write_midi

GOLD = (255, 236, 160)


def next_key(client):
    key = receive(client, "key")
    return key["pitch"], key["velocity"] > 0


def test_computer_keys_are_scored_drawn_and_heard(start, visit):
    server = start()
    page = visit(server)
    assert page.text_content("#sound") == "Turn sound on"
    assert count(pixels(page), GOLD) == 0
    with server.connect() as client:
        page.keyboard.press("z")
        page.keyboard.press("z")
        page.keyboard.down("w")
        note = receive(client, "note")
        assert next_key(client) == (37, True)
        shows(page, "#surprisal", f"{note['surprisal']:.1f}")
        eventually(lambda: count(pixels(page), GOLD) > 20)  # Nobody opens on this low C sharp.

        page.keyboard.down(" ")
        assert receive(client, "pedal")["down"]
        page.evaluate("dispatchEvent(new Event('blur'))")  # Its key-up will go to another window.
        assert next_key(client) == (37, False)
        assert not receive(client, "pedal")["down"]

        shows(page, "#sound", "Sound is on")
        for key in "xx":
            page.keyboard.press(key)
        page.keyboard.down("h")
        eventually(lambda: page.evaluate("isSounding(440)"))
        page.click("#sound")
        shows(page, "#sound", "Turn sound on")
        eventually(lambda: not page.evaluate("isSounding(440)"))

        page.click("#reset")
        assert receive(client, "reset")["cause"] == "request"


def test_a_phone_fits_and_plays_by_touch_and_from_a_file(start, visit, tmp_path):
    server = start()
    page = visit(server, width=360, height=640, has_touch=True, is_mobile=True)
    for part in ("#sound", "#open", "#to-stage", "#roll", "#surprisal", "#keys", "#status"):
        box = page.locator(part).bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 360
        assert 0 <= box["y"] < box["y"] + box["height"] <= 640

    with server.connect() as client:
        page.tap("[data-pitch='66']")
        assert [next_key(client), next_key(client)] == [(66, True), (66, False)]

        with page.expect_file_chooser() as chooser:
            page.tap("#open")
        chooser.value.set_files(write_midi(tmp_path / "long.mid", [(50, 0, 600)]))
        assert next_key(client) == (50, True)
        page.tap("#stop")
        assert next_key(client) == (50, False)


def test_a_dropped_file_plays_on_a_silent_stage_and_a_bad_one_is_explained(start, visit, tmp_path):
    server = start()
    page = visit(server, "?view=stage&resolution=0.25", width=320, height=180)

    def drop(name, data=b"", padding=0):
        page.evaluate(
            """([name, data, padding]) => {
                const dataTransfer = new DataTransfer();
                const parts = [new Uint8Array(data), new Uint8Array(padding)];
                dataTransfer.items.add(new File(parts, name));
                dispatchEvent(new DragEvent("drop", { dataTransfer }));
            }""",
            [name, list(data), padding],
        )

    with server.connect() as client:
        drop("scale.mid", write_midi(tmp_path / "scale.mid", line(SCALE, 0.05)).read_bytes())
        assert [receive(client, "note")["pitch"] for _ in SCALE] == SCALE
    drop("<b>huge</b>.mid", padding=257 << 20)
    shows(page, "#notice", "<b>huge</b>.mid is over 256 MB")
    assert not page.inner_text("#notice")  # The audience is not told.
    drop("letter.txt", b"Dear Ludwig")
    shows(page, "#notice", "MIDI")
    assert page.text_content("#connection") == "Live"
    assert page.evaluate("window.ear") is None


def test_it_joins_a_show_in_progress_and_outlives_the_server(start, visit):
    server = start()
    with server.connect() as client:
        client.send('{"type": "note", "pitch": 64}')
        note = receive(client, "note")
        page = visit(server)
        shows(page, "#surprisal", f"{note['surprisal']:.1f}")
        page.wait_for_selector(".key.down[data-pitch='64']")
        shows(page, "#status", "Notes from the page: 1")
        server.process.kill()
    shows(page, "#connection", "Reconnecting")
    page.wait_for_selector(".key.down", state="detached")
    assert page.is_disabled("#reset")

    start("--port", server.port)
    shows(page, "#connection", "Live")
    page.keyboard.press("g")
    shows(page, "#odds", "G4")


def test_a_page_opened_after_a_reset_shows_no_note(start, visit):
    server = start()
    with server.connect() as client:
        for command in ('"note", "pitch": 64', '"note", "pitch": 64, "velocity": 0', '"reset"'):
            client.send(f'{{"type": {command}}}')
        receive(client, "reset")
        page = visit(server)
        shows(page, "#likeliest", "Expecting")
        assert page.text_content("#odds") == "No note yet"


@pytest.mark.parametrize("options", [[], ["--loop"]])
def test_stop_leaves_the_demo_quiet_and_ready_to_play(start, visit, options):
    server = start("demo", "--speed", 0.25, *options)
    page = visit(server)
    shows(page, "#playing", "Playing")
    page.click("#stop")
    page.wait_for_selector("#playing:empty", state="attached")
    with server.connect() as client:
        for _ in range(2):
            receive(client, "pulse")
        assert not page.text_content("#playing")
        page.keyboard.press("u")
        assert next_key(client) == (70, True)


def test_a_file_is_named_while_it_plays_and_its_warning_goes_with_it(start, visit, tmp_path):
    server = start()
    page = visit(server)
    page.set_input_files("#file", write_midi(tmp_path / "drums.mid", line(SCALE), channel=9))
    shows(page, "#status", "drums.mid")
    assert "drum" in page.text_content("#status .warning").replace("drums.mid", "")

    page.set_input_files("#file", write_midi(tmp_path / "<i>long.mid", [(50, 0, 600)]))
    shows(page, "#playing", "Playing <i>long.mid")
    assert "drums.mid" not in page.text_content("#status")

    server.process.send_signal(signal.SIGSTOP)
    shows(page, "#connection", "Not responding")
    server.process.send_signal(signal.SIGCONT)
    shows(page, "#connection", "Live")
    assert page.text_content("#playing") == "Playing <i>long.mid"


def test_the_token_goes_with_the_socket_and_nothing_else_leaves(new_page, address):
    page, requests = new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    with page.expect_websocket() as socket:
        page.goto(f"{address}?token=a%26b")
    assert socket.value.url == address.replace("http", "ws") + "ws?token=a%26b"
    assert "token=a%26b" in page.get_attribute("#to-stage", "href")
    assert requests
    assert all(url.startswith(address) for url in requests)
