"""Times contenders side by side, with a rest before each note so that caches cool."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count

import numpy as np

REST_SECONDS = 0.02
_TURN = 25  # Notes in a row for one contender. Taking turns spreads any disturbance over them all.

# Plays one note and returns seconds, by the name of what was measured.
Contender = Callable[[], Mapping[str, float]]
Samples = dict[str, list[float]]


def race(contenders: Sequence[Contender], notes: int) -> Samples:
    samples: Samples = defaultdict(list)
    for played in range(0, notes, _TURN):
        for contender in contenders:
            contender()  # Not counted: the last contender has evicted this one from the caches.
            for _ in range(min(_TURN, notes - played)):
                time.sleep(REST_SECONDS)
                for name, seconds in contender().items():
                    samples[name].append(seconds)
    return samples


def melody(seed: int = 0) -> Iterator[tuple[int, float]]:
    """An endless walk of (pitch, seconds), mostly by step, so the memory is full of matches."""
    rng, pitch = np.random.default_rng(seed), 66
    for index in count():
        pitch = int(np.clip(pitch + rng.choice([-5, -2, -2, -1, 0, 1, 2, 2, 5]), 55, 84))
        yield pitch, index / 4


def table(samples: Samples) -> str:
    """Markdown, in microseconds."""
    width = max(map(len, samples))
    lines = [f"| {'microseconds':<{width}} |     p50 |     p99 |     max |"]
    lines.append(f"| {'-' * width} | ------: | ------: | ------: |")
    for name, seconds in samples.items():
        figures = " | ".join(
            f"{1e6 * value:7.0f}" for value in np.percentile(seconds, [50, 99, 100])
        )
        lines.append(f"| {name:<{width}} | {figures} |")
    return "\n".join(lines)
