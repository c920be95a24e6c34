from benchmarks.studies.feature_selection import search


def steps(merits, **options):
    return [step for step, _ in search("abc", lambda set_: merits.get("".join(set_), 0), **options)]


def test_the_first_addition_that_helps_is_taken_and_then_a_removal():
    merits = {"a": 1, "ab": 2, "ac": 2.5, "abc": 3, "bc": 4}
    assert steps(merits) == ["+a", "+b", "+c", "-a"]


def test_a_gain_within_the_noise_is_passed_over():
    assert steps({"a": 1, "ab": 1.01, "ac": 2}, smallest_gain=0.1) == ["+a", "+c"]
