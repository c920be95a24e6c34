import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from surprise_live import Engine
from surprise_live.live.hub import outlet
from surprise_live.live.settings import Layers
from surprise_live.live.show import Show
from tests.jack import JackServer
from tests.support import Collector, OscReceiver, Running, needs


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora and listener data, which is not part of the project."""
    folder = Path(os.environ.get("SURPRISE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    needs(folder.is_dir(), f"no data at {folder}; set SURPRISE_DATA")
    return folder


@pytest.fixture
def engine():
    return Engine()


@pytest.fixture
def start():
    """Starts the installed command as a server, and stops it after the test."""
    started = []

    def start(*arguments, **options):
        started.append(Running(*arguments, **options))
        return started[-1].wait_until_serving()

    yield start
    for running in started:
        running.kill()


@pytest.fixture
def show():
    """Starts a Show in this process. Its `heard` collects every message, and `said` each notice."""

    def show(config=None, speed=1, **options):
        layers = Layers.read(options, config, keyboards=False, quiet=True, port=0)
        said, heard = [], []
        made = Show(layers, said.append, speed=speed)
        made.said, made.heard = said, heard
        connect = made.session.hub.connect
        collector = outlet("the collector", Collector(heard), pytest.fail)
        made.session.hub.connect = lambda outlets: connect([collector, *outlets])
        return shows.enter_context(made)

    with ExitStack() as shows:
        shows.callback(sys.setswitchinterval, sys.getswitchinterval())
        yield show


@pytest.fixture
def osc():
    with OscReceiver() as receiver:
        yield receiver


@pytest.fixture(scope="session")
def _jack_server():
    needs(sys.platform == "linux" and shutil.which("jackd"), "jackd is not installed")
    with JackServer() as server:
        yield server


@pytest.fixture
def jack(_jack_server, monkeypatch):
    """A JACK server of our own, with no ports. Commands started by the test use it too."""
    monkeypatch.setenv("JACK_DEFAULT_SERVER", _jack_server.name)
    _jack_server.make_ready()
    yield _jack_server
    _jack_server.close_ports()


@pytest.fixture
def jack_server(jack):
    """Its name."""
    return jack.name
