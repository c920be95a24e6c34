"""How the harmony network trains: on many excerpts at once, each with its state carried."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from surprise_live.model.harmony.sets import SETS, SHAPE_OF, SHAPES, SIZES
from surprise_live.model.store import ModelFile
from surprise_live.scoring.chords import CHORD_SECONDS
from surprise_live.training.corpus import opening_distribution
from surprise_live.training.harmony.batches import UNKNOWN, Batch, Excerpts, Reading, empty_batch
from surprise_live.training.harmony.network import HarmonyNetwork, Losses
from surprise_live.training.harmony.pieces import Piece
from surprise_live.training.harmony.renditions import in_order
from surprise_live.training.muon import muon_and_adam
from surprise_live.training.preset import Recipe
from surprise_live.training.task import Task

WINDOW = 32  # Keys that a gradient reaches back.
_TURNS = 8  # Lanes take turns, so that one step's music is not the last step's.
_HARMONY_WEIGHT = 0.3
_VALIDATION_PIECES, _VALIDATION_KEYS = 80, 512


class HarmonyTask(Task):
    network: HarmonyNetwork

    def __init__(
        self,
        training: Sequence[Piece],
        validation: Sequence[Piece],
        recipe: Recipe,
        base: ModelFile | None = None,
    ) -> None:
        self._excerpts, self._lanes = Excerpts(training, WINDOW), recipe.lanes
        self._validation = _evenly_from_collections(validation)[:_VALIDATION_PIECES]
        if base:
            self.network = HarmonyNetwork.from_model_file(base, recipe.dropout)
        else:
            self.network = HarmonyNetwork(recipe.width, recipe.layers, recipe.dropout)
            self.network.opening_keys.copy_(torch.from_numpy(opening_distribution(training)))
            self.network.opening_sets.copy_(torch.from_numpy(_opening_sets(training)))
        self.notes = sum(len(piece.notes) for piece in training)
        self.steps_per_epoch = self.notes / (recipe.lanes * WINDOW)
        lstm = self.network.lstm
        self.architecture = {"width": lstm.hidden_size, "layers": lstm.num_layers}

    def optimisers(self, recipe: Recipe) -> Sequence[torch.optim.Optimizer]:
        def is_matrix(name: str) -> bool:
            is_readout = name.endswith("readout.weight")
            return is_readout or name.startswith(("lstm.weight", "profile.weight"))

        return muon_and_adam(self.network, is_matrix, recipe)

    def losses(self, rng: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
        lanes, lstm = _TURNS * self._lanes, self.network.lstm
        readings: list[Reading | None] = [None] * lanes
        states = self.network.opening_keys.new_zeros(2, lstm.num_layers, lanes, lstm.hidden_size)
        batch = empty_batch(WINDOW, self._lanes)
        while True:
            # One from each run of neighbours, so that every batch has the same mix of styles.
            turn = (
                _TURNS * np.arange(self._lanes) + rng.integers(_TURNS, size=self._lanes)
            ).tolist()
            for place, lane in enumerate(turn):
                reading = readings[lane]
                if reading is None or reading.keys_left < WINDOW // 2:
                    reading = readings[lane] = self._excerpts.draw(
                        (lane + rng.random()) / lanes, rng
                    )
                    states[:, :, lane] = 0
                reading.read_into(batch, place)
            hidden, cell = states[:, :, turn]
            losses, carried = self.network(_tensors(batch, self.network), (hidden, cell))
            states[:, :, turn] = torch.stack(carried).detach().float()
            total = losses.keys.sum() + losses.sets.sum() + _HARMONY_WEIGHT * losses.harmonies.sum()
            yield total / batch.next_key.size, losses.keys.mean()

    def held_out_bits(self) -> float:
        bits = bits_as_written(self.network, self._validation, _VALIDATION_KEYS)
        return float(np.nanmean(bits["keys"], axis=0).mean())

    def model_file(self, details: dict[str, Any]) -> ModelFile:
        return self.network.to_model_file(details)


@torch.no_grad()
def bits_as_written(
    network: HarmonyNetwork, pieces: Sequence[Piece], keys: int
) -> dict[str, NDArray[np.float64]]:
    """For each of `Losses`, the bits of what follows each key: (keys, pieces), or else NaN."""
    network.eval()
    readings = [Reading(in_order(piece.notes[: keys + 1], piece.pedal)) for piece in pieces]
    batch, state = empty_batch(WINDOW, len(pieces)), None
    bits = np.full((len(Losses._fields), keys + WINDOW, len(pieces)), np.nan)
    for start in range(0, keys, WINDOW):
        for lane, reading in enumerate(readings):
            reading.read_into(batch, lane)
        losses, state = network(_tensors(batch, network), state)
        targets = batch.next_key, batch.next_set, batch.next_harmony
        for table, nats, target in zip(bits, losses, targets, strict=True):
            table[start : start + WINDOW][target != UNKNOWN] = nats.cpu().numpy() / math.log(2)
    return dict(zip(Losses._fields, bits[:, :keys], strict=True))


def _tensors(batch: Batch, network: HarmonyNetwork) -> Batch:
    return Batch(*(torch.from_numpy(part).to(network.opening_keys.device) for part in batch))


def _evenly_from_collections(pieces: Sequence[Piece]) -> list[Piece]:
    """The first of every collection, then the second, and so on."""
    seen: Counter[str] = Counter()

    def place(piece: Piece) -> int:
        seen[piece.collection] += 1
        return seen[piece.collection]

    return sorted(pieces, key=place)


def _opening_sets(pieces: Sequence[Piece]) -> NDArray[np.float64]:
    """How pieces begin, in all transpositions alike. A small unseen shape beats a large one."""
    counts = np.zeros(SHAPES)
    for piece in pieces:
        first = piece.pitches[piece.notes["start"] <= piece.notes["start"][0] + CHORD_SECONDS]
        counts[SHAPE_OF[np.bitwise_or.reduce(1 << first % 12)]] += 1
    chances = (counts / np.bincount(SHAPE_OF))[SHAPE_OF] + 4.0**-SIZES * (np.arange(SETS) > 0)
    return np.asarray(chances / chances.sum())
