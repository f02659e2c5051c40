"""Holds rules against rows."""

from collections.abc import Mapping

import numpy as np

from manikin.runtime.arrays import Flags
from manikin.runtime.errors import unknown
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Kind
from manikin.schema.rules.evaluation import Evaluator, MisusedError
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
