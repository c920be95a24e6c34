"""A causal Transformer in the place of an nn.LSTM. Its predictor plays the same equations.

Each layer attends to the last `REACH` notes, and knows their places only by a learned bias for
each lag. So a key or a value, once made, stays right, and the state to carry is those alone.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, rms_norm

from surprise_live.toolkit.networks import Network
from surprise_plugins.predictors.transformer.sizes import EXPANSION, HEAD, NORM_EPSILON, REACH


class TransformerNetwork(Network):
    kind = "transformer"
    array_in_each_layer = "lag_bias"

    def make_layers(self, embedding: int, dropout: float) -> nn.Module:
        return Transformer(embedding, self.width, self.layers, dropout)


class Transformer(nn.Module):
    def __init__(self, embedding: int, width: int, layers: int, dropout: float = 0) -> None:
        super().__init__()
        self.entry = nn.Linear(embedding, width, bias=False)
        self.blocks = nn.ModuleList(_Block(width, dropout) for _ in range(layers))

    def forward(
        self, inputs: Tensor, state: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Shapes begin (notes, lanes). The state is each layer's recent keys and values, side by
        side, and a 1 for each place that holds a note. Zeroing a lane resets it.
        """
        hidden = self.entry(inputs).float()
        notes, lanes, width = hidden.shape
        cache, heard = state or (
            hidden.new_zeros(REACH - 1, lanes, len(self.blocks) * 2 * width),
            hidden.new_zeros(REACH - 1, lanes, 1),
        )
        heard = pad(heard, (0, 0, 0, 0, 0, notes), value=1)
        places = torch.arange(len(heard), device=hidden.device)
        lags = places[-notes:, None] - places
        unseen = (lags < 0) | (lags >= REACH) | (heard.permute(1, 2, 0)[:, None] == 0)
        mask = torch.where(unseen, -torch.inf, 0)

        caches = []
        for block, past in zip(self.blocks, cache.chunk(len(self.blocks), -1), strict=True):
            hidden, past = block(hidden, past, lags.clamp(0, REACH - 1), mask)
            caches.append(past[notes:])
        return _normalise(hidden), (torch.cat(caches, -1), heard[notes:])


class _Block(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.query = nn.Linear(width, width, bias=False)
        self.key_value = nn.Linear(width, 2 * width, bias=False)
        self.gather = nn.Linear(width, width, bias=False)
        self.expand = nn.Linear(width, EXPANSION * width, bias=False)
        self.contract = nn.Linear(EXPANSION * width, width, bias=False)
        self.dropout = nn.Dropout(dropout)
        # The heads start with attention spans from about one note to the whole reach.
        slopes = torch.logspace(0, -5, width // HEAD, base=2)
        self.lag_bias = nn.Parameter(-slopes[:, None] * torch.arange(REACH))

    def forward(
        self, hidden: Tensor, past: Tensor, lags: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        normal = _normalise(hidden)
        fresh = self.key_value(normal)
        past = past.to(fresh.dtype)
        keys, values = (
            _by_head(torch.cat(pair))
            for pair in zip(past.chunk(2, -1), fresh.chunk(2, -1), strict=True)
        )
        scores = _by_head(self.query(normal) * HEAD**-0.5) @ keys.transpose(-1, -2)
        weights = (scores + (self.lag_bias[:, lags] + mask)).softmax(-1)
        attended = (weights @ values).permute(2, 0, 1, 3).flatten(2)
        hidden = hidden + self.dropout(self.gather(attended))
        hidden = hidden + self.dropout(self.contract(self.expand(_normalise(hidden)).relu()))
        return hidden, torch.cat([past, fresh.detach()])


def _by_head(values: Tensor) -> Tensor:
    """From (notes, lanes, width) to (lanes, heads, notes, HEAD)."""
    return values.reshape(*values.shape[:2], -1, HEAD).permute(1, 2, 0, 3)


def _normalise(hidden: Tensor) -> Tensor:
    return rms_norm(hidden, hidden.shape[-1:], eps=NORM_EPSILON)
