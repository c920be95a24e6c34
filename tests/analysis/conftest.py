import csv
import io

import pytest
from click.testing import CliRunner

from surprise_live.cli.analyze import analyze
from tests.support import SCALE, line, write_midi


@pytest.fixture
def tune(tmp_path):
    return write_midi(tmp_path / "tune.mid", line(SCALE))


@pytest.fixture
def analyzed():
    """Runs `analyze` inside this process, to spare the command's start-up."""

    def analyzed(*arguments):
        words = [*map(str, arguments), "--jobs", "1"]
        return CliRunner().invoke(analyze, words, catch_exceptions=False)

    return analyzed


@pytest.fixture
def printed(analyzed):
    return lambda *arguments: analyzed(*arguments).stdout


@pytest.fixture
def table(printed):
    return lambda *arguments: list(csv.DictReader(io.StringIO(printed(*arguments))))
