"""A table made from a schema alone, which shows the encoding every value that a column may have."""

import re
from graphlib import CycleError, TopologicalSorter

import numpy as np
import polars as pl
from msgspec import structs

from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.dataset import Table, TableSchema
from manikin.schema.kinds import AnyKind, Date, Grade, Number, Time
from manikin.schema.kinds.base import Labelled, Measured, Replaced
from manikin.schema.rules.evaluation import Evaluator, read_literal
from manikin.schema.rules.forms import dependence, result_of, thresholds, valued_columns
from manikin.schema.rules.syntax import columns_in, parse
from manikin.schema.values import NO_LABEL, Values

_ROWS = 2000
_PLACEHOLDERS = "A", "B", "C"
# For a column without bounds: 0 to 100, the years 2000 to 2024, and a whole day.
_USUAL_RANGES = {"number": (0, 100), "instant": (10_957, 20_088), "clock": (0, 1 - 1 / 1440)}
_ONE_LABEL_IN = 20  # cells, for each mark among numbers


def stand_in(schema: TableSchema, random: np.random.Generator) -> Table:
    kinds = {name: _spelt(kind) for name, kind in schema.columns.items()}
    rules = [rule.holds for rule in schema.rules]
    for name in *filter(None, [schema.patient]), *(n for r in rules for n in columns_in(parse(r))):
        if name not in kinds:
            raise unknown("column", name, kinds)
    schema = structs.replace(schema, columns=kinds)
    rows = max(_ROWS, *(2 * len(getattr(kind, "levels", ())) for kind in kinds.values()))
    try:
        cells = {name: _cells(name, kind, rules, rows, random) for name, kind in kinds.items()}
    except pl.exceptions.PolarsError:
        raise ManikinError(
            'A format in the schema is not valid. One looks like "%d/%m/%Y".'
        ) from None
    for name, rule in _formulas(rules):
        kind = kinds[name]
        if isinstance(kind, Measured) and kind.bounds is None:
            values = Table(pl.DataFrame(cells), schema).values
            results = Evaluator(values, kinds).number(result_of(rule))
            cells[name] = kind.format(
                pl.Series(np.where(np.isfinite(results), results, np.nan), nan_to_null=True)
            )
    return Table(pl.DataFrame(cells), schema)


def guessed_columns(schema: TableSchema) -> list[str]:
    """Those whose range or labels the schema does not give."""
    computed = dict(_formulas([rule.holds for rule in schema.rules]))
    return [
        name
        for name, kind in schema.columns.items()
        if (isinstance(kind, Measured) and kind.bounds is None and name not in computed)
        or (isinstance(kind, Labelled) and not _declared(kind))
    ]


def _spelt(kind: AnyKind) -> AnyKind:
    if isinstance(kind, Number) and kind.decimals is None:
        written = [f"{end:.10f}".rstrip("0") for end in kind.bounds or () if isinstance(end, float)]
        return structs.replace(
            kind, decimals=max((len(e.split(".")[1]) for e in written), default=0)
        )
    if not isinstance(kind, Date | Time):
        return kind
    spelling = kind.spelling or ("%Y-%m-%d" if isinstance(kind, Date) else "%H:%M")
    codes = {"second": "[ST]", "minute": "[MR]", "hour": "[HI]", "day": "[deojF]", "month": ""}
    finest = next(name for name, code in codes.items() if re.search(f"%-?{code}", spelling + "%"))
    return structs.replace(kind, spelling=spelling, precision=kind.precision or finest)


def _cells(
    name: str, kind: AnyKind, rules: list[str], rows: int, random: np.random.Generator
) -> pl.Series:
    named = [
        constant for rule in rules for column, constant, _ in thresholds(rule) if column == name
    ]
    tested = any(name in {*columns_in(parse(rule))} - valued_columns(rule) for rule in rules)
    empty: list[str | None] = [None] * tested
    if isinstance(kind, Replaced):
        keys = pl.Series(np.arange(rows)).cast(pl.String)
        return keys.scatter(np.arange(0, rows * tested, _ONE_LABEL_IN), None)
    if isinstance(kind, Labelled):
        texts = [one if isinstance(one, str) else f"{one:g}" for one in named]
        levels = [level or None for level in _declared(kind) or (*texts, *_PLACEHOLDERS)]
        distinct = pl.Series(list(dict.fromkeys(levels + empty)), dtype=pl.String)
        # In runs, so that a column that determines another does so here too.
        return distinct.gather(np.arange(rows) * len(distinct) // rows)
    if not isinstance(kind, Measured):
        raise ManikinError(f"A schema alone gives no {kind.name} for {name!r}. List its columns.")
    low, high = kind.limits(name) or _range(kind, named)
    numbers = np.linspace(low, high, rows)
    looked_up = (found for found in map(dependence, rules) if found and found.form == "lookup")
    if not any(name in (found.column, *found.inputs) for found in looked_up):
        numbers = random.permutation(numbers)
    marks = (*kind.marks, *empty)
    labels = np.arange(rows) % (_ONE_LABEL_IN + len(marks))
    labels[(labels >= len(marks)) | (numbers == low) | (numbers == high)] = NO_LABEL
    return kind.write(Values(np.where(labels == NO_LABEL, numbers, np.nan), labels, marks))


def _declared(kind: Labelled) -> tuple[str, ...]:
    return kind.levels or (kind.order if isinstance(kind, Grade) else ())


def _range(kind: Measured, named: list[str | float]) -> tuple[float, float]:
    """The usual one, widened to take in what the rules compare the column with."""
    ends = [read_literal(one, kind) if isinstance(one, str) else one for one in named]
    every = [*_USUAL_RANGES[kind.scale], *ends]
    return float(np.nanmin(every)), float(np.nanmax(every))


def _formulas(rules: list[str]) -> list[tuple[str, str]]:
    """Each column that a rule works out, with that rule, after those that it needs."""
    found = {
        one.column: (rule, one.inputs)
        for rule in rules
        if (one := dependence(rule)) and one.form == "formula"
    }
    try:
        order = list(
            TopologicalSorter({n: inputs for n, (_, inputs) in found.items()}).static_order()
        )
    except CycleError:
        raise ManikinError("The schema's formulas go in a circle. Remove one of them.") from None
    return [(name, found[name][0]) for name in order if name in found]
