"""What a formula can do with present values. NaN stands for unknown, and it spreads."""

import ast
import math
import operator
from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

UNKNOWN = math.nan

Calculation = Callable[..., float]


class Function(NamedTuple):
    calculate: Calculation
    usage: str
    fewest: int  # Arguments.
    most: float


def clip(x: float, low: float = 0.0, high: float = 1.0) -> float:
    """Kept within 0 to 1, or within the bounds."""
    return low if x < low else high if x > high else x


def scale(x: float, zero: float, one: float) -> float:
    """0 at `zero`, 1 at `one`, straight between and flat beyond. Either may be the larger."""
    x = (x - zero) / (one - zero) if one != zero else UNKNOWN
    return 0.0 if x < 0 else 1.0 if x > 1 else x


def spread(x: float, *marks: float) -> float:
    """From 0 at the first mark to 1 at the last, in equal steps, straight between marks."""
    if marks[0] <= x < marks[-1]:
        above = bisect_right(marks, x)
        return (above - 1 + scale(x, marks[above - 1], marks[above])) / (len(marks) - 1)
    return 0.0 if x < marks[0] else 1.0 if x >= marks[-1] else UNKNOWN


def _known(x: float, otherwise: float) -> float:
    """`x`, unless it is unknown."""
    return otherwise if math.isnan(x) else x


def _when(condition: float, x: float, otherwise: float = UNKNOWN) -> float:
    """`x` if the condition is not 0. `otherwise` is unknown if it is left out."""
    return UNKNOWN if math.isnan(condition) else x if condition else otherwise


def _partial(calculate: Calculation) -> Calculation:
    """For a function that has no answer somewhere, such as at a division by zero."""

    def attempt(*arguments: float) -> float:
        try:
            return float(calculate(*arguments))
        except (ArithmeticError, ValueError):
            return UNKNOWN

    return attempt


def _strict(calculate: Calculation) -> Calculation:
    """For a function that would give an answer even from an unknown argument."""
    return lambda *xs: UNKNOWN if any(map(math.isnan, xs)) else float(calculate(*xs))


FUNCTIONS = {
    "abs": Function(abs, "abs(x)", 1, 1),
    "clip": Function(clip, "clip(x) or clip(x, low, high)", 1, 3),
    "floor": Function(_partial(math.floor), "floor(x)", 1, 1),
    "known": Function(_known, "known(x, otherwise)", 2, 2),
    "log2": Function(_partial(math.log2), "log2(x)", 1, 1),
    "max": Function(_strict(max), "max(a, b, ...)", 2, math.inf),
    "min": Function(_strict(min), "min(a, b, ...)", 2, math.inf),
    "scale": Function(scale, "scale(x, zero, one)", 3, 3),
    "sin": Function(_partial(math.sin), "sin(x)", 1, 1),
    "spread": Function(spread, "spread(x, first mark, ..., last mark)", 3, math.inf),
    "sqrt": Function(_partial(math.sqrt), "sqrt(x)", 1, 1),
    "when": Function(_when, "when(condition, x) or when(condition, x, otherwise)", 2, 3),
}

# Python's own + - * need no help, since they pass an unknown on and never raise.
SYMBOLS: dict[type[ast.AST], Calculation] = {
    ast.Div: lambda x, by: x / by if by else UNKNOWN,
    ast.Mod: _partial(operator.mod),
    ast.Pow: _strict(_partial(math.pow)),
    ast.Lt: _strict(operator.lt),
    ast.LtE: _strict(operator.le),
    ast.Gt: _strict(operator.gt),
    ast.GtE: _strict(operator.ge),
    ast.Eq: _strict(operator.eq),
    ast.NotEq: _strict(operator.ne),
}
