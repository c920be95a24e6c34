"""The page in real Chromium, live or stepping through a recorded show."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from tests.support import Running, read_log, run

SCENES = ["silk", "ridges", "rose", "fireworks"]
VIEWS = {"analysis": "", **{scene: f"?scene={scene}" for scene in SCENES}}

Timed = list[tuple[float, dict[str, Any]]]

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@contextmanager
def chromium() -> Iterator[Browser]:
    path = shutil.which("chromium")
    if not path:
        raise SystemExit("chromium is not on the PATH; install it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_OFFLINE)


@contextmanager
def serving(*arguments: object) -> Iterator[str]:
    """Runs the command, and gives its page's address."""
    server = Running(*arguments, "--quiet")
    try:
        yield f"http://127.0.0.1:{server.wait_until_serving().port}/"
    finally:
        server.kill()


def record(*arguments: object) -> Timed:
    """Every message of a `demo` or `play`, with its time in the show."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "show.jsonl")
        result = run(*arguments, "--jsonl", log, "--port", 0, "--quiet")
        if result.returncode:
            raise SystemExit(result.stderr)
        messages = read_log(log)
    messages[0]["can_play"] = True
    time = 0.0
    timed = [(time := max(time, message.get("time", 0)), message) for message in messages]
    # A log leaves out the pulse that a page is sent.
    pulses = [(second, {"type": "pulse", "time": second}) for second in range(1, int(time) + 1)]
    return sorted(timed + pulses, key=lambda entry: entry[0])


def open_replay(page: Page, address: str, messages: Timed) -> None:
    """Opens the page with its clock stopped. `replay.run` in the page then moves it on."""
    page.add_init_script(path=Path(__file__).with_name("replay.js"))
    page.goto(address)
    settle(page)
    page.evaluate("(text) => replay.load(JSON.parse(text))", json.dumps(messages))


def weigh(page: Page) -> tuple[int, int]:
    """The bytes that script and the page's objects hold after a collection, and the DOM nodes."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("HeapProfiler.collectGarbage")
    heap = devtools.send("Runtime.getHeapUsage")
    nodes = devtools.send("Memory.getDOMCounters")["nodes"]
    return heap["usedSize"] + heap["embedderHeapUsedSize"], nodes


def settle(page: Page) -> None:
    """Waits until the page has been laid out and knows its sizes."""
    page.evaluate("new Promise((done) => replay.paint(() => replay.paint(done)))")
