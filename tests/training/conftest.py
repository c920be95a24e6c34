import numpy as np
import pytest

from surprise_live.cli.dispatch import commands
from tests.support import SCALE, line, write_midi


@pytest.fixture(scope="session")
def tunes(tmp_path_factory):
    """A folder of twelve different walks up and down a scale."""
    folder, rng = tmp_path_factory.mktemp("tunes"), np.random.default_rng(0)
    for number in range(12):
        degrees = np.abs((np.cumsum(rng.choice([-1, 1, 1], 40)) + number) % 14 - 7)
        write_midi(folder / f"tune{number}.mid", line([SCALE[degree] for degree in degrees]))
    return folder


@pytest.fixture
def command(capsys):
    """Runs the command line in this process, to import torch once, and returns what it said."""

    def command(*arguments):
        commands()([str(argument) for argument in arguments], standalone_mode=False)
        return capsys.readouterr().err

    return command
