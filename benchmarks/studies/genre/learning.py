"""Training and using the classifiers and the generators."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import cross_entropy

from benchmarks.studies.genre.corpus import GENRES, WINDOW, Corpus
from benchmarks.studies.genre.networks import Network

CLASSIFIER_WIDTH, GENERATOR_WIDTH = 64, 128
BATCH = 16
LEARNING_RATE = 0.005

Loss = Callable[[Network, np.random.Generator], Tensor]


def classifier(corpus: Corpus, architecture: str, steps: int, folder: Path) -> Network:
    pieces = [corpus.pieces(genre, "classifier") for genre in GENRES]
    labels = torch.arange(len(GENRES)).repeat_interleave(BATCH)

    def loss(network: Network, random: np.random.Generator) -> Tensor:
        windows = torch.cat([_draw(corpus, genre, random) for genre in pieces])
        return cross_entropy(_genre_logits(network, windows), labels)

    torch.manual_seed(0)
    network = Network(architecture, corpus.traits(), CLASSIFIER_WIDTH, len(GENRES))
    return _fit(network, loss, steps, folder / f"classifier-{architecture}-{steps}.safetensors")


def generator(corpus: Corpus, architecture: str, genre: str, steps: int, folder: Path) -> Network:
    pieces = corpus.pieces(genre, "generator")
    torch.manual_seed(0)
    return _fit(
        Network(architecture, corpus.traits(), GENERATOR_WIDTH, len(corpus.vocabulary)),
        lambda network, random: _next_token_loss(network, _draw(corpus, pieces, random)),
        steps,
        folder / f"{genre}-{architecture}-{steps}.safetensors",
    )


@torch.no_grad()
def genre_probability(network: Network, piece: np.ndarray, genre: str) -> float:
    """The mean over a piece's windows, as in the paper."""
    probabilities = _genre_logits(network, _tile(piece)).softmax(-1)
    return float(probabilities[:, GENRES.index(genre)].mean())


@torch.no_grad()
def bits_per_token(network: Network, pieces: list[np.ndarray]) -> float:
    return float(np.mean([_next_token_loss(network, _tile(piece)) for piece in pieces]) / np.log(2))


@torch.no_grad()
def sample(network: Network, first_tokens: np.ndarray, length: int) -> np.ndarray:
    """A piece after each first token, which is left out, at a temperature of one."""
    torch.manual_seed(0)
    tokens, state = [torch.from_numpy(first_tokens)[:, None]], None
    for _ in range(length):
        logits, state = network(tokens[-1], state)
        tokens.append(torch.distributions.Categorical(logits=logits).sample())
    return torch.cat(tokens[1:], dim=1).numpy()


def _fit(network: Network, loss: Loss, steps: int, checkpoint: Path) -> Network:
    """A finished network is kept, so that an interrupted study loses only the one in hand."""
    if checkpoint.exists():
        network.load_state_dict(load_file(checkpoint))
        return network.eval()
    print(f"Training {checkpoint.stem}", flush=True)
    random = np.random.default_rng(0)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, steps, pct_start=0.1, anneal_strategy="linear"
    )
    for _ in range(steps):
        optimiser.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            error = loss(network, random)
        error.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
    save_file(network.state_dict(), checkpoint)
    return network.eval()


def _genre_logits(network: Network, windows: Tensor) -> Tensor:
    return network(windows)[0].mean(dim=1)


def _next_token_loss(network: Network, windows: Tensor) -> Tensor:
    return cross_entropy(network(windows[:, :-1])[0].flatten(0, 1), windows[:, 1:].flatten())


def _draw(corpus: Corpus, pieces: list[np.ndarray], random: np.random.Generator) -> Tensor:
    """Transposed windows from anywhere, with every piece as likely as any other."""
    chosen = [pieces[index] for index in random.integers(len(pieces), size=BATCH)]
    windows = [piece[random.integers(len(piece) - WINDOW + 1) :][:WINDOW] for piece in chosen]
    return torch.from_numpy(
        np.take_along_axis(random.choice(corpus.transpositions, BATCH), np.stack(windows), axis=1)
    )


def _tile(piece: np.ndarray) -> Tensor:
    return torch.from_numpy(piece).unfold(0, WINDOW, WINDOW)
