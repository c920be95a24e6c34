"""Each incremental operator against its definition, worked out from the whole past."""

import math
import pickle
import random

import numpy as np
import pytest

from surprise_live.signals.operators import OPERATORS, WINDOW_SAMPLES

HORIZON = 3.0


def periodicity(x):
    cycles = [k for k in range(2, 13) if len(x) - k >= max(k, 4)]
    errors = [np.mean((x[k:] - x[:-k]) ** 2) for k in cycles]
    return max(0, 1 - min(errors) / (2 * x.var())) if errors else math.nan


def by_definition(name, samples, now):
    ages, xs = np.array([(now - time, x) for time, x in samples]).T
    weights = 0.5 ** (ages / HORIZON)
    if name == "decayed_mean":
        return np.average(xs, weights=weights)
    if name == "auto_gain":
        weights /= weights[-1]  # It holds its value between samples.
        size = math.sqrt((weights @ np.minimum(xs**2, 9) + 24) / (weights.sum() + 24))
        return np.clip(1 / size, 0.5, 1.5)
    if name == "decayed_peak":
        return max(0, (xs * weights).max())
    age, x = ages[ages < HORIZON], xs[ages < HORIZON]
    fewest, calculate = {
        "latest": (1, lambda: x[-1]),
        "sum": (0, x.sum),
        "hann_sum": (0, lambda: x @ np.cos(np.pi * age / HORIZON / 2) ** 2),
        "mean": (1, x.mean),
        "deviation": (1, x.std),
        "maximum": (1, x.max),
        "minimum": (1, x.min),
        "range": (1, lambda: np.ptp(x)),
        "trend": (2, lambda: np.polyfit(-age, x, 1)[0]),
        "rate": (2, lambda: (x[-1] - x[0]) / (age[0] - age[-1])),
        "periodicity": (1, lambda: periodicity(x)),
    }[name]
    return calculate() if len(x) >= fewest else math.nan


def samples(seed, count, start=0.0):
    chance, time = random.Random(seed), start
    for _ in range(count):
        time += chance.choices([chance.uniform(0.05, 0.4), 5], [30, 1])[0]
        yield time, chance.uniform(-10, 80)


def give(operator, time, x):
    operator.keep()
    operator.sample(time, x)


@pytest.mark.parametrize("start", [0, 1e6])
@pytest.mark.parametrize("name", OPERATORS)
def test_it_matches_its_definition_at_any_time(name, start):
    operator, past = OPERATORS[name][0](HORIZON), []
    for time, x in samples(1, 150, start):
        give(operator, time, x)
        past.append((time, x))
        for now in (time, time + 1.3, time + 4):
            expected = by_definition(name, past, now)
            assert operator.value(now) == pytest.approx(expected, abs=1e-5, nan_ok=True)


@pytest.mark.parametrize("name", OPERATORS)
def test_a_replaced_sample_leaves_no_trace_to_the_last_bit(name):
    plain, corrected = OPERATORS[name][0](HORIZON), OPERATORS[name][0](HORIZON)
    chance = random.Random(2)
    for time, x in samples(3, 300):
        x = chance.choices([x, math.nan], [9, 1])[0]
        give(plain, time, x)
        give(corrected, time - 0.02, chance.choice([-1e9, 1e9, math.nan]))
        corrected.sample(time, x)
        assert repr(plain.value(time + 0.5)) == repr(corrected.value(time + 0.5))


@pytest.mark.parametrize("name", OPERATORS)
def test_memory_does_not_grow(name):
    operator = OPERATORS[name][0](HORIZON)
    for index in range(2000):
        give(operator, index / 4, -float(index))
    assert len(pickle.dumps(operator)) < 5000


def test_a_flood_fills_a_window_only_so_far():
    operator = OPERATORS["sum"][0](600)
    for index in range(3 * WINDOW_SAMPLES):
        give(operator, index / 1000, 1.0)
    assert operator.value(13) == WINDOW_SAMPLES


@pytest.mark.parametrize("pattern", [[60], [60, 62], [60, 64, 67], [60, 67, 64, 67, 72]])
def test_an_ostinato_is_periodic(pattern):
    operator = OPERATORS["periodicity"][0](8)
    for index, pitch in enumerate(pattern * 8):
        give(operator, index / 4, pitch)
    assert operator.value(index / 4) == 1
