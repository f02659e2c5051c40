"""The text of a rule, to and from a syntax tree. Nothing here or elsewhere runs it as code."""

import ast
import json
import keyword
import re
from collections.abc import Iterator
from functools import lru_cache

from manikin.runtime.errors import ManikinError

MAX_LENGTH = 20_000
MAX_DEPTH = 100

# Each function's least and greatest number of arguments.
FUNCTIONS = {
    "abs": (1, 1),
    "band": (4, 199),
    "determines": (2, 2),
    "empty": (1, 1),
    "filled": (1, 1),
    "floor": (1, 1),
    "hour": (1, 1),
    "max": (1, 99),
    "mean": (1, 99),
    "measured": (1, 1),
    "min": (1, 99),
    "month": (1, 1),
    "month_start": (1, 1),
    "near": (3, 3),
    "round": (1, 2),
    "sum": (1, 99),
    "weekday": (1, 1),
    "year": (1, 1),
    "years": (2, 2),
}
CALENDAR = ("weekday", "month")
_PARTS = (
    *(ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
    *(ast.Call, ast.Name, ast.Load, ast.Constant, ast.List),
)
_TOKEN = re.compile(
    r"""(?P<text>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|`(?P<name>(?:``|[^`])+)`"""
    r"|(?P<sign>(?<![<>=!])=(?!=)|\^|\bif\b|\bthen\b|\n)"
)
_SIGNS = {"=": "==", "^": "**", "if": "not (", "then": ") or (", "\n": " "}
_QUOTED = "quoted__"


def column_text(name: str) -> str:
    plain = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and not name.startswith(_QUOTED)
    if plain and not keyword.iskeyword(name) and name != "then":
        return name
    return "`" + name.replace("`", "``") + "`"


def literal_text(value: str | float) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else f"{value:.12g}"


def cannot_read(text: str, cause: str) -> ManikinError:
    shown = " ".join(text.split())[:80]
    return ManikinError(f"Cannot read the rule `{shown}`: {cause}. See docs/rules.md.")


@lru_cache(maxsize=4096)
def parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise cannot_read(text, f"it is longer than {MAX_LENGTH:,} characters")
    source, quoted = _as_python(text.strip())
    try:
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise cannot_read(text, "it is not a whole expression") from None
    _check(tree, text, 0)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = quoted.get(node.id, node.id)
    return tree


def _as_python(text: str) -> tuple[str, dict[str, str]]:
    quoted: dict[str, str] = {}

    def translate(token: re.Match[str]) -> str:
        if token["name"]:
            stand_in = f"{_QUOTED}{len(quoted)}"
            quoted[stand_in] = token["name"].replace("``", "`")
            return stand_in
        return token["text"] or _SIGNS[token["sign"]]

    source = _TOKEN.sub(translate, text)
    return source + ")" * bool(re.match(r"if\b", text)), quoted


def _check(node: ast.AST, text: str, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise cannot_read(text, f"it nests deeper than {MAX_DEPTH} levels")
    strange = isinstance(node, ast.Constant) and type(node.value) not in (int, float, str)
    if strange or not isinstance(node, _PARTS):
        raise cannot_read(text, "it uses something that rules do not have")
    if isinstance(node, ast.Call):
        name = function_of(node)
        if name not in FUNCTIONS:
            raise cannot_read(text, f"the functions are {', '.join(FUNCTIONS)}")
        least, most = FUNCTIONS[name]
        if not least <= len(node.args) <= most or (name == "band" and len(node.args) % 2):
            raise cannot_read(text, f"{name} has the wrong number of arguments")
    for child in ast.iter_child_nodes(node):
        _check(child, text, depth + 1)


def function_of(node: ast.AST) -> str | None:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None


@lru_cache(maxsize=4096)
def columns_in(node: ast.AST) -> list[str]:
    return list(dict.fromkeys(_names(node)))


def _names(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name):
        yield node.id
    for child in node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node):
        yield from _names(child)


def constant_of(node: ast.AST) -> str | float | None:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Constant(int(number) | float(number)):
            return float(number)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
            return -float(number)
    return None
