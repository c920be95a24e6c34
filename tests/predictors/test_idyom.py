import csv
import zlib
from collections import Counter

import numpy as np
import pytest

from surprise_live import Engine, SurpriseError
from surprise_live.conformance import check_predictor
from surprise_live.model.store import ModelFile
from surprise_live.training.corpus import Melody
from surprise_plugins.predictors.idyom import Idyom, fit, long_term, ppm, short_term
from surprise_plugins.predictors.idyom.predictor import BUNDLED
from surprise_plugins.predictors.idyom.viewpoints import ATTRIBUTES, PITCH_ATTRIBUTES
from tests.support import SCALE

TUNE = [60, 64, 62, 67, 65, 69, 72, 71]


def melodies(*tunes):
    return [Melody("", "", np.array(tune), np.arange(len(tune)) / 2) for tune in tunes]


def bits(predictor, pitches, gaps=0.5):
    engine = Engine(predictor, all_notes=True)
    times = np.cumsum(np.broadcast_to(gaps, len(pitches)))
    return np.array([engine.note_on(*note).surprisal for note in zip(pitches, times, strict=True)])


def having_heard(symbols):
    recent = np.zeros(1, short_term.RECENT)[0]
    for symbol in symbols:
        short_term.remember(recent, symbol, symbol)
    return recent


def short_term_counts(symbols, update_exclusion):
    counts, lags = np.empty((ppm.ORDERS, 128)), np.empty(short_term.SPAN, np.int64)
    return counts[: short_term.count(having_heard(symbols), update_exclusion, lags, counts)]


def long_term_counts(corpus, context, update_exclusion, rarest=1):
    symbols = np.concatenate(corpus).astype(np.int32)
    positions = np.concatenate([np.arange(len(tune)) for tune in corpus])
    tree = long_term.unpack(long_term.grow(symbols, symbols, positions, rarest, update_exclusion))
    counts = np.empty((ppm.ORDERS, 128))
    return counts[: long_term.count(tree, having_heard(context), counts)]


