"""The harmony network in torch. `model.harmony.player` plays the same equations key by key."""

from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from surprise_live.events import PITCHES
from surprise_live.model.harmony import features, layout
from surprise_live.model.harmony.memory import KEYS, LOWEST, SET_ROWS
from surprise_live.model.harmony.sets import MEMBERS, SETS, SHAPE_OF, SHAPES
from surprise_live.model.store import ModelFile
from surprise_live.training.harmony.batches import UNKNOWN, Batch

Recurrent = tuple[Tensor, Tensor]
_EMBEDDING = 160
_IMPOSSIBLE = -1e4


class Losses(NamedTuple):
    """Nats for each target that a batch knows, in its order."""

    keys: Tensor
    sets: Tensor
    harmonies: Tensor


class HarmonyNetwork(nn.Module):
    """An LSTM over keys, with readouts for the next key, the next chord and the next harmony."""

    opening_keys: Tensor
    opening_sets: Tensor

    def __init__(self, width: int, layers: int, dropout: float = 0) -> None:
        super().__init__()
        self.tokens = nn.EmbeddingBag(features.VOCABULARY, _EMBEDDING, mode="sum")
        self.profile = nn.Linear(features.PROFILE, _EMBEDDING, bias=False)
        self.lstm = nn.LSTM(_EMBEDDING, width, layers, dropout=dropout if layers > 1 else 0)
        self.readout = nn.Linear(width, 2 * layout.KEY_READOUT)  # For each question.
        self.key_evidence = nn.Linear(features.COMMON_ROWS + features.OWN_ROWS, layout.GATES)
        self.chord_readout = nn.Linear(width, layout.CHORD_READOUT)
        self.class_evidence = nn.Linear(features.CLASS_ROWS, layout.GATES)
        self.set_evidence = nn.Linear(SET_ROWS, layout.GATES)
        # A set's traits come from its classes and its shape, so rare sets learn from common ones.
        self.traits = nn.Sequential(nn.Linear(12, 128), nn.ReLU(), nn.Linear(128, layout.TRAITS))
        self.shape_traits = nn.Embedding(SHAPES, layout.TRAITS)
        self.shape_bias = nn.Embedding(SHAPES, 1)
        # The first key's and the first chord's distributions: counted, not learned.
        self.register_buffer("opening_keys", torch.full((PITCHES,), 1 / PITCHES))
        self.register_buffer("opening_sets", torch.full((SETS,), 1 / SETS))
        with torch.no_grad():
            self.tokens.weight.normal_(std=0.15)
            self.shape_traits.weight.normal_(std=0.1)
            self.shape_bias.weight[SHAPE_OF.tolist(), 0] = -torch.tensor(MEMBERS).sum(1)
            for layer in range(layers):  # Forget gates start mostly open.
                getattr(self.lstm, f"bias_hh_l{layer}")[width : 2 * width] += 1

    @classmethod
    def from_model_file(cls, model: ModelFile, dropout: float = 0) -> Self:
        layers = sum(name.startswith("lstm.weight_hh") for name in model.arrays)
        network = cls(model.arrays["readout.weight"].shape[1], layers, dropout)
        arrays = {name: torch.tensor(model.arrays[name]) for name in network.state_dict()}
        network.load_state_dict(arrays)
        return network

    def to_model_file(self, details: dict[str, Any]) -> ModelFile:
        """Weights are float16. The set table is worked out now, so that playing need not."""
        arrays = {name: weights.detach().half() for name, weights in self.named_parameters()}
        arrays |= {"set_table": self.set_table().detach().half(), **dict(self.named_buffers())}
        return ModelFile(
            layout.KIND, {name: a.cpu().numpy() for name, a in arrays.items()}, details
        )

    def forward(self, batch: Batch, state: Recurrent | None = None) -> tuple[Losses, Recurrent]:
        inputs = self.tokens(batch.tokens.flatten(0, 1)).unflatten(0, batch.anchor.shape)
        hidden, carried = self.lstm(inputs + self.profile(batch.profile), state)
        hidden, batch = hidden.flatten(0, 1), Batch(*(part.flatten(0, 1) for part in batch))
        keys = _nats(self._key_logits(hidden, batch), batch.next_key)

        ends = (batch.next_set != UNKNOWN).nonzero()[:, 0]
        readout = self.chord_readout(hidden.index_select(0, ends))
        sets = cross_entropy(
            self._set_logits(readout, batch, ends), batch.next_set[ends], reduction="none"
        )
        harmonies = _nats(readout[:, layout.BY_HARMONY :], batch.next_harmony[ends])
        return Losses(keys, sets, harmonies), carried

    def set_table(self) -> Tensor:
        """(SETS, 12 + TRAITS + 1): each set's classes, its traits, and its bias."""
        device = self.shape_bias.weight.device
        members = torch.tensor(MEMBERS, device=device)
        shapes = torch.tensor(SHAPE_OF, device=device).long()
        traits = self.traits(2 * members - 1) + self.shape_traits(shapes)
        empty = torch.arange(SETS, device=device)[:, None] == 0
        return torch.cat([members, traits, self.shape_bias(shapes) + _IMPOSSIBLE * empty], 1)

    def _key_logits(self, hidden: Tensor, batch: Batch) -> Tensor:
        starts, joins = self.readout(hidden).chunk(2, 1)
        readout = torch.where(batch.question[:, None] == 0, starts, joins)
        keys = torch.arange(KEYS, device=hidden.device)
        by_class = (keys + LOWEST - batch.anchor[:, None]) % 12 + layout.BY_CLASS
        intervals = (keys - batch.references[..., None]).clamp(-features.REACH, features.REACH)
        tables = torch.arange(features.REFERENCES, device=hidden.device) * features.INTERVALS
        by_interval = intervals + (tables[:, None] + layout.BY_INTERVAL + features.REACH)
        places = torch.cat([by_class, by_interval.flatten(1)], 1)
        placed = readout.gather(1, places).view(len(hidden), -1, KEYS).sum(1)

        weight = self.key_evidence.weight.expand(len(hidden), -1, -1)
        weighed = torch.baddbmm(self.key_evidence.bias[:, None], weight, batch.key_evidence).relu_()
        gated = (readout[:, layout.KEY_GATES :, None] * weighed).sum(1)
        return readout[:, :KEYS] + placed + gated

    def _set_logits(self, readout: Tensor, batch: Batch, ends: Tensor) -> Tensor:
        classes, traits, class_gates, set_gates, _ = readout.tensor_split(
            [12, layout.CLASS_GATES, layout.SET_GATES, layout.BY_HARMONY], 1
        )
        by_class = self.class_evidence(batch.class_evidence[ends]).relu() * class_gates[:, None]
        by_set = self.set_evidence(batch.set_evidence[ends]).relu() * set_gates[:, None]
        weights = torch.cat([classes + by_class.sum(2), traits, torch.ones_like(traits[:, :1])], 1)
        logits = weights @ self.set_table().T
        # Unused places hold the empty set, which stays impossible.
        return logits.scatter_add_(1, batch.recalled_sets[ends], by_set.sum(2))


def _nats(logits: Tensor, targets: Tensor) -> Tensor:
    nats = cross_entropy(logits, targets, ignore_index=UNKNOWN, reduction="none")
    return nats[targets != UNKNOWN]
