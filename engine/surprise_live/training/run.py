"""The start and the end of a training run."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from surprise_live.errors import SurpriseError
from surprise_live.model.loading import load_model_file
from surprise_live.model.store import ModelFile
from surprise_live.training.corpus import Melody, opening_distribution
from surprise_live.training.loop import Standing
from surprise_live.training.network import Network
from surprise_live.training.recipe import Recipe
from surprise_live.training.weights import from_model_file, to_model_file


def set_up(device: str | None, threads: int | None, seed: int) -> torch.device:
    if device == "cuda" and not torch.cuda.is_available():
        raise SurpriseError("torch sees no CUDA device; use --device cpu")
    if threads:
        torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    return torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))


def first_network(recipe: Recipe, training: Sequence[Melody], base: str | None) -> Network:
    if base:
        return from_model_file(load_model_file(base), recipe.dropout)
    network = Network(recipe.width, recipe.layers, dropout=recipe.dropout)
    network.opening.copy_(torch.from_numpy(opening_distribution(training)))
    return network


def finished_model(
    network: Network, recipe: Recipe, standing: Standing, base: str | None
) -> ModelFile:
    shape = {"width": network.lstm.hidden_size, "layers": network.lstm.num_layers}
    details = {
        "recipe": asdict(recipe) | shape,
        "adapted_from": base and Path(base).name,
        "steps": standing.steps,
        "validation_bits": standing.best_bits,
    }
    return to_model_file(network, details)
