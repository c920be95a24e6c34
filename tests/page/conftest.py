import shutil

import pytest

from benchmarks.browser import chromium, open_replay, serving
from tests.page.shows import EAVESDROP, SLOW_FRAMES, shows
from tests.support import PATIENCE, needs


# Not for the whole session: Playwright keeps an event loop running, which other tests would meet.
@pytest.fixture(scope="package")
def browser():
    needs(shutil.which("chromium"), "chromium is not installed")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def address():
    """A server for tests that need only the page's files."""
    with serving() as address:
        yield address


@pytest.fixture(scope="package")
def window(browser):
    """Tests share one, since a new window costs far more than a new tab."""
    context = browser.new_context()
    context.new_page()
    return context


@pytest.fixture
def new_page(browser, window):
    """Makes pages, and fails the test if any of them logs an error."""
    pages, errors = [], []

    def log(message):
        # Browsers log every attempt to reach a server that is down.
        if message.type in ("error", "warning") and not _is_expected(message.text):
            errors.append(message.text)

    def new_page(width=760, height=520, **options):
        page = browser.new_page(**options) if options else window.new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.set_default_timeout(1000 * PATIENCE)
        page.on("console", log)
        page.on("pageerror", lambda error: errors.append(error.stack))
        pages.append(page)
        return page

    yield new_page
    for page in pages:
        page.close()
    assert not errors


@pytest.fixture
def replay(new_page, address):
    """Opens the page on a stopped clock, and runs it through some timed messages."""

    def replay(messages, query="", seconds=1, **options):
        page = new_page(**options)
        open_replay(page, address + query, messages)
        page.evaluate("(seconds) => replay.run(seconds, 5)", seconds)
        return page

    return replay


@pytest.fixture
def visit(new_page):
    """Opens a running show's page, with an ear on its synth. `script` runs before the page does."""

    def visit(server, query="", script="", **options):
        page = new_page(**options)
        for each in filter(None, (SLOW_FRAMES, EAVESDROP, script)):
            page.add_init_script(each)
        page.goto(f"http://127.0.0.1:{server.port}/{query}")
        shows(page, "#connection", "Live")
        return page

    return visit


def _is_expected(text):
    harmless = ("WebSocket connection to", "willReadFrequently", "AudioContext was not allowed")
    return any(words in text for words in harmless)
