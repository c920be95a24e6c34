"""What the key, familiarity and consonance listeners cost, and whether they delay the surprisal."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import numpy as np

from benchmarks.paths import DATA
from surprise_live import plugins
from surprise_live.bench import wire
from surprise_live.bench.timing import Contender, race, table
from surprise_live.ensemble import Ensemble
from surprise_live.messages import Key
from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.plugins import Heard, Listener
from surprise_live.scoring import Scoring
from surprise_live.sources.library import find_files
from surprise_live.take import open_take

NAMES = ("key", "familiarity", "consonance")


def performance() -> Iterator[list[Heard]]:
    """Chopin, with pedal: for each note, the messages that end with its key-down."""
    sources = find_files([DATA / "test" / "performances.zip"])
    berceuse = next(source for source in sources if "Berceuse" in source.name)
    ensemble, waiting = Ensemble(Scoring(), load_predictor(DEFAULT_MODEL)), []
    for event in open_take(berceuse).events():
        for message in ensemble.handle(event):
            waiting.append(message)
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
        return {f"{name}: hear a note, then read": end - start, f"{name}: the read": end - heard}

    return play


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=300, help="for each row; 1,500 at most")
    count, notes = min(parser.parse_args().notes, 1500), list(performance())
    with (
        tempfile.TemporaryDirectory() as folder,
        wire.show("--quiet") as plain,
        wire.show("--quiet", *(f"--listen={name}" for name in NAMES)) as listening,
    ):
        tables = {"familiarity": {"load": full_memory(Path(folder, "memory.safetensors"))}}
        contenders = [
            contender(name, plugins.load("listener", name)(tables.get(name, {})), iter(notes))
            for name in NAMES
        ]
        contenders.append(wire.over_osc("OSC in to surprisal, no listeners", plain))
        contenders.append(wire.over_osc("OSC in to surprisal, all three", listening))
        print(table(race(contenders, count)))


if __name__ == "__main__":
    main()