@pytest.mark.parametrize("memory", ["short", "long"])
def test_abracadabra_matches_lisp_idyom(data, memory):
    word = ["abcdr".index(letter) for letter in "abracadabra"]
    with (data / "conformance" / "ppm-abracadabra.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 110
    for row in rows:
        heard, update_exclusion = word[: int(row["index"])], row["update_exclusion"] == "1"
        if memory == "long" and heard:
            counts = long_term_counts([heard], heard, update_exclusion)
        else:
            counts = short_term_counts(heard, update_exclusion)
        distribution = np.empty(5)
        ppm.blend(counts, ppm.ESCAPES.index(row["escape"]), True, distribution)
        assert distribution == pytest.approx([float(row[f"p_{x}"]) for x in "abcdr"], abs=1e-5)


@pytest.mark.parametrize("update_exclusion", [False, True])
def test_the_tree_and_the_search_count_alike(update_exclusion):
    rng = np.random.default_rng(0)
    for _ in range(15):
        heard = rng.integers(rng.integers(1, 5), size=rng.integers(1, 200)).tolist()
        assert np.array_equal(
            long_term_counts([heard], heard, update_exclusion),
            short_term_counts(heard, update_exclusion),
        )


def test_contexts_do_not_run_from_one_melody_into_the_next():
    counts = long_term_counts([[1, 2, 3], [4, 3, 5]], [3], False)
    assert Counter(np.flatnonzero(counts[-1])) == {5: 1}


def test_rare_contexts_are_left_out():
    corpus = [[1, 2, 1, 2, 3, 4]]
    assert len(long_term_counts(corpus, [3], False, rarest=1)) == 2
    assert len(long_term_counts(corpus, [3], False, rarest=2)) == 1
    assert len(long_term_counts(corpus, [1], False, rarest=2)) == 2


def test_the_surer_opinion_counts_for_more():
    def combined(bias):
        result = np.empty(2)
        ppm.combine(np.array([[0.9, 0.1], [0.5, 0.5]]), bias, result)
        return result[0]

    assert combined(0.0) == pytest.approx(0.75)  # The square root of 9 to 1.
    assert combined(0.0) < combined(2.0) < combined(16.0) == pytest.approx(0.9, abs=1e-4)


def test_the_bundled_model_is_small_and_conforms():
    assert BUNDLED.stat().st_size < 3_500_000
    check_predictor(Idyom())


def test_a_repeated_phrase_surprises_less():
    surprisals = bits(Idyom(), TUNE * 3).reshape(3, -1).mean(axis=1)
    assert surprisals[0] > surprisals[1] > surprisals[2]


def test_the_short_term_memory_forgets():
    def after(opening):
        filler = np.random.default_rng(0).integers(55, 75, 2 * short_term.SPAN + ppm.ORDERS)
        return bits(Idyom(model), [*opening, *filler, *TUNE])[-len(TUNE) :]

    model = fit(melodies(SCALE), viewpoints=["cpitch"])
    assert np.array_equal(after(TUNE), after(SCALE))


@pytest.mark.parametrize("viewpoint", PITCH_ATTRIBUTES)
def test_each_viewpoint_learns_its_corpus(viewpoint):
    settings = {"viewpoints": [f"{viewpoint}+ioi-contour"], "memory": "long"}
    taught, other = (Idyom(fit(melodies(*[tune] * 5), **settings)) for tune in (TUNE, SCALE))
    assert bits(taught, TUNE)[1:].mean() < bits(other, TUNE)[1:].mean() - 0.5


def test_every_attribute_conforms():
    linked = [f"cpint+{name}" for name in ATTRIBUTES]
    check_predictor(Idyom(fit(melodies(TUNE, SCALE), viewpoints=[*PITCH_ATTRIBUTES, *linked])))


def test_intervals_carry_to_another_key_and_pitches_do_not():
    def transposed(viewpoint):
        model = fit(melodies(*[TUNE] * 5), viewpoints=[viewpoint], memory="long")
        return bits(Idyom(model), np.add(TUNE, 1))[1:].mean()

    assert transposed("cpint") < 0.5 < 4 < transposed("cpitch")


def test_a_linked_viewpoint_hears_rhythm():
    even, dotted = [0.5, 0.5, 0.5, 0.5], [0.5, 0.75, 0.25, 0.5]
    corpus = [
        Melody("", "", np.array([60, 62, 64, last]), np.cumsum(gaps))
        for last, gaps in [(65, even), (60, dotted)] * 5
    ]
    model = Idyom(fit(corpus, viewpoints=["cpint+ioi-ratio"], memory="long"))
    assert bits(model, [60, 62, 64, 65], even)[-1] < 0.5 < bits(model, [60, 62, 64, 65], dotted)[-1]


def test_settings_change_the_hash():
    both, long = (Idyom(fit(melodies(TUNE), memory=memory)) for memory in ("both", "long"))
    assert both.digest != long.digest


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"viewpoints": ["cpitc"]}, "did you mean 'cpitch'"),
        ({"viewpoints": ["ioi-ratio"]}, r"try cpint\+ioi-ratio"),
        ({"viewpoints": ["+".join(["cpint"] * 5)]}, "4 attributes at most"),
        ({"memory_bias": -1}, "memory_bias"),
    ],
)
def test_bad_settings_are_refused(settings, remedy):
    with pytest.raises(SurpriseError, match=remedy):
        fit(melodies(TUNE), **settings)


@pytest.mark.parametrize("numbers", [[], [1, 0, 5, 1, 0, 1], [1, 0, 0, 1, 200, 1], [9, 0], None])
def test_a_tree_that_points_outside_itself_is_refused(tmp_path, numbers):
    model = fit(melodies(TUNE), viewpoints=["cpint"])
    planes = np.array(numbers or [], "<i4").view(np.uint8).reshape(-1, 4).T.tobytes()
    stored = np.frombuffer(b"noise" if numbers is None else zlib.compress(planes), np.uint8)
    ModelFile("idyom", model.arrays | {"cpint": stored}, model.details).save(tmp_path / "m")
    with pytest.raises(SurpriseError, match="not a whole idyom model"):
        Engine(tmp_path / "m")
