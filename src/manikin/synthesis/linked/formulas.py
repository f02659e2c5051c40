"""Turns a formula round, where its result is known before one of its inputs is drawn."""

import ast
from collections.abc import Sequence

from manikin.schema.rules.forms import dependence
from manikin.schema.rules.syntax import column_text, columns_in, parse

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_OPPOSITES = {"+": "-", "-": "+", "*": "/", "/": "*"}


def solved_for(rule: str, drawn: Sequence[str]) -> str:
    """With `start` given, `start == stop - days` becomes `days == stop - start`."""
    found, tree = dependence(rule), parse(rule)
    if found and found.form == "formula" and found.column not in drawn:
        unknown = next(name for name in reversed(drawn) if name in found.inputs)
        if isinstance(tree, ast.Compare) and (
            result := _isolate(tree.comparators[0], column_text(found.column), unknown)
        ):
            return f"{column_text(unknown)} == {result}"
    return rule


def _isolate(side: ast.expr, other: str, unknown: str) -> str | None:
    match side:
        case ast.Name():
            return other
        case ast.BinOp(left, operator, right) if (sign := _SIGNS[type(operator)]) in _OPPOSITES:
            on_left, on_right = (unknown in columns_in(part) for part in (left, right))
            if on_left and not on_right:
                return _isolate(left, f"({other} {_OPPOSITES[sign]} {_text(right)})", unknown)
            if on_right and not on_left and sign in "+*":
                return _isolate(right, f"({other} {_OPPOSITES[sign]} {_text(left)})", unknown)
            if on_right and not on_left:
                return _isolate(right, f"({_text(left)} {sign} {other})", unknown)
    return None


def _text(node: ast.expr) -> str:
    match node:
        case ast.Name(name):
            return column_text(name)
        case ast.BinOp(left, operator, right):
            return f"({_text(left)} {_SIGNS[type(operator)]} {_text(right)})"
        case ast.UnaryOp(ast.USub(), part):
            return f"(-{_text(part)})"
        case ast.Call(ast.Name(function), parts):
            return f"{function}({', '.join(map(_text, parts))})"
    return ast.unparse(node)
