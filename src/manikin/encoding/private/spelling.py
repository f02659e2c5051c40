"""The kind that a private model stores and writes with.

An inferred kind tells how to read the cells, and goes no further: one patient can decide its
decimals, its format or a mark. Where the user has declared no spelling, the cells vote for one
from a fixed list.
"""

from collections.abc import Callable
from itertools import product

import numpy as np
import polars as pl
from msgspec.structs import replace

from manikin.runtime.arrays import Floats, Integers
from manikin.schema.kinds import AnyKind, Category, Code, Date, Grade, Number, Time
from manikin.schema.kinds.base import Replaced
from manikin.schema.kinds.date import PER_DAY, Precision, Temporal

# Given each candidate's votes, it pays to name the winner. In doubt it leans to the early ones.
Ballot = Callable[[Integers], int]

_MOST_PLACES = 12
_ENOUGH_DIGITS = 1e7
_DAYS = (
    "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%-m/%-d/%Y",
    "%-d/%-m/%Y", "%d-%b-%Y", "%d %b %Y", "%Y%m%d",
)  # fmt: skip
_CLOCKS = {"minute": ("%H:%M", "%H:%M:%S"), "second": ("%H:%M:%S",)}


def public_kind(
    read_as: AnyKind, declared: AnyKind | None, cells: pl.Series, numbers: Floats, ballot: Ballot
) -> AnyKind:
    """`numbers` are the cells as `read_as` reads them."""
    if isinstance(read_as, Category | Code | Grade):
        stated = declared if isinstance(declared, type(read_as)) else type(read_as)()
        return replace(stated, levels=read_as.levels, reason="")
    if not isinstance(read_as, Number | Date | Time):
        assert isinstance(read_as, Replaced)
        return type(read_as)()
    kind = declared if isinstance(declared, type(read_as)) else type(read_as)()
    assert isinstance(kind, Number | Date | Time)
    # Dates in bounds may be spelt as the input is, which the stored kind might not read.
    limits, known = read_as.limits(cells.name), ~np.isnan(numbers)
    cells, numbers = cells.filter(known), numbers[known]
    if isinstance(kind, Number):
        assert isinstance(read_as, Number)
        if kind.decimals is None:
            kind = _number_spelling(kind, read_as.decimal_mark, cells, numbers, ballot)
        return replace(kind, reason="", bounds=limits)
    kind = _time_spelling(kind, cells, numbers, ballot)
    bounds = limits and tuple(kind.format(pl.Series(limits)))
    return replace(kind, reason="", bounds=bounds)


def _number_spelling(
    kind: Number, mark: str, cells: pl.Series, numbers: Floats, ballot: Ballot
) -> Number:
    needed = np.full(len(numbers), _MOST_PLACES)
    for places in reversed(range(_MOST_PLACES)):
        scaled = np.abs(numbers).clip(max=_ENOUGH_DIGITS) * 10.0**places
        whole = np.isclose(scaled, np.rint(scaled), rtol=1e-11, atol=0)
        needed[whole | (scaled >= _ENOUGH_DIGITS)] = places
    has_mark = cells.str.contains(mark, literal=True).to_numpy()
    # 5 comes first, then 5.0, 5.1, 5.12 and so on, each with a point and then with a comma.
    choices = 2 * np.where(needed > 0, needed + 1, has_mark) + (has_mark & (mark == ","))
    votes = np.bincount(choices[numbers != 0], None, 2 * _MOST_PLACES + 4)
    votes[:4] //= 2  # whole numbers are common among decimals too
    style, comma = divmod(ballot(votes), 2)
    kind = replace(kind, decimals=max(style - 1, 0), padding=1 if style == 1 else kind.padding)
    return replace(kind, decimal_mark=",") if comma and style and not kind.thousands else kind


def _time_spelling(
    kind: Date | Time, cells: pl.Series, numbers: Floats, ballot: Ballot
) -> Date | Time:
    if kind.precision is None:
        kind = replace(kind, precision=_precision(kind, numbers, ballot))
    if kind.spelling:
        return kind
    candidates = [replace(kind, spelling=spelling) for spelling in _formats(kind)]
    moments = pl.Series(numbers)
    written = np.array([(one.format(moments) == cells).to_numpy() for one in candidates], bool)
    written[0] |= ~written.any(axis=0)
    return candidates[ballot(written.sum(axis=1))]


def _precision(kind: Temporal, numbers: Floats, ballot: Ballot) -> Precision:
    precisions: list[Precision] = ["minute", "second"]
    seconds = np.rint(numbers * PER_DAY["second"])
    choices = (seconds % 60 > 0) * 1
    if isinstance(kind, Date):
        precisions = ["day", "month", *precisions]
        days = np.where(Date(precision="month").snap(numbers) == numbers, 1, 0)
        choices = np.where(seconds % PER_DAY["second"] == 0, days, choices + 2)
    return precisions[ballot(np.bincount(choices, None, len(precisions)))]


def _formats(kind: Temporal) -> list[str]:
    clocks = _CLOCKS.get(kind.precision or "", _CLOCKS["second"])
    if isinstance(kind, Time):
        return [*clocks, *(clock.replace("%H", "%-H") for clock in clocks)]
    if kind.step >= 1:
        months = ("%Y-%m", "%m/%Y", "%b %Y") if kind.precision == "month" else ()
        return [*_DAYS, *months, "%Y-%m-%d %H:%M:%S"]
    days = [*(f"{day} " for day in _DAYS), "%Y-%m-%dT"]
    return [day + clock for day, clock in product(days, clocks)]
