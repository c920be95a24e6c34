"""Reads a formula. Python's parser supplies the tree; only what is listed here can be in it."""

import ast
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from surprise_live.errors import SurpriseError, suggest
from surprise_live.plugins import Clock
from surprise_live.signals.clocks import CLOCKS
from surprise_live.signals.functions import FUNCTIONS, SYMBOLS, Calculation
from surprise_live.signals.operators import OPERATORS
from surprise_live.signals.tables import LARGEST

LONGEST_FORMULA = 1000  # Characters.
DEEPEST_FORMULA = 64
SHORTEST_HORIZON, LONGEST_HORIZON = 0.01, 600.0  # Seconds.

Evaluate = Callable[[Mapping[str, float]], float]


class Request(NamedTuple):
    """An operator over the past of `source`. Equal requests have the same name."""

    name: str
    operator: str
    horizon: float
    source: "Formula"
    clock: Clock | None  # Where the formula chooses one.


class Formula(NamedTuple):
    text: str
    evaluate: Evaluate  # From the values of `inputs`.
    inputs: tuple[str, ...]  # Channels, signals and requests, by name.
    requests: tuple[Request, ...]


@lru_cache(maxsize=1024)
def parse(text: str) -> Formula:
    text = " ".join(text.split())
    if len(text) > LONGEST_FORMULA:
        raise SurpriseError(f"over {LONGEST_FORMULA:,} characters; split it into several signals")
    try:
        with warnings.catch_warnings(action="ignore"):  # They are advice about Python.
            tree = ast.parse(text, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise SurpriseError(
            f"cannot read {text!r}; write a formula such as 0.5 * mean(level, 4)"
        ) from error
    return _Reader(text).formula(tree.body, 0)._replace(text=text)


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._inputs: dict[str, None] = {}
        self._requests: list[Request] = []
        self._calculations: dict[str, Calculation] = {}

    def formula(self, tree: ast.expr, depth: int) -> Formula:
        # The code is built from checked nodes alone. Of the text, only names reach it, as keys.
        parameters = ast.arguments([], [ast.arg("values")], None, [], [], None, [])
        function = ast.Expression(ast.Lambda(parameters, self._read(tree, depth)))
        code = compile(ast.fix_missing_locations(function), "<formula>", "eval")
        evaluate = eval(code, {"__builtins__": {}, **self._calculations})
        return Formula(ast.unparse(tree), evaluate, tuple(self._inputs), tuple(self._requests))

    def _read(self, node: ast.expr, depth: int) -> ast.expr:
        if depth > DEEPEST_FORMULA:
            raise SurpriseError(f"over {DEEPEST_FORMULA} steps deep; split it into several signals")
        if (number := _number(node)) is not None:
            return ast.Constant(number)
        match node:
            case ast.Name(name):
                return self._input(name)
            case ast.UnaryOp(ast.USub() as symbol, x):
                return ast.UnaryOp(symbol, self._read(x, depth + 1))
            case ast.BinOp(a, ast.Add() | ast.Sub() | ast.Mult() as symbol, b):
                return ast.BinOp(self._read(a, depth + 1), symbol, self._read(b, depth + 1))
            case ast.BinOp(a, symbol, b) if type(symbol) in SYMBOLS:
                return self._apply(SYMBOLS[type(symbol)], [a, b], depth)
            case ast.Compare(a, [symbol], [b]) if type(symbol) in SYMBOLS:
                return self._apply(SYMBOLS[type(symbol)], [a, b], depth)
            case ast.Call(ast.Name(name), arguments, []) if name in OPERATORS:
                return self._request(name, arguments, depth)
            case ast.Call(ast.Name(name), arguments, []):
                return self._apply(_function(name, arguments), arguments, depth)
        raise SurpriseError(
            f"{ast.get_source_segment(self._text, node)!r} is not allowed; "
            "use numbers, names, + - * / % **, single comparisons and calls such as mean(level, 4)"
        )

    def _input(self, name: str) -> ast.expr:
        self._inputs[name] = None
        return ast.Subscript(ast.Name("values", ast.Load()), ast.Constant(name), ast.Load())

    def _request(self, operator: str, arguments: list[ast.expr], depth: int) -> ast.expr:
        horizon = _number(arguments[1]) if len(arguments) in (2, 3) else None
        if horizon is None or not SHORTEST_HORIZON <= horizon <= LONGEST_HORIZON:
            raise SurpriseError(
                f"{operator} needs an input and a horizon of {SHORTEST_HORIZON:g} to "
                f"{LONGEST_HORIZON:g} seconds; write it as {operator}(surprisal, 4)"
            )
        source = _Reader(self._text).formula(arguments[0], depth + 1)
        clock = _clock(operator, arguments[2]) if len(arguments) == 3 else None
        parts = filter(None, [source.text, str(horizon).removesuffix(".0"), clock])
        name = f"{operator}({', '.join(parts)})"
        self._requests += [*source.requests, Request(name, operator, horizon, source, clock)]
        return self._input(name)

    def _apply(self, calculate: Calculation, arguments: list[ast.expr], depth: int) -> ast.expr:
        name = f"calculation_{len(self._calculations)}"
        self._calculations[name] = calculate
        parts = [self._read(argument, depth + 1) for argument in arguments]
        return ast.Call(ast.Name(name, ast.Load()), parts, [])


def _function(name: str, arguments: list[ast.expr]) -> Calculation:
    if name not in FUNCTIONS:
        raise SurpriseError(
            f"there is no function {name!r}; {suggest(name, FUNCTIONS | OPERATORS)}"
        )
    function = FUNCTIONS[name]
    if not function.fewest <= len(arguments) <= function.most:
        raise SurpriseError(f"{name} has the wrong number of arguments; write {function.usage}")
    if name == "spread":
        marks = [mark for mark in map(_number, arguments[1:]) if mark is not None]
        if len(marks) < len(arguments) - 1 or marks != sorted(set(marks)):
            raise SurpriseError("spread's marks must be numbers that rise; put them in order")
    return function.calculate


def _clock(operator: str, node: ast.expr) -> Clock:
    choices = [clock for clock in CLOCKS if clock != "sound"]  # Only its input can choose that.
    for clock in choices:
        if isinstance(node, ast.Name) and node.id == clock:
            return clock
    raise SurpriseError(
        f"the third argument of {operator} is its clock; write one of {', '.join(choices)}"
    )


def _number(node: ast.expr) -> float | None:
    match node:
        case ast.Constant(int() | float() as number) if number <= LARGEST:
            return float(number)
        case ast.UnaryOp(ast.USub(), ast.Constant() as size) if (
            value := _number(size)
        ) is not None:
            return -value
    return None
