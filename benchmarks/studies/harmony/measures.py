"""The measures. Each returns the rows of one table; an interval resamples pieces or excerpts."""

import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.paths import DATA
from benchmarks.studies.harmony import ppm
from benchmarks.studies.harmony.playing import block_chords, play
from benchmarks.studies.thesis.statistics import Estimate, bootstrap, pooled_mean, spearman
from surprise_live.plugins.harmony import HarmonyModel
from surprise_live.scoring.chord_names import classes_of
from surprise_live.sources.library import MusicFile, find_files
from surprise_live.training.harmony.pieces import Notes, Piece, read_piece
from surprise_live.training.harmony.renditions import in_order

Models = Mapping[str, HarmonyModel]
Rows = Iterator[dict[str, Any]]

FIRST_KEYS = 2500
PERFORMANCES = DATA / "test" / "performances.zip"
TESTS, LISTENERS = DATA / "polyphonic" / "test", DATA / "polyphonic" / "human" / "chord-surprise"
_ORDER_SECONDS = 0.01
_CHORDS_APART = 0.07  # Seconds: enough that no shuffle can join two chords.
_ONE_IN_TWENTY = np.log2(20)


def key_bits(models: Models) -> Rows:
    chorales = [file for file in find_files([TESTS / "jsb.zip"]) if file.member.startswith("test/")]
    for corpus, files in {
        "Performances": find_files([PERFORMANCES]),
        "POP909": find_files([TESTS / "pop909.zip"]),
        "JSB": chorales,
    }.items():
        pieces = [_opening(read_piece(file)) for file in files]
        row = {"Corpus": corpus, "Pieces": len(pieces)}
        for name, model in models.items():
            bits = [np.array(play(model, piece, close=False)[0])[1:, 0] for piece in pieces]
            row[name] = f"{_mean(list(map(sum, bits)), list(map(len, bits)))}"
        yield row


def chord_surprise(models: Models) -> Rows:
    ratings = pd.read_csv(LISTENERS / "ratings.csv")
    files = [MusicFile(LISTENERS / "stimuli" / f"{name}.mid") for name in ratings["stimulus"]]
    excerpts = [_opening(read_piece(file)) for file in files]
    values = {"Harrison and Pearce's IDyOM": ratings["idyom_2018"].to_numpy()}
    for name, model in models.items():
        rated = [play(model, e)[1][at] for e, at in zip(excerpts, ratings["index"], strict=True)]
        values[f"{name}: surprisal"] = np.array([chord.surprisal for chord in rated])
        values[f"{name}: rarity"] = np.array([chord.rarity for chord in rated])
    rating, published = ratings["rating"].to_numpy(), None
    for name, value in values.items():
        r, rho = bootstrap(_pearson, value, rating), bootstrap(spearman, value, rating)
        published = published or r
        yield {
            "Model": name,
            "r": f"{r}",
            "rho": f"{rho}",
            "r less IDyOM's": f"{r.minus(published):+}",
        }


def chord_bits(models: Models) -> Rows:
    for corpus in ("billboard", "irb", "bach"):
        with zipfile.ZipFile(TESTS / "chords.zip") as archive:
            table = pd.read_csv(archive.open(f"{corpus}.csv"))
        table["pitches"] = [list(map(int, text.split())) for text in table["midi_pitches"]]
        pieces = table.groupby(["split", "piece"])["pitches"].agg(list)
        sets = pieces.map(lambda piece: list(map(classes_of, piece)))
        trained, lengths = ppm.learn_corpus(sets["train"]), pieces["test"].map(len)
        peers = pd.DataFrame([ppm.piece_bits(trained, piece) for piece in sets["test"]])
        row = {
            "Corpus": corpus,
            "Pieces": len(lengths),
            "PPM, piece": f"{_mean(peers['piece'], lengths)}",
        }
        peer = _mean(peers[peers[["sum", "product"]].sum().idxmin()], lengths)
        row["PPM, corpus and piece"] = f"{peer}"
        for name, model in models.items():
            played = (play(model, block_chords(piece))[1] for piece in pieces["test"])
            ours = _mean([sum(chord.surprisal for chord in piece) for piece in played], lengths)
            row |= {name: f"{ours}", f"{name} less that": f"{ours.minus(peer):+}"}
        yield row


