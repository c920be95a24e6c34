"""A visit from another machine. Run it in a new network namespace, whose addresses it sets."""

import subprocess

from benchmarks.browser import chromium
from tests.page.shows import SLOW_FRAMES, SMALL, shows
from tests.support import Running, receive

ELSEWHERE = "192.0.2.1"  # Set aside for examples. To the server, it is not this machine.


def visit(server, page, client):
    address = f"http://{ELSEWHERE}:{server.port}/"
    page.goto(f"{address}?token=wrong")
    shows(page, "#connection", "Watching")
    assert page.is_disabled("#reset")
    page.keyboard.press("a")
    shows(page, "#notice", "token")
    client.send('{"type": "note", "pitch": 64}')
    assert receive(client, "note")["pitch"] == 64
    shows(page, "#odds", "E4")

    page.goto(f"{address}?token=open%26sesame")
    page.click("#to-stage")
    shows(page, "#stage #connection", "Live")
    page.keyboard.press("g")
    assert receive(client, "note")["pitch"] == 67


if __name__ == "__main__":
    subprocess.check_call(["ip", "link", "set", "lo", "up"])
    subprocess.check_call(["ip", "address", "add", ELSEWHERE, "dev", "lo"])
    server = Running("--host", "0.0.0.0", "--token", "open&sesame")
    try:
        with chromium() as browser, server.wait_until_serving().connect() as client:
            page, errors = browser.new_page(viewport=SMALL), []
            page.add_init_script(SLOW_FRAMES)
            page.on("pageerror", lambda error: errors.append(error.stack))
            visit(server, page, client)
            assert not errors, errors
    finally:
        server.kill()
