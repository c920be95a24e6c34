"""The duet's timing, as a synth on a real JACK port sees it. `python -m benchmarks.duet`.

With `--rehearse`, how well its answers fit the chords instead.
"""

import os
import tempfile
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

import click
import numpy as np

from surprise_live.bench.timing import Samples, melody, table
from tests.duet.rehearsal import SCENES, judge, rehearse
from tests.jack import RATE, JackServer
from tests.support import Running

PAUSE = 0.15
PULSE = 0.1  # At the top tempo every note is due on this grid, so its error can be read off.
ENTRY, YIELD, TIME = "end of the pause to the answer", "player's key to the release", "off the grid"
LEFT_HAND = 36, 40, 43  # Held throughout. Struck again, it would give the duet a beat to wait for.


class Player:
    """A keyboard and a synth, with one clock for both."""

    def __init__(self, jack: JackServer) -> None:
        self._heard: SimpleQueue[tuple[float, int]] = SimpleQueue()
        self._keys = jack.open_output("out", virtual=True, client_name="Keyboard")
        self._synth = jack.open_input("in", virtual=True, client_name="Synth").native
        self._synth.set_callback(lambda key, *_: self._heard.put((time.perf_counter(), key[2])))

    def send(self, pitches: Iterable[int], velocity: int) -> float:
        sent = time.perf_counter()
        self._keys.keys([(pitch, velocity) for pitch in pitches])
        return sent

    def hear(self, *, down: bool) -> float:
        """When the duet's next key went down, or up."""
        while True:
            arrived, velocity = self._heard.get(timeout=10)
            if bool(velocity) == down:
                return arrived

    def forget(self) -> None:
        while not self._heard.empty():
            self._heard.get()

    def close(self) -> None:
        self._synth.cancel_callback()


def measure(player: Player, answers: int, notes: int) -> Samples:
    """The player cuts into each answer with one key. After the last, the duet plays on alone."""
    samples: Samples = {ENTRY: [], YIELD: []}
    for index, (pitch, _) in zip(range(answers), melody(), strict=False):
        pitch += 12  # Clear of the left hand, and of the duet, whose unisons would seem echoes.
        struck = player.send([pitch], 100)
        if index:
            samples[YIELD].append(player.hear(down=False) - struck)
        time.sleep(PULSE)
        player.forget()
        ended = player.send([pitch], 0) + PAUSE
        samples[ENTRY].append(player.hear(down=True) - ended)
        time.sleep(PULSE / 5)
    onsets = np.array([player.hear(down=True) for _ in range(notes)])
    errors = (onsets - onsets[0] + PULSE / 2) % PULSE
    return samples | {TIME: np.abs(errors - np.median(errors)).tolist()}


def print_rehearsals() -> None:
    for scene in SCENES:
        for target in (1.5, 3, 5):
            runs = [judge(rehearse(scene, surprise=target, seed=s), target) for s in (11, 12, 13)]
            means = (f"{name} {np.mean([run[name] for run in runs]):.2f}" for name in runs[0])
            click.echo(f"{scene}, {target} bits: {', '.join(means)}")


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--answers", default=40, show_default=True)
@click.option("--notes", default=200, show_default=True, help="Of the long answer.")
@click.option("--frames", default=64, show_default=True, help="JACK's period, which adds jitter.")
@click.option("--one-hand", is_flag=True, help="Leave out the chord.")
@click.option("--rehearse", "fit", is_flag=True, help="Judge the notes, not their timing.")
@click.argument("options", nargs=-1)
def main(
    answers: int, notes: int, frames: int, one_hand: bool, fit: bool, options: tuple[str, ...]
) -> None:
    """OPTIONS, such as --style jazz, go to the show."""
    if fit:
        print_rehearsals()
        return
    with ExitStack() as stack:
        jack = stack.enter_context(JackServer(frames, stage=True))
        os.environ["JACK_DEFAULT_SERVER"] = jack.name
        jack.start()
        config = Path(stack.enter_context(tempfile.TemporaryDirectory()), "show.toml")
        duet = f'tempo = {30 / PULSE}\nseed = 1\nkeys = "C3-E4"'
        config.write_text(f"duet_pause = {PAUSE}\n[plugin.duet]\n{duet}")
        player = Player(jack)
        stack.callback(player.close)
        show = Running(
            "--config", config, "--midi-api", "jack", "--duet", "Synth", "--quiet", "--duet-alone",
            *options,
        )  # fmt: skip
        stack.callback(show.kill)
        stack.callback(show.interrupt)
        show.wait_for("listening to Keyboard")
        time.sleep(PULSE)
        player.send(() if one_hand else LEFT_HAND, 60)
        time.sleep(PULSE)
        samples = measure(player, answers, notes)
    click.echo(f"JACK period {1000 * frames / RATE:.2f} ms\n{table(samples)}")


if __name__ == "__main__":
    main()
