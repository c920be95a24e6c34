"""The thesis's network in torch, and its model file."""

from typing import Any

import msgspec
import torch
from torch import Tensor, nn

from surprise_live.events import PITCHES
from surprise_live.toolkit.models import ModelFile
from surprise_plugins.predictors.thesis import features

Recurrent = tuple[Tensor, Tensor]


class ThesisNetwork(nn.Module):
    def __init__(
        self, description: features.Description, width: int, layers: int, dropout: float = 0
    ) -> None:
        super().__init__()
        self.description = description
        inputs = len(features.columns(description.features))
        self.lstm = nn.LSTM(inputs, width, layers, dropout=dropout if layers > 1 else 0)
        self.dropout = nn.Dropout(dropout)
        self.readout = nn.Linear(width, PITCHES)

    def forward(self, inputs: Tensor, state: Recurrent | None = None) -> tuple[Tensor, Recurrent]:
        """From inputs of shape (notes, melodies, features) to logits for the pitch after each."""
        hidden, carried = self.lstm(inputs, state)
        return self.readout(self.dropout(hidden)).float(), carried


def thesis_file(network: ThesisNetwork, details: dict[str, Any]) -> ModelFile:
    arrays = {name: array.cpu().numpy() for name, array in network.state_dict().items()}
    return ModelFile(features.KIND, arrays, msgspec.to_builtins(network.description) | details)


def thesis_network(model: ModelFile, dropout: float = 0) -> ThesisNetwork:
    description = msgspec.convert(model.details, features.Description)
    layers = sum(name.startswith("lstm.weight_hh") for name in model.arrays)
    network = ThesisNetwork(description, model.arrays["readout.weight"].shape[1], layers, dropout)
    network.load_state_dict({name: torch.tensor(array) for name, array in model.arrays.items()})
    return network