def key_order(models: Models) -> Rows:
    pieces, random = list(map(read_piece, find_files([PERFORMANCES]))), np.random.default_rng(0)
    for name, model in models.items():
        sums, changes = [], []
        for piece in pieces:
            notes = piece.notes[:FIRST_KEYS]
            one, other = (
                play(model, in_order(_shuffled(notes, random), piece.pedal))[1] for _ in range(2)
            )
            x, y = np.array(
                [
                    (a.surprisal, b.surprisal)
                    for a, b in zip(one, other, strict=True)
                    if a.pitches[1:]
                ]
            ).T
            sums.append([len(x), x.sum(), y.sum(), x @ x, y @ y, x @ y])
            *before, last = [chord.pitches for chord in one[:30]]
            revoiced = {pitch % 12 + 12 * int(random.integers(3, 7)) for pitch in last * 2}
            ends = [play(model, block_chords([*before, end]))[1][-1] for end in (last, revoiced)]
            changes.append(abs(ends[0].surprisal - ends[1].surprisal))
        r = bootstrap(lambda sums, _: _pooled_r(sums), np.array(sums), np.array(sums))
        yield {"Model": name, "Key order r": f"{r}", "Revoicing, most bits": max(changes)}


def thickness(models: Models) -> Rows:
    """In performances, how the most surprising twentieth of chords leans to thick ones."""
    pieces = [_opening(read_piece(file)) for file in find_files([PERFORMANCES])]
    for name, model in models.items():
        chords = [chord for piece in pieces for chord in play(model, piece)[1]]
        is_thick = np.array([classes_of(chord.pitches).bit_count() >= 4 for chord in chords])
        row = {"Model": name, "Thick, of all": is_thick.mean()}
        for field in ("surprisal", "rarity"):
            values = np.array([getattr(chord, field) for chord in chords])
            row[f"Of the top by {field}"] = is_thick[values > np.quantile(values, 0.95)].mean()
        yield row | {"Rarity above 4.3": (values > _ONE_IN_TWENTY).mean()}


def _opening(piece: Piece) -> np.ndarray:
    return in_order(piece.notes[:FIRST_KEYS], piece.pedal)


def _shuffled(notes: Notes, random: np.random.Generator) -> Notes:
    """Each chord's keys go down at random times within 10 ms."""
    starts = np.diff(notes["start"], prepend=-np.inf) > _CHORDS_APART
    chord = np.cumsum(starts) - 1
    _, distinct = np.unique(128 * chord + notes["pitch"], return_index=True)
    moved = notes[distinct]
    moved["start"] = notes["start"][starts][chord[distinct]]
    moved["end"] = np.maximum(moved["end"], moved["start"] + 2 * _ORDER_SECONDS)
    by_key = np.argsort(moved["pitch"], kind="stable")  # A key is up before it is struck again.
    again = np.diff(moved["pitch"][by_key]) == 0
    first, second = by_key[:-1][again], by_key[1:][again]
    moved["end"][first] = np.minimum(moved["end"][first], moved["start"][second])
    moved["start"] += random.uniform(0, _ORDER_SECONDS, len(moved))
    return moved


def _mean(totals: Any, counts: Any) -> Estimate:
    return bootstrap(pooled_mean, np.asarray(totals), np.asarray(counts))


def _pearson(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return stats.pearsonr(x, y, axis=-1).statistic


def _pooled_r(sums: np.ndarray) -> np.ndarray:
    """From each piece's count and sums of x, y, xx, yy and xy."""
    n, x, y, xx, yy, xy = sums.sum(axis=-2).T
    return (n * xy - x * y) / np.sqrt((n * xx - x * x) * (n * yy - y * y))
