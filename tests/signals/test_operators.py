"""Each incremental operator against its definition, worked out from the whole past."""

import math
import pickle
import random

import numpy as np
import pytest
from scipy import stats

from surprise_live.signals.operators import OPERATORS, WINDOW_SAMPLES

HORIZON = 3.0


def periodicity(x):
    cycles = [k for k in range(2, 13) if len(x) - k >= max(k, 4)]
    errors = [np.mean((x[k:] - x[:-k]) ** 2) for k in cycles]
    return max(0, 1 - min(errors) / (2 * x.var())) if errors else math.nan


def slopes(times, xs):
    return np.r_[np.nan, np.diff(xs) / np.diff(times)]


def of_known(calculate, xs):
    xs = xs[~np.isnan(xs)]
    return calculate(xs) if len(xs) else math.nan


def crossings(x):
    return np.count_nonzero(np.diff(x > x.mean()))


def symmetry(x):
    half = len(x) // 2
    edges = np.arange(min(half, 8) + 1) * half // min(half, 8)
    early, late = (np.add.reduceat(way[:half], edges[:-1]) / np.diff(edges) for way in (x, x[::-1]))
    return np.corrcoef([*early, *late], [*late, *early])[0, 1]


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
    rates = slopes(-ages, xs)
    rates, accelerations = rates[ages < HORIZON], slopes(-ages, rates)[ages < HORIZON]
    falls = np.r_[0, 0, (np.diff(xs)[:-1] > 0) & (np.diff(xs)[1:] < 0)][: len(xs)]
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
        "median": (1, lambda: np.median(x)),
        "skewness": (2, lambda: np.mean((x - x.mean()) ** 3) / x.std() ** 3),
        "kurtosis": (2, lambda: np.mean((x - x.mean()) ** 4) / x.var() ** 2 - 3),
        "entropy": (1, lambda: stats.entropy(np.histogram(x, 16)[0], base=2)),
        "stability": (1, lambda: abs(x.mean()) / (abs(x.mean()) + x.std())),
        "smoothness": (3, lambda: max(0, 1 - np.mean(np.diff(x) ** 2) / (2 * x.var()))),
        "symmetry": (4, lambda: symmetry(x)),
        "rate_deviation": (1, lambda: of_known(np.std, rates)),
        "acceleration": (1, lambda: accelerations[-1]),
        "mean_acceleration": (1, lambda: of_known(np.mean, accelerations)),
        "acceleration_deviation": (1, lambda: of_known(np.std, accelerations)),
        "curvature": (1, lambda: of_known(np.mean, abs(accelerations))),
        "peaks": (0, falls[ages < HORIZON].sum),
        "crossings": (0, lambda: crossings(x) if len(x) else 0),
        "crossing_period": (2, lambda: 2 * np.ptp(age) / crossings(x)),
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
            # These run into the thousands, and the root of a variance near 0 magnifies rounding.
            error = 1e-3 if "acceleration" in name or name == "rate_deviation" else 1e-5
            assert operator.value(now) == pytest.approx(expected, abs=error, nan_ok=True)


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


@pytest.mark.parametrize("name", OPERATORS)
def test_reading_changes_nothing_and_no_samples_make_it_raise(name):
    read, unread = OPERATORS[name][0](HORIZON), OPERATORS[name][0](HORIZON)
    chance, time = random.Random(4), 0.0
    for _ in range(400):
        time += chance.choice([0, 0, 1e-4, 0.1, 0.1, 2])
        x = chance.choices([0.1, 0.0, 1e-200, 1e30, -1e30, math.nan], [20, 3, 3, 1, 1, 1])[0]
        give(read, time, x)
        give(unread, time, x)
        read.value(time + chance.uniform(0, 4))
        if chance.random() < 0.2:
            assert repr(read.value(time)) == repr(unread.value(time))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("crossing_period", 0.5),
        ("peaks", 8),
        ("crossings", 16),
        ("kurtosis", -1.5),
        ("smoothness", 1),
    ],
)
def test_a_sine_of_two_cycles_a_second(name, expected):
    operator = OPERATORS[name][0](4)
    for frame in range(1010):
        give(operator, frame / 172, math.sin(4 * math.pi * frame / 172))
    assert operator.value(frame / 172) == pytest.approx(expected, abs=0.01)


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
