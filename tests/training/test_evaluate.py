import io

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from surprise_live import SurpriseError, score
from surprise_live.analysis.comparison import compare
from surprise_live.cli.evaluate import evaluate as command
from surprise_live.sources.library import find_files
from surprise_live.training.corpus import Melody, deal, families, read_melody
from surprise_plugins.predictors.idyom import Idyom, fit

TINY = "--width", 8, "--layers", 1, "--threads", 1, "--minutes", 1e-6, "--folds", 2


@pytest.fixture
def evaluate(tunes):
    def evaluate(*options):
        words = list(map(str, (tunes, *options)))
        result = CliRunner().invoke(command, words, catch_exceptions=False, standalone_mode=False)
        return pd.read_csv(io.StringIO(result.stdout)), result.stderr

    return evaluate


def test_each_note_is_scored_once_by_a_model_of_the_other_folds(evaluate, tunes, tmp_path):
    options = "--preset", "idyom", "--viewpoint", "cpint", "--model", "temperley", "--folds", 3
    notes, said = evaluate(*options, "--memories", "--comparison", tmp_path / "models.csv")
    assert notes.groupby(["model", "file"]).size().tolist() == [40] * 24
    assert notes.groupby("fold").file.nunique().tolist() == [4, 4, 4]

    fold = notes[(notes.fold == 2) & (notes.model == "trained-idyom")]
    others = [source for source in find_files([tunes]) if source.name not in set(fold.file)]
    model = Idyom(fit(list(map(read_melody, others)), viewpoints=["cpint"]))
    expected = score(list(fold.file.unique()), model=model, memories=True)
    for column in ("surprisal", "timing_entropy", "long_surprisal"):
        np.testing.assert_allclose(fold[column], expected[column])

    models = pd.read_csv(tmp_path / "models.csv", index_col="model")
    means = notes.groupby("model").surprisal.mean()
    assert models.bits.to_dict() == pytest.approx(means.to_dict())
    assert 0 < models.difference_low["temperley"] < models.difference["temperley"]
    assert f"{models.difference['temperley']:+.3f} (" in said.splitlines()[-1]


def test_networks_of_melody_and_of_harmony(evaluate):
    notes, _ = evaluate("--preset", "thesis", "--preset", "idyom", *TINY)
    assert notes.groupby("model").model_hash.nunique().to_dict() == {
        "trained-thesis": 2,
        "trained-idyom": 2,
    }
    keys, said = evaluate("--preset", "harmony", "--model", "harmony", *TINY)
    assert keys.harmony.value_counts().to_dict() == {"trained-harmony": 480, "harmony": 480}
    assert "from trained-harmony" in said


def test_parts_of_a_piece_and_transposed_copies_share_a_fold():
    tunes = np.random.default_rng(0).integers(50, 80, (4, 20))
    named = [
        ("a", tunes[0]),
        ("b", tunes[1]),
        ("c", tunes[2]),
        ("a", tunes[3]),
        ("d", tunes[3] + 2),
    ]
    melodies = [Melody("", piece, pitches, np.arange(20.0)) for piece, pitches in named]
    a, b, c, part, copy = folds = deal(families(melodies), 3)
    assert a == part == copy
    assert {a, b, c} == {1, 2, 3}
    assert deal(families(melodies[::-1]), 3) == folds[::-1]


def test_intervals_are_paired_and_copies_do_not_narrow_them():
    pieces = np.random.default_rng(0).normal(3, 1, 100)
    bits = np.column_stack([pieces, pieces + 0.1])
    first, second = compare(["a", "b"], bits, np.arange(100))
    assert first.high - first.low == pytest.approx(2 * 1.96 * pieces.std() / 10, rel=0.05)
    assert (second.difference_low, second.difference_high) == pytest.approx((0.1, 0.1))
    copied, _ = compare(["a", "b"], np.tile(bits, (5, 1)), np.tile(np.arange(100), 5))
    assert (copied.low, copied.high) == pytest.approx((first.low, first.high))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "Name a --preset"),
        ("--preset idyom --folds 13", "pass --folds 12 or fewer"),
        ("--preset idyom --epochs 2", "--epochs does not go with"),
        ("--preset idyom --preset harmony", "evaluate them apart"),
        ("--preset idyom --model lsmt", "no model 'lsmt'"),
    ],
)
def test_bad_options_are_refused(evaluate, options, cause):
    with pytest.raises((SurpriseError, click.UsageError), match=cause):
        evaluate(*options.split())
