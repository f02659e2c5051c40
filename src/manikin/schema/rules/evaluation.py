"""Works out an expression for every row.

Truth has three values, as in SQL: 1, 0, and UNKNOWN where a needed cell is empty or a mark.
Only 0 breaks a rule.
"""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from manikin.runtime.arrays import Floats, Integers
from manikin.schema.kinds.base import Kind, Labelled, Measured
from manikin.schema.rules.calendar import PARTS, whole_years
from manikin.schema.rules.syntax import constant_of, function_of
from manikin.schema.values import Values

UNKNOWN = 0.5
_SLACK = 1e-9  # for binary fractions: 0.1 + 0.2 must equal 0.3
_OFFSET = re.compile(r"(:[\d.]+)(Z|[+-][\d:]+)$")  # columns are read by the wall clock

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Lt: lambda left, right: left < right - _SLACK,
    ast.LtE: lambda left, right: left <= right + _SLACK,
    ast.Gt: lambda left, right: left > right + _SLACK,
    ast.GtE: lambda left, right: left >= right - _SLACK,
}


class MisusedError(Exception):
    """A part of an expression stands where it has no meaning."""


@dataclass(frozen=True)
class Evaluator:
    values: Mapping[str, Values]
    kinds: Mapping[str, Kind]

    def truth(self, node: ast.expr) -> Floats:
        match node:
            case ast.BoolOp(sign, parts):
                join = np.minimum if isinstance(sign, ast.And) else np.maximum
                return reduce(join, map(self.truth, parts))
            case ast.UnaryOp(ast.Not(), part):
                return 1 - self.truth(part)
            case ast.Compare(first, signs, rest):
                sides = zip(signs, pairwise([first, *rest]), strict=True)
                return reduce(np.minimum, (self._compare(sign, *pair) for sign, pair in sides))
            case ast.Call(ast.Name("empty" | "filled" | "measured" as test), [ast.Name(name)]):
                cells = self.values[name]
                absent = np.isnan(cells.numbers) if test == "measured" else cells.has(None)
                return (absent == (test == "empty")).astype(np.float32)
            case ast.Call(ast.Name("near"), [left, right, limit]):
                gap = np.abs(self.number(left) - self.number(right))
                return _known(gap, _OPERATORS[ast.LtE](gap, self.number(limit)))
            case ast.Call(ast.Name("determines"), [ast.Name(source), ast.Name(result)]):
                return _agrees_with_majority(self.values[source], self.values[result])
        raise MisusedError("a part of it is neither true nor false")

    @np.errstate(all="ignore")
    def number(self, node: ast.expr) -> Floats:
        match node:
            case ast.Constant(int(number) | float(number)):
                return np.array(float(min(number, np.finfo(float).max.item())))
            case ast.Name(name):
                return numbers_of(self.values[name], self.kinds[name])
            case ast.UnaryOp(ast.USub(), part):
                return -self.number(part)
            case ast.BinOp(left, sign, right):
                result = _OPERATORS[type(sign)](self.number(left), self.number(right))
                return np.where(np.isinf(result), np.nan, result)
            case ast.Call(ast.Name(function), parts):
                return _apply(function, [self.number(part) for part in parts])
        raise MisusedError("a part of it should be a number")

    def _compare(self, sign: ast.cmpop, left: ast.expr, right: ast.expr) -> Floats:
        if isinstance(sign, ast.In | ast.NotIn):
            if not isinstance(right, ast.List) or not right.elts:
                raise MisusedError("`in` needs a list of values")
            found = self._among(left, right.elts)
            return found if isinstance(sign, ast.In) else 1 - found
        if isinstance(sign, ast.Eq | ast.NotEq):
            same = self._equal(
                *((right, left) if isinstance(left, ast.Constant) else (left, right))
            )
            return same if isinstance(sign, ast.Eq) else 1 - same
        first, second = self._on_one_scale(left, right)
        return _known(first + second, _OPERATORS[type(sign)](first, second))

    def _among(self, left: ast.expr, choices: list[ast.expr]) -> Floats:
        texts = [constant_of(choice) for choice in choices]
        if self._is_label(left) and all(isinstance(text, str) for text in texts):
            return _holds_label(self.values[_name(left)], *map(str, texts))
        return reduce(np.maximum, (self._equal(left, choice) for choice in choices))

    def _equal(self, left: ast.expr, right: ast.expr) -> Floats:
        if isinstance(right, ast.Call) and function_of(right) == "band":
            return self._in_band(left, right.args)
        kind = self.kinds[left.id] if isinstance(left, ast.Name) else None
        text = constant_of(right)
        if kind and isinstance(text, str) and np.isnan(read_literal(text, kind)):
            return _holds_label(self.values[_name(left)], text)
        if self._is_label(left) and self._is_label(right):
            return _same_label(self.values[_name(left)], self.values[_name(right)])
        first, second = self._on_one_scale(left, right)
        # A formula's result is as exact as its column is written.
        rounding = kind.step / 2 if isinstance(kind, Measured) and text is None else 0
        gap = np.abs(first - second)
        return _known(gap, gap <= rounding + _SLACK + 1e-14 * np.abs(first))

    def _in_band(self, left: ast.expr, parts: list[ast.expr]) -> Floats:
        """band(x, label, cut, label, ...): a cut is the least x of the label after it."""
        source, labels, cuts = parts[0], parts[1::2], parts[2::2]
        band = sum(self._compare(ast.GtE(), source, cut) == 1 for cut in cuts)
        right = [np.where(band == i, self._equal(left, one), 0) for i, one in enumerate(labels)]
        return _known(self.number(source), sum(right))

    def _on_one_scale(self, left: ast.expr, right: ast.expr) -> tuple[Floats, Floats]:
        """Both sides as numbers. Text takes the meaning that it has in the other side's column."""
        if isinstance(constant_of(left), str) and isinstance(right, ast.Name):
            second, first = self._on_one_scale(right, left)
            return first, second
        if not isinstance(text := constant_of(right), str):
            return self.number(left), self.number(right)
        cells, kind = self.values[_name(left)], self.kinds[_name(left)]
        if isinstance(kind, Labelled) and kind.ordered:
            order = kind.arrange([*{text, *filter(None, cells.levels)}])
            ranks = np.array([order.index(level) if level else np.nan for level in cells.levels])
            return ranks[cells.labels], np.array(float(order.index(text)))
        if np.isnan(number := read_literal(text, kind)):
            raise MisusedError(f"{_name(left)} has no order in which to place that text")
        return cells.numbers, np.array(number)

    def _is_label(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and not isinstance(self.kinds[node.id], Measured)


@lru_cache(maxsize=4096)
def read_literal(text: str, kind: Kind) -> float:
    """A number or date, spelled as in the column or as ISO 8601. NaN for any other text."""
    if not isinstance(kind, Measured) or text in kind.marks:
        return np.nan
    number = kind.parse(pl.Series([text])).item()
    if number is None and kind.scale == "instant" and text[:4].isdigit() and "-" in text:
        try:
            moment = np.datetime64(_OFFSET.sub(r"\1", text))
            return float((moment - np.datetime64(0, "D")) / np.timedelta64(1, "D"))
        except ValueError:
            return np.nan
    return np.nan if number is None else float(number)


def numbers_of(cells: Values, kind: Kind) -> Floats:
    """A column's numbers. Labels such as 0 and 1 count as numbers where there are no others."""
    if isinstance(kind, Measured):
        return cells.numbers
    return (
        pl.Series(cells.levels, dtype=pl.String).cast(float, strict=False).to_numpy()[cells.labels]
    )


def distinct_cells(cells: Values) -> Integers:
    """Equal cells get equal whole numbers from 0: labels their position, numbers one after."""
    keys = cells.labels.astype(np.int64)
    measured = ~np.isnan(cells.numbers)
    keys[measured] = len(cells.levels) + np.unique(cells.numbers[measured], return_inverse=True)[1]
    return keys


def commonest_by(groups: Integers, members: Integers) -> Integers:
    """For each group from 0 up, the member that it has most often."""
    span = int(members.max(initial=0)) + 1
    pairs, counts = np.unique(groups.astype(np.int64) * span + members, return_counts=True)
    pairs = pairs[np.lexsort((counts, pairs // span))]
    pairs = pairs[np.diff(pairs // span, append=-1) != 0]
    commonest = np.zeros(int(groups.max(initial=0)) + 1, np.int64)
    commonest[pairs // span] = pairs % span
    return commonest


def _agrees_with_majority(source: Values, result: Values) -> Floats:
    known = ~(source.has(None) | result.has(None))
    groups, members = distinct_cells(source)[known], distinct_cells(result)[known]
    truth = np.full(len(source), UNKNOWN)
    truth[known] = commonest_by(groups, members)[groups] == members
    return truth


def _holds_label(cells: Values, *texts: str) -> Floats:
    return np.where(cells.has(None), UNKNOWN, cells.has(*texts))


def _same_label(left: Values, right: Values) -> Floats:
    place = {level: position for position, level in enumerate(right.levels)}
    translated = np.array([place.get(level, -1) for level in left.levels])[left.labels]
    return np.where(left.has(None) | right.has(None), UNKNOWN, translated == right.labels)


def _apply(function: str, parts: list[Floats]) -> Floats:
    match function, parts:
        case "abs", [part]:
            return np.abs(part)
        case "floor", [part]:
            return np.floor(part + _SLACK)
        case "round", [part, *places]:
            scale = np.power(10.0, places[0] if places else 0)
            return np.floor(part * scale + 0.5 + _SLACK) / scale
        case "max" | "min", _:
            return reduce(np.fmax if function == "max" else np.fmin, parts)
        case "sum" | "mean", _:
            total = reduce(np.add, map(np.nan_to_num, parts))
            return total if function == "sum" else total / sum(map(np.isfinite, parts))
        case "years", [start, end]:
            return whole_years(start, end)
        case _, [days] if function in PARTS:
            return PARTS[function](days)
    raise MisusedError(f"{function} does not give a number")


def _known(number: Floats, truth: Any) -> Floats:
    return np.where(np.isnan(number), UNKNOWN, truth)


def _name(node: ast.expr) -> str:
    if not isinstance(node, ast.Name):
        raise MisusedError("text can be compared only with a column")
    return node.id
