"""Trains the key finder's weights: python -m benchmarks.studies.lents.fit --out FILE"""

from collections import Counter
from pathlib import Path

import click
import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.studies.lents.songs import Song, load_songs
from benchmarks.studies.lents.streams import Stream
from surprise_live.errors import SurpriseError
from surprise_live.files import check_new
from surprise_live.model.store import ModelFile
from surprise_plugins.listeners.key.features import INPUTS, TONICS

WIDTH = 48
STREAMS, NOTES = 24, 80  # The shape of a batch.
RESTART_CHANCE = 0.5  # After each batch. The other streams carry their state on.


class Network(nn.Module):
    """KeyFinder plays the same equations one note at a time."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(INPUTS, WIDTH)
        self.readout = nn.Linear(WIDTH, 2)
        with torch.no_grad():  # Forget gates start with memories of 2 to 40 notes.
            self.lstm.bias_hh_l0[WIDTH : 2 * WIDTH] = torch.linspace(1, 39, WIDTH).log()
            self.lstm.bias_hh_l0[:WIDTH] = -torch.linspace(1, 39, WIDTH).log() / 2

    def forward(
        self, inputs: Tensor, state: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """From (notes, streams, TONICS, INPUTS) to logits of shape (notes, streams, 24)."""
        hidden, state = self.lstm(inputs.flatten(1, 2), state)
        return self.readout(hidden).unflatten(1, (-1, TONICS)).transpose(2, 3).flatten(2), state

    def to_model_file(self, details: dict) -> ModelFile:
        arrays = {name: array.numpy() for name, array in self.state_dict().items()}
        return ModelFile("key", arrays, details)


def train(songs: list[Song], steps: int, seed: int) -> Network:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network, streams = Network(), [Stream(songs, rng) for _ in range(STREAMS)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 0.015, total_steps=steps, pct_start=0.1, cycle_momentum=False
    )
    state, losses = None, []
    for step in range(1, steps + 1):
        inputs, keys = (
            torch.from_numpy(np.stack(part, axis=1))
            for part in zip(*(stream.take(NOTES) for stream in streams), strict=True)
        )
        logits, state = network(inputs, state)
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), keys.flatten())
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()

        restarting = rng.random(STREAMS) < RESTART_CHANCE
        for index in np.flatnonzero(restarting):
            streams[index].restart()
        kept = torch.from_numpy(~restarting).repeat_interleave(TONICS)[:, None]
        state = tuple(part.detach() * kept for part in state)
        losses.append(loss.item())
        if step % 200 == 0:
            click.echo(f"step {step}: {np.mean(losses[-200:]):.3f} nats a note")
    return network


@click.command(help=__doc__)
@click.option("--out", type=Path, required=True)
@click.option("--overwrite", is_flag=True)
@click.option("--steps", type=click.IntRange(20), default=6000, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(out: Path, overwrite: bool, steps: int, seed: int) -> None:
    try:
        check_new(out, overwrite=overwrite)
    except SurpriseError as error:
        raise click.ClickException(str(error)) from error
    torch.set_num_threads(1)
    songs = load_songs().training
    details = {
        "command": f"python -m benchmarks.studies.lents.fit --steps {steps} --seed {seed} "
        f"--out {out.name}",
        "data": Counter(song.collection for song in songs),
        "seed": seed,
    }
    train(songs, steps, seed).to_model_file(details).save(out)


if __name__ == "__main__":
    main()
