"""The style finder in torch."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.studies.style.material import style_of
from surprise_live.model.features import PROFILE, VOCABULARY, Hearing
from surprise_live.model.store import ModelFile
from surprise_live.training.corpus import Melody
from surprise_live.training.streams import Streams
from surprise_plugins.generators.metre import pulse_of
from surprise_plugins.listeners.style import STYLES

EMBEDDING, WIDTH = 48, 96
SEED = 0
# With an equal share, the few hymns claim every slow song.
LANES = {"folk": 15, "classical": 13, "jazz": 15, "pop": 11, "hymn": 7}
_LONGEST_EXCERPT = 400
_SWAP_CHANCE = 0.3
_TOKEN_DROPOUT = 0.15


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.EmbeddingBag(VOCABULARY, EMBEDDING, mode="sum")
        self.lstm = nn.LSTM(PROFILE + EMBEDDING, WIDTH)
        self.readout = nn.Linear(WIDTH, len(STYLES))
        nn.init.normal_(self.tokens.weight, std=0.1)

    def forward(
        self, tokens: Tensor, profile: Tensor, state: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Shapes begin (notes, lanes)."""
        bags = tokens.flatten(0, 1)
        kept = nn.functional.dropout(torch.ones(bags.shape), _TOKEN_DROPOUT, self.training)
        embedded = self.tokens(bags, per_sample_weights=kept).unflatten(0, tokens.shape[:2])
        hidden, state = self.lstm(torch.cat([profile, embedded], dim=-1), state)
        return self.readout(hidden), state


def fit(melodies: Sequence[Melody], steps: int) -> Network:
    torch.manual_seed(SEED)
    streams, labels = _streams(melodies, np.random.default_rng(SEED))
    network, state = Network(), torch.zeros(2, 1, len(labels), WIDTH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.008, steps, pct_start=0.1)
    for _ in range(steps):
        batches, fresh = zip(
            *(each.next_batch(torch.device("cpu")) for each in streams), strict=True
        )
        tokens = torch.cat([batch.features.tokens for batch in batches], dim=1)
        profile = torch.cat([batch.features.profile for batch in batches], dim=1)
        # Some lanes carry on from another's state, so that it learns to change its mind.
        swapped = torch.rand(len(labels), 1) < _SWAP_CHANCE
        state = torch.where(swapped, state[:, :, torch.randperm(len(labels))], state)
        state[:, :, np.concatenate(fresh)] = 0

        logits, carried = network(tokens, profile, tuple(state))
        wanted = labels.repeat(len(logits))
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits.flatten(0, 1), wanted, label_smoothing=0.03).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        state = torch.stack(carried).detach()
    return network.eval()


def to_model_file(network: Network, melodies: Sequence[Melody]) -> ModelFile:
    found = defaultdict(list)
    for melody in melodies:
        if pulse := pulse_of(melody.times[:64]):
            found[style_of(melody.collection)].append(pulse)
    pulses = {style: round(float(np.median(found[style])), 2) for style in STYLES}
    arrays = {name: array.half().numpy() for name, array in network.state_dict().items()}
    data = Counter(melody.collection for melody in melodies)
    return ModelFile("style", arrays, {"pulses": pulses, "data": data, "seed": SEED})


def _streams(
    melodies: Sequence[Melody], random: np.random.Generator
) -> tuple[list[Streams], Tensor]:
    """One set of lanes for each corpus, by the root of its size, and the style of every lane."""
    streams, labels = [], []
    for label, style in enumerate(STYLES):
        sizes = Counter(m.collection for m in melodies if style_of(m.collection) == style)
        for corpus, size in sizes.items():
            lanes = max(1, round(LANES[style] * size**0.5 / sum(n**0.5 for n in sizes.values())))
            tunes = [melody for melody in melodies if melody.collection == corpus]
            streams.append(Streams(tunes, lanes, random, Hearing(), _LONGEST_EXCERPT))
            labels += [label] * lanes
    return streams, torch.tensor(labels)
