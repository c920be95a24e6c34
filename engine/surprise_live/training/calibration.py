"""Making a trained network as sure of itself as it deserves to be on unfamiliar music.

A network is overconfident on corpora unlike its own, and most of all at the start of a piece,
before it can tell what kind of music this is. So its pitch logits are divided by a temperature
that moves from one value at the first note to another.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from surprise_live.training.batches import make_batch
from surprise_live.training.corpus import Melody
from surprise_live.training.network import Network, tempered

_MELODIES, _NOTES = 200, 200  # The most that are used of a collection, and of a melody.


def calibrate(network: Network, melodies: Sequence[Melody]) -> None:
    """Set the temperatures under which `melodies` are likeliest."""
    network.eval()
    network.temperatures = 1.0, 1.0
    predictions = [_predict(network, melody) for melody in _sample(melodies)]
    logits, newness, played = map(torch.cat, zip(*predictions, strict=True))
    logs = logits.new_zeros(2, requires_grad=True)
    optimiser = torch.optim.LBFGS([logs], line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        logs.grad = None
        nats = cross_entropy(tempered(logits, newness, *logs.exp()), played)
        # A little doubt keeps a few short melodies from giving an extreme answer.
        nats = nats + 10 * logs.square().sum() / len(played)
        torch.autograd.backward(nats)
        return nats

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    at_first, at_last = logs.exp().tolist()
    network.temperatures = at_first, at_last


def _sample(melodies: Sequence[Melody]) -> Iterator[Melody]:
    collections = defaultdict(list)
    for melody in melodies:
        collections[melody.collection].append(melody)
    for collection in collections.values():
        yield from collection[:: math.ceil(len(collection) / _MELODIES)]


@torch.no_grad()
def _predict(network: Network, melody: Melody) -> tuple[Tensor, Tensor, Tensor]:
    notes = melody.pitches[:_NOTES, None], melody.times[:_NOTES, None]
    batch = make_batch(network.hearing.fresh_contexts(1), *notes, network.opening.device)
    logits, _, _ = network(batch.features)
    return logits[:, 0], batch.features.newness[:, 0], batch.next_pitch[:, 0]
