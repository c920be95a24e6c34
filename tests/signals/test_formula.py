import math
import random

import pytest

from surprise_live.errors import SurpriseError
from surprise_live.signals.formula import parse
from surprise_live.signals.functions import FUNCTIONS
from surprise_live.signals.operators import OPERATORS
from tests.signals.playing import bank_of, note

VALUES = {"x": 3.0, "lost": math.nan}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * x ** 2 - -x / 6", 19.5),
        ("(x\n  + 4) % 5", 2),
        ("(x > 2) + (x <= 2) + (x == 3)", 2),
        ("clip(x) + clip(x, 4, 5)", 5),
        ("scale(x, 2, 6) + scale(x, 4, 2)", 0.75),
        ("spread(x, 0, 2, 4, 100)", 0.5),
        ("spread(x, 4, 5) + spread(x, -1, 3)", 1),
        ("max(1, x, 2) + min(x, 1) + abs(-x)", 7),
        ("floor(sqrt(x)) + log2(x + 1) + sin(0)", 3),
        ("when(x > 1, 5, lost) + when(0, 1, 2)", 7),
        ("known(lost, 4) + known(x / 0, 1)", 5),
    ],
)
def test_arithmetic(text, expected):
    assert parse(text).evaluate(VALUES) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        *("lost + 1", "max(1, lost)", "lost > 0", "lost ** 0", "spread(lost, 0, 1)", "clip(lost)"),
        *(
            "x / 0",
            "x % 0",
            "(-x) ** 0.5",
            "9 ** 9 ** 9",
            "log2(0)",
            "scale(x, 1, 1)",
            "when(0, x)",
        ),
    ],
)
def test_what_has_no_answer_is_unknown(text):
    assert math.isnan(parse(text).evaluate(VALUES))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("level.real", "not allowed"),
        ("[level][0]", "not allowed"),
        ("'loud'", "not allowed"),
        ("(lambda: 1)()", "not allowed"),
        ("level ^ 2", r"\*\*"),
        ("0 < level < 1", "single comparisons"),
        ("1e999", "not allowed"),
        ("clip(level, low=0)", "not allowed"),
        ("print(1)", "no function 'print'"),
        ("decayed_men(level, 2)", "did you mean 'decayed_mean'"),
        ("mean(level)", "horizon"),
        ("mean(level, -4)", "horizon"),
        ("mean(level, gap)", "horizon"),
        ("scale(level)", r"scale\(x, zero, one\)"),
        ("spread(level, 2, 1)", "rise"),
        ("level +", "cannot read"),
        ("", "cannot read"),
        ("\0", "cannot read"),
        pytest.param("-" * 900 + "level", "deep", id="deep"),
        pytest.param("(" * 400 + "1" + ")" * 400, "cannot read", id="nested"),
        pytest.param("1 + " * 300 + "1", "characters", id="long"),
    ],
)
def test_anything_else_is_refused_in_one_line(text, complaint):
    with pytest.raises(SurpriseError, match=complaint) as refusal:
        parse(text)
    assert "\n" not in str(refusal.value)


def random_formula(chance, depth):
    if not depth:
        return chance.choice(["pitch", "gap", "since", "level", "0", "-1", "1e30", "1e-300"])
    a, b, c = (random_formula(chance, chance.randrange(depth)) for _ in range(3))
    name = chance.choice([name for name in FUNCTIONS if name != "spread"])
    return chance.choice(
        [
            f"({a} {chance.choice(['+', '-', '*', '/', '%', '**', '<'])} {b})",
            f"{chance.choice(list(OPERATORS))}({a}, {chance.choice([0.01, 2, 600])})",
            f"{name}({', '.join([a, b, c][: FUNCTIONS[name].fewest])})",
        ]
    )


def test_any_formula_gives_a_finite_float_or_nothing():
    chance = random.Random(0)
    bank = bank_of(**{f"s{index}": random_formula(chance, 4) for index in range(250)})
    time = 0.0
    for position in range(40):
        time += chance.choice([0, 1e-9, 0.3, 0.3, 1e7])
        bank.hear(note(position, time, chance.choice([0, 60, 60, 127])))
        values = bank.read(time)
        assert all(type(value) is float and abs(value) < 3e38 for value in values.values())
    assert len(values) > 100
