"""Between a torch network and a model file."""

from typing import Any

import torch

from surprise_live.model.store import ModelFile
from surprise_live.training.network import Network


def to_model_file(network: Network, details: dict[str, Any]) -> ModelFile:
    """Weights are stored at half width, and narrowed to int8 when they are loaded to play."""
    arrays = {name: array.cpu().half().numpy() for name, array in network.state_dict().items()}
    arrays["opening"] = network.opening.cpu().numpy()
    return ModelFile(network.kind, arrays, {"precision": "int8", **details})


def from_model_file(model: ModelFile, dropout: float = 0) -> Network:
    width = model.arrays["readout.weight"].shape[1]
    embedding = model.arrays["tokens.weight"].shape[1]
    layers = sum("weight_hh" in name or "lag_bias" in name for name in model.arrays)
    network = Network(width, layers, embedding, dropout, model.kind)
    network.load_state_dict({name: torch.tensor(array) for name, array in model.arrays.items()})
    return network
