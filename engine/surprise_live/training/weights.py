"""Between a torch network and a model file."""

from typing import Any

import torch

from surprise_live.errors import SurpriseError
from surprise_live.model.store import ModelFile
from surprise_live.training.network import Network

KIND = "lstm"


def to_model_file(network: Network, details: dict[str, Any]) -> ModelFile:
    """Weights are stored at half width, and narrowed to int8 when they are loaded to play."""
    arrays = {name: array.cpu().half().numpy() for name, array in network.state_dict().items()}
    arrays["opening"] = network.opening.cpu().numpy()
    return ModelFile(KIND, arrays, {"precision": "int8", **details})


def from_model_file(model: ModelFile, dropout: float = 0) -> Network:
    if model.kind != KIND:
        raise SurpriseError(f"only an {KIND} model can be trained further, not a {model.kind} one")
    gates, embedding = model.arrays["lstm.weight_ih_l0"].shape
    layers = sum(name.startswith("lstm.weight_hh") for name in model.arrays)
    network = Network(gates // 4, layers, embedding, dropout)
    network.load_state_dict({name: torch.tensor(array) for name, array in model.arrays.items()})
    return network
