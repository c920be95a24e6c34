"""Trains two classifiers and four generators, and has the first judge the second."""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import stats

from benchmarks.paths import results
from benchmarks.studies.genre import learning
from benchmarks.studies.genre.copying import Library
from benchmarks.studies.genre.corpus import GENRES, SHARES, WINDOW, Corpus
from benchmarks.studies.genre.networks import ARCHITECTURES, Network

PIECES, LENGTH = 200, 300
RUN = 8  # Tokens.

Pieces = dict[tuple[str, str], list[np.ndarray]]  # By genre and source.


def on_real_pieces(corpus: Corpus, judges: dict[str, Network]) -> Iterator[dict]:
    for name, judge in judges.items():
        scores = {
            genre: [
                learning.genre_probability(judge, p, genre) for p in corpus.pieces(genre, "test")
            ]
            for genre in GENRES
        }
        right = np.concatenate(list(scores.values())) > 0.5
        low, high = stats.binomtest(right.sum(), len(right)).proportion_ci(method="wilson")
        yield {
            "classifier": name,
            "right": f"{right.sum()} of {len(right)}",
            "accuracy": right.mean(),
            "95% interval": f"{low:.3f} to {high:.3f}",
            **{f"P({genre})": np.mean(values) for genre, values in scores.items()},
        }


def on_generated_pieces(pieces: Pieces, judges: dict[str, Network]) -> Iterator[dict]:
    for (name, judge), genre in product(judges.items(), GENRES):
        scores = {
            source: [learning.genre_probability(judge, piece, genre) for piece in group]
            for (wanted, source), group in pieces.items()
            if wanted == genre
        }
        welch = stats.ttest_ind(scores["LSTM"], scores["Transformer"], equal_var=False)
        yield {
            "classifier": name,
            "genre": genre,
            **{key: f"{np.mean(s):.3f} ({np.std(s, ddof=1):.3f})" for key, s in scores.items()},
            "t": welch.statistic,
            "df": welch.df,
            "p": f"{welch.pvalue:.2g}",
        }


def on_copying(corpus: Corpus, pieces: Pieces) -> Iterator[dict]:
    for genre in GENRES:
        learned = corpus.pieces(genre, "generator")
        library = Library(
            (key[piece] for key in corpus.transpositions for piece in learned), WINDOW
        )
        groups = {source: pieces[genre, source] for source in ARCHITECTURES} | {
            "held out": [piece[:LENGTH] for piece in corpus.pieces(genre, "test")],
            "training": [piece[:LENGTH] for piece in learned],
        }
        for source, group in groups.items():
            matches = [library.matches(piece) for piece in group]
            longest = [lengths.max() for lengths in matches]
            yield {
                "genre": genre,
                "pieces": source,
                f"{RUN}-token runs seen": np.mean([np.mean(m[: 1 - RUN] >= RUN) for m in matches]),
                "longest match, median": np.median(longest),
                "longest match": max(longest),
                "distinct 4-grams": np.mean([_variety(piece) for piece in group]),
            }


def _variety(piece: np.ndarray) -> float:
    figures = np.lib.stride_tricks.sliding_window_view(piece, 4)
    return len(np.unique(figures, axis=0)) / len(figures)


def generate(corpus: Corpus, steps: int, folder: Path) -> tuple[Pieces, list[dict]]:
    pieces, fits, random = {}, [], np.random.default_rng(0)
    for genre in GENRES:
        learned = np.concatenate(corpus.pieces(genre, "generator"))
        first_tokens = random.choice(learned, PIECES)
        for name in ARCHITECTURES:
            network = learning.generator(corpus, name, genre, steps, folder)
            pieces[genre, name] = list(learning.sample(network, first_tokens, LENGTH))
            bits = {
                f"bits, {part}": learning.bits_per_token(network, corpus.pieces(genre, part))
                for part in ("generator", "validation", "test")
            }
            weights = sum(array.numel() for array in network.parameters())
            fits.append({"genre": genre, "generator": name, "weights": weights, **bits})
        # The control: the genre's own tokens, in no order.
        pieces[genre, "shuffled"] = list(random.choice(learned, (PIECES, LENGTH)))
    return pieces, fits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classifier-steps", type=int, default=800)
    parser.add_argument("--generator-steps", type=int, default=2000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    corpus, folder = Corpus(), results("genre")

    judges = {
        name: learning.classifier(corpus, name, arguments.classifier_steps, folder)
        for name in ARCHITECTURES
    }
    pieces, fits = generate(corpus, arguments.generator_steps, folder)
    tables = {
        f"Pieces, in a vocabulary of {len(corpus.vocabulary)} tokens": (
            {"genre": genre, **{part: len(corpus.pieces(genre, part)) for part in SHARES}}
            for genre in GENRES
        ),
        "Held-out pieces": on_real_pieces(corpus, judges),
        "Generators": fits,
        "Probability of the intended genre: mean (SD)": on_generated_pieces(pieces, judges),
        "Copying": on_copying(corpus, pieces),
    }
    report = "\n\n".join(
        f"{title}\n{pd.DataFrame(rows).to_string(index=False, float_format='%.3f')}"
        for title, rows in tables.items()
    )
    (folder / "report.txt").write_text(report + "\n")
    print(report)


if __name__ == "__main__":
    main()
