"""Holds rules against rows."""

from collections.abc import Iterator, Mapping

import numpy as np

from manikin.runtime.arrays import Flags
from manikin.runtime.errors import unknown
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Kind, Labelled
from manikin.schema.rules.evaluation import UNKNOWN, Evaluator, MisusedError
from manikin.schema.rules.forms import thresholds
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import cannot_read, columns_in, parse
from manikin.schema.values import Values


def breaks(expression: str, values: Mapping[str, Values], kinds: Mapping[str, Kind]) -> Flags:
    tree = parse(expression)
    names = columns_in(tree)
    if not names:
        raise cannot_read(expression, "it names no column")
    for name in names:
        if name not in kinds:
            raise unknown("column", name, kinds)
    try:
        return np.asarray(Evaluator(values, kinds).truth(tree) == 0)
    except MisusedError as error:
        raise cannot_read(expression, str(error)) from None


def broken_rows(rule: Rule, table: Table) -> Flags:
    return breaks(rule.holds, table.values, table.schema.columns)


def doubts(rule: Rule, table: Table) -> Iterator[str]:
    """Signs that a rule does not say what its writer meant."""
    if (broken := broken_rows(rule, table).mean()) > 0.05:
        yield f"{broken:.1%} of real rows break the rule `{rule.holds}`. No synthetic row will."
    tree, kinds = parse(rule.holds), table.schema.columns
    if (Evaluator(table.values, kinds).truth(tree) == UNKNOWN).all():
        yield f"The rule `{rule.holds}` applies to no real row. Check the kinds of its columns."
    for name, text in dict.fromkeys(found[:2] for found in thresholds(rule.holds)):
        labelled = isinstance(kinds[name], Labelled) and isinstance(text, str)
        if labelled and text not in table.values[name].levels:
            yield f"The rule `{rule.holds}` names a {name} that no row has. Check its spelling."
