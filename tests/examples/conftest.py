import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import eventually


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


class Program:
    """Another program, in a process group of its own so that its children stop with it."""

    def __init__(self, command, log, environment):
        self._log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                [str(part) for part in command],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                env=os.environ | environment,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, text):
        eventually(lambda: text in self.output or self.process.poll() is not None)
        assert text in self.output

    def stop(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGTERM)
        self.process.wait()


@pytest.fixture
def launch(tmp_path):
    launched = []

    def launch(*command, **environment):
        launched.append(Program(command, tmp_path / f"{len(launched)}.log", environment))
        return launched[-1]

    yield launch
    for program in launched:
        program.stop()
