"""Scoring whole melodies in torch, as the Engine would score them one note at a time."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from surprise_live.model.kernels import FLOOR
from surprise_live.training.batches import make_batch
from surprise_live.training.corpus import Melody
from surprise_live.training.network import Network
from surprise_live.training.task import score_in_groups

_WINDOW = 64


@torch.no_grad()
def surprisals(network: Network, melodies: Sequence[Melody]) -> list[NDArray[np.float64]]:
    """Bits for every note of each melody, the first included, with state reset between them."""
    network.eval()
    return score_in_groups(melodies, partial(_score_together, network))


def mean_bits(network: Network, melodies: Sequence[Melody]) -> float:
    """The mean over melodies of their mean surprisal, so that one long piece does not decide."""
    return float(np.mean([bits.mean() for bits in surprisals(network, melodies)]))


def _score_together(network: Network, melodies: Sequence[Melody]) -> NDArray[np.float64]:
    longest = max(len(melody.pitches) for melody in melodies)
    pitches = np.stack([np.resize(melody.pitches, longest) for melody in melodies], 1)
    times = np.stack([np.resize(melody.times, longest) for melody in melodies], 1)
    contexts, state = network.hearing.fresh_contexts(len(melodies)), None
    device = network.opening.device
    probabilities = [network.opening[torch.from_numpy(pitches[:1]).to(device)]]
    for start in range(0, longest - 1, _WINDOW):
        window = slice(start, start + _WINDOW + 1)
        batch = make_batch(contexts, pitches[window], times[window], device)
        logits, _, state = network(batch.features, state)
        probabilities.append(logits.softmax(-1).gather(-1, batch.next_pitch[..., None])[..., 0])
    floored: Tensor = (1 - FLOOR) * torch.cat(probabilities).double() + FLOOR / len(network.opening)
    return -floored.log2().cpu().numpy()
