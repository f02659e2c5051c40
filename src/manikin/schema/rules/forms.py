"""Recognises the forms of rule that can be kept by construction, whoever wrote them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from manikin.schema.rules.syntax import CALENDAR, columns_in, constant_of, function_of, parse


@dataclass(frozen=True)
class Dependence:
    """`column` follows from `inputs`."""

    form: str  # "formula", "band", "calendar" or "lookup"
    column: str
    inputs: list[str]


def dependence(expression: str) -> Dependence | None:
    match parse(expression):
        case ast.Call(ast.Name("determines"), [ast.Name(source), ast.Name(column)]):
            return Dependence("lookup", column, [source])
        case ast.Compare(ast.Name(column), [ast.Eq()], [result]) | ast.Call(
            ast.Name("near"), [ast.Name(column), result, _]
        ) if (inputs := columns_in(result)) and column not in inputs:
            return Dependence(_form(result), column, inputs)
    return None


def _form(result: ast.expr) -> str:
    match result:
        case ast.Call(ast.Name("band"), [source, *_]):
            return "calendar" if function_of(source) in CALENDAR else "band"
    return "formula"


def result_of(expression: str) -> ast.expr:
    """The side of a formula that is worked out. An expression that is no rule is its own."""
    match parse(expression):
        case ast.Compare(_, _, [result]) | ast.Call(ast.Name("near"), [_, result, _]):
            return result
        case whole:
            return whole


def orderings(expression: str) -> Iterator[tuple[str, str]]:
    """The pairs of columns (lesser, greater) that a rule such as a <= b <= c puts in order."""
    for left, sign, right in _comparisons([parse(expression)]):
        if isinstance(left, ast.Name) and isinstance(right, ast.Name):
            if isinstance(sign, ast.Lt | ast.LtE):
                yield left.id, right.id
            elif isinstance(sign, ast.Gt | ast.GtE):
                yield right.id, left.id


def thresholds(expression: str) -> Iterator[tuple[str, str | float, bool]]:
    """Where a rule's truth can change along a column: (column, constant, just above it)."""
    nodes = list(ast.walk(parse(expression)))
    for node in nodes:
        match node:
            case ast.Call(ast.Name("band"), [ast.Name(name), *parts]):
                cuts = map(constant_of, parts[1::2])
                yield from ((name, cut, False) for cut in cuts if cut is not None)
    for left, sign, right in _comparisons(nodes):
        for column, other, above in (
            (left, right, ast.LtE | ast.Gt),
            (right, left, ast.GtE | ast.Lt),
        ):
            if not isinstance(column, ast.Name):
                continue
            for constant in map(constant_of, _choices(other)):
                if constant is None:
                    continue
                if isinstance(sign, ast.Eq | ast.NotEq | ast.In | ast.NotIn):
                    yield from ((column.id, constant, side) for side in (False, True))
                else:
                    yield column.id, constant, isinstance(sign, above)


def valued_columns(expression: str) -> set[str]:
    """The columns whose values matter to a rule, and not just whether they have one."""
    nodes = list(ast.walk(parse(expression)))
    tests = [node for node in nodes if function_of(node) in ("empty", "filled", "measured")]
    tested = {id(part) for test in tests for part in ast.iter_child_nodes(test)}
    used = {node.id for node in nodes if isinstance(node, ast.Name) and id(node) not in tested}
    return used.intersection(columns_in(nodes[0]))


def _choices(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.Call) and function_of(node) == "band":
        return node.args[1::2]
    return node.elts if isinstance(node, ast.List) else [node]


def _comparisons(nodes: list[ast.AST]) -> Iterator[tuple[ast.expr, ast.cmpop, ast.expr]]:
    for node in nodes:
        if isinstance(node, ast.Compare):
            sides = pairwise([node.left, *node.comparators])
            yield from ((a, sign, b) for sign, (a, b) in zip(node.ops, sides, strict=True))
