import pytest

from benchmarks.studies.harmony.ppm import Ppm, learn_corpus, piece_bits

C, F, G, D = 145, 545, 2180, 580


def test_ppm_agrees_with_a_sum_by_hand():
    model, piece = Ppm(order=1), [C, G, C, G, C]
    for index, chord in enumerate(piece):
        model.learn(piece[:index], chord)
    # With update exclusion, order 0 has C twice and G once; after C, G came twice.
    order_0 = (1 + 2 / 4095) / (3 + 2)
    assert model.predict(piece)[G - 1] == pytest.approx((2 + order_0) / (2 + 1))
    assert model.predict(piece).sum() == pytest.approx(1)


def test_a_corpus_helps_in_any_key():
    bits = piece_bits(learn_corpus([[C, F, G, C] * 2]), [G, C, D, G])
    assert max(bits["sum"], bits["product"]) < bits["piece"] / 2
