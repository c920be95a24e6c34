"""What the listeners to keys cost with two hands, and whether they delay a show's answers.

python -m benchmarks.listeners [--keys N] [--seconds N] [--passages N]
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from time import perf_counter

import click
import numpy as np

from benchmarks.performances import PERFORMANCES, passages
from benchmarks.two_hands import play_over_osc
from surprise_live import plugins
from surprise_live.bench import wire
from surprise_live.bench.timing import Contender, Samples, race, table
from surprise_live.ensemble import Ensemble
from surprise_live.messages import Key
from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.plugins import Heard, Listener
from surprise_live.scoring import Scoring
from surprise_live.sources.library import find_files
from surprise_live.take import open_take

NAMES = ("key", "familiarity", "consonance", "style")


def performance() -> Iterator[list[Heard]]:
    """Chopin, with pedal: for each key, the messages that end with its going down."""
    sources = find_files([PERFORMANCES])
    berceuse = next(source for source in sources if "Berceuse" in source.name)
    ensemble, waiting = Ensemble(Scoring(), load_predictor(DEFAULT_MODEL)), []
    for event in open_take(berceuse).events():
        for message in ensemble.handle(event):
            waiting += [message] * isinstance(message, Heard)
            if isinstance(message, Key) and message.velocity:
                yield waiting
                waiting = []


def full_memory(path: Path) -> str:
    """Familiarity at its slowest: with every one of its default categories in use."""
    listener = plugins.load("listener", "familiarity")({"save": str(path), "vigilance": 1})
    for index, pitch in enumerate(np.random.default_rng(0).integers(24, 96, 2000).tolist()):
        listener.hear(Key(2.0 * index, pitch, 80))
    listener.close()
    return str(path)


def contender(name: str, listener: Listener, notes: Iterator[list[Heard]]) -> Contender:
    def play() -> dict[str, float]:
        messages = next(notes)
        start = perf_counter()
        for message in messages:
            listener.hear(message)
        heard = perf_counter()
        listener.read(messages[-1].time)
        end = perf_counter()
        return {f"{name}: hear a key, then read": end - start, f"{name}: the read": end - heard}

    return play


def time_listeners(keys: int) -> Samples:
    played = list(performance())
    with tempfile.TemporaryDirectory() as folder:
        tables = {"familiarity": {"load": full_memory(Path(folder, "memory.safetensors"))}}
        listeners = {name: plugins.load("listener", name)(tables.get(name, {})) for name in NAMES}
    return race([contender(*each, iter(played)) for each in listeners.items()], keys)


def time_shows(seconds: float, count: int) -> Samples:
    """They take turns at each passage, at its own pace."""
    samples: Samples = defaultdict(list)
    with (
        wire.show("--quiet") as plain,
        wire.show("--quiet", *(f"--listen={name}" for name in NAMES)) as listening,
    ):
        for _, passage in islice(passages(seconds), count):
            for name, show in {"no listeners": plain, "all four": listening}.items():
                play_over_osc(f"OSC, {name}", show, passage, samples, wire.OSC_KEY)
    return samples


@click.command(help=__doc__)
@click.option(
    "--keys",
    default=250,
    show_default=True,
    type=click.IntRange(1, 1400),
    help="For each listener.",
)
@click.option(
    "--seconds", default=0.6, show_default=True, help="Of each performance, for the shows."
)
@click.option("--passages", "count", default=24, show_default=True)
def main(keys: int, seconds: float, count: int) -> None:
    click.echo(f"{table(time_listeners(keys))}\n\n{table(time_shows(seconds, count))}")


if __name__ == "__main__":
    main()
