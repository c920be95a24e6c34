import pytest

from surprise_live.model.harmony.loading import load_harmony


@pytest.fixture(scope="session")
def model():
    return load_harmony()
