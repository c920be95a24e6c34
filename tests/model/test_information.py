import numpy as np
import pytest
from scipy import stats

from surprise_live.model.information import entropy


@pytest.mark.parametrize("power", [1, 10, 300])
def test_entropy_is_scipys_however_small_the_probabilities(power):
    probabilities = np.random.default_rng(power).random(4096) ** power
    probabilities[::7] = 0
    probabilities /= probabilities.sum()
    assert entropy(probabilities) == pytest.approx(stats.entropy(probabilities, base=2), abs=1e-12)
