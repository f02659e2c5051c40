"""Recognise numbers, and work out how they are spelt."""

import math
import re
from collections import Counter
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.schema.kinds.number import MOST_PLACES, Number
from manikin.schema.recognition.column import SAMPLE_SIZE, Column, shapes_of
from manikin.schema.recognition.stand_ins import find_marks

_CURRENCY = r"[$£€¥₹]|(?:US|A|C|NZ|R)\$|USD|GBP|EUR|CHF|kr\.?|zł"
_UNIT = (
    r"[%‰°]|°[CF]|[mkµunpd]?[gG]|mcg|[kcmµ]?m|[mdµuf]?[lL]|lbs?|oz|in|ft|mm ?Hg|kPa|bpm|I?U|units?"
    r"|kcal|m?Gy|mmol|mEq|m?s|secs?|mins?|minutes|h|hrs?|hours?|d|days?|wks?|weeks?|months?|y|yo"
    r"|yrs?|years?|(?:[mµunpk]?(?:g|mol|I?U|Eq|[lL])|cells|copies|beats)?/[a-zA-Zµ]{1,3}[9²³]?"
)
_SHAPE = re.compile(
    rf"(?P<sign>[-+(\N{{MINUS SIGN}}]?)(?P<prefix>(?:{_CURRENCY})\s?)?-?"
    rf"(?P<body>9+(?:[,.'\s]999)*(?:[.,]9*)?|[.,]9+)(?:(?P<exponent>[eE])[-+]?9+)?"
    rf"(?P<suffix>\s?(?:{_CURRENCY}|{_UNIT}))?\)?"
)
_LIMIT = re.compile(r"(?:[<>]=?|[≤≥]).{1,20}|9+\+")
_PADDED = re.compile(r"0\d+")
_FLOAT_NOISE = re.compile(r"[.,]\d*(?:0{7}|9{7})\d{1,3}$")


class _Parts(NamedTuple):
    sign: str
    prefix: str
    body: str
    exponent: str
    suffix: str


def looks_numeric(column: Column) -> bool:
    """Whether the answers are numbers, apart from limits such as <0.5 and a few words.

    Two different numbers are not enough: they are a flag.
    """
    numbers = column.shape_share(_SHAPE) * len(column.answers)
    words = (1 - column.shape_share(_LIMIT)) * len(column.answers) - numbers
    return round(numbers) > 2 and numbers >= 1.5 * words and numbers >= 0.3 * len(column.answers)


def spell_number(column: Column) -> Number | None:
    """The kind that reads the column and writes it back the same way, if most of it is numbers."""
    counts = column.counts
    kind = _spelling(counts, column)
    if kind is None:
        return None
    numbers = kind.parse(column.filled)
    if numbers.has_nulls() and len(numbers) > SAMPLE_SIZE:
        # The sample may have missed the few that are large enough for a thousands separator.
        missed = column.filled.filter(numbers.is_null()).unique(maintain_order=True).head(100)
        wider = _spelling(counts + Counter(missed.to_list()), column)
        if wider and wider.thousands != kind.thousands:
            kind, numbers = wider, wider.parse(column.filled)
    if numbers.null_count() == len(numbers):
        return None
    return replace(kind, marks=find_marks(column, kind, numbers))


def _spelling(counts: Counter[str], column: Column) -> Number | None:
    cells = [cell.strip() for cell in counts]
    shapes = shapes_of(cells)
    parts = {
        shape: _Parts(*match.groups(""))
        for shape in set(shapes)
        if (match := _SHAPE.fullmatch(shape))
    }
    tally = Counter(parts[shape] for shape in shapes if shape in parts)
    if not tally:
        return None
    dress = Counter[tuple[str, str]]()
    for part, count in tally.items():
        dress[part.prefix, part.suffix] += count
    prefix, suffix = dress.most_common(1)[0][0]
    units = Counter(unit.strip() for _, unit in dress.elements() if unit.strip() != suffix.strip())
    if suffix and units.total() - units[""] > 0.2 * tally.total():
        return None  # 5 mg and 2 g are not on one scale
    numeric = {
        cell: n
        for cell, n, shape in zip(cells, counts.values(), shapes, strict=True)
        if shape in parts
    }
    mark, thousands = _separators({part.body for part in tally}, numeric, column)
    if thousands == "," and not _usually_grouped(tally):
        thousands = ""  # a few stray commas are read, but not copied
    signs = Counter(part.sign for part in tally.elements())
    kind = Number(
        decimal_mark=mark,
        thousands=thousands,
        prefix=prefix,
        suffix=suffix,
        width=_width(numeric),
        signs="both"
        if signs["+"] > signs[""]
        else "brackets"
        if signs["("] > signs["-"]
        else "minus",
        bare_fraction=sum(n for part, n in tally.items() if part.body[0] == mark)
        > sum(cell.startswith("0" + mark) for cell in numeric),
    )
    scientific = [part for part in tally.elements() if part.exponent]
    if len(scientific) > 0.9 * tally.total():
        return _with_exponent(kind, scientific, numeric)
    return _with_places(kind, numeric)


def _separators(
    bodies: set[str], cells: dict[str, int], column: Column
) -> tuple[Literal[".", ","], str]:
    """The decimal mark and the thousands separator."""
    found = {character for body in bodies for character in body} - {"9"}
    mark: Literal[".", ","] = column.hint.decimal_mark or "."
    if found & {".", ","} - {mark}:
        votes = {sign: _decimal_evidence(sign, cells) for sign in ".,"}
        if votes["."] != votes[","]:
            mark = "." if votes["."] > votes[","] else ","
    grouping = (
        sign
        for sign in sorted(found - {mark})
        if any(re.match(rf"9{{1,3}}{re.escape(sign)}999(?!9)", body) for body in bodies)
    )
    return mark, next(grouping, "")


def _width(cells: dict[str, int]) -> int:
    padded = [match for cell in cells if cell[0] == "0" and (match := _PADDED.match(cell))]
    return len(padded[0][0]) if len(padded) > 0.02 * len(cells) else 0


def _usually_grouped(tally: Counter[_Parts]) -> bool:
    grouped = sum(count for part, count in tally.items() if "," in part.body)
    return grouped >= sum(count for part, count in tally.items() if part.body.startswith("9999"))


def _decimal_evidence(sign: str, cells: dict[str, int]) -> int:
    """How many cells could not be read with this sign between thousands."""
    mark, other = re.escape(sign), re.escape(".,".replace(sign, ""))
    pattern = re.compile(
        rf"{mark}(?!\d{{3}}(?!\d))\d|\d{{4}}{mark}\d|(?<![\d.,])0?{mark}\d|{other}\d{{3}}[.,]\d"
    )
    return sum(bool(pattern.search(cell)) and cell.count(sign) < 2 for cell in cells)


def _with_exponent(kind: Number, parts: list[_Parts], cells: dict[str, int]) -> Number:
    padding = max(len(part.body.partition(kind.decimal_mark)[2]) for part in parts)
    sizes = np.abs(kind.parse(pl.Series(list(cells))).drop_nulls().to_numpy())
    smallest = math.floor(math.log10(np.quantile(sizes[sizes > 0], 0.02))) if sizes.any() else 0
    return replace(
        kind,
        exponent="E" if parts[0].exponent == "E" else "e",
        padding=min(padding, MOST_PLACES),
        decimals=min(max(padding - smallest, 0), MOST_PLACES),
    )


def _with_places(kind: Number, cells: dict[str, int]) -> Number:
    """How many places vary and how many are always written. A few stray cells set neither."""
    if not any(kind.decimal_mark in cell or "-" in cell[1:] for cell in cells):
        return replace(kind, decimals=0)
    pattern = re.compile(rf"[^\d{kind.decimal_mark}]*([^{kind.decimal_mark}eE]*).?(\d*)([eE]-\d+)?")
    written, needed, digits = Counter[int](), [], Counter[bool]()
    for cell, count in cells.items():
        match = pattern.match(cell)
        if match is None or (len(cell) > 12 and _FLOAT_NOISE.search(cell)):
            continue
        whole, fraction, power = match.groups("")
        needed.append((len(fraction.rstrip("0")) - int(power[1:] or 0), count))
        if not power and cell != "0":
            written[len(fraction)] += 1
            digits[len((whole + fraction).strip("0")) >= 15] += 1
    decimals = min(_usual_most(needed), MOST_PLACES)
    usual, count = (written.most_common(1) or [(0, 0)])[0]
    if count >= 0.95 * written.total() and usual >= decimals:
        padding, bare_zero = min(usual, MOST_PLACES), usual > 0 and cells.get("0", 0) > 1
        return replace(
            kind, decimals=decimals, padding=_unless(padding, decimals), bare_zero=bare_zero
        )
    padding = _least_written(kind, cells, written)
    if digits[True] >= 0.1 * max(1, digits.total()):
        sizes = kind.parse(pl.Series(list(cells))).abs().fill_null(0).to_numpy()
        decimals = min(
            max(14 - math.floor(math.log10(np.quantile(sizes, 0.98) or 1)), 0), MOST_PLACES
        )
        return replace(kind, decimals=decimals, padding=min(padding, 1), exact=True)
    return replace(kind, decimals=decimals, padding=_unless(padding, decimals))


def _usual_most(needed: list[tuple[int, int]]) -> int:
    """The most places that more than a few different numbers, or many cells, need."""
    total, values, cells = sum(count for _, count in needed), 0, 0
    for places, count in sorted(needed, reverse=True):
        values, cells = values + 1, cells + count
        often = cells >= MIN_PATIENTS or values >= min(2, 0.3 * len(needed))
        if often and (values >= 0.02 * len(needed) or cells >= 0.02 * total):
            return places
    return 0


def _least_written(kind: Number, cells: dict[str, int], written: Counter[int]) -> int:
    """The places kept by a writer that trims: 1 for 2.0 and 0.683, or 0 for 2 and 0.683."""
    padded = Counter[int]()
    for cell in cells:
        fraction = cell.removesuffix(kind.suffix).partition(kind.decimal_mark)[2]
        if not fraction or fraction.endswith("0"):
            padded[len(fraction)] += 1
    return padded.most_common(1)[0][0] if padded else min(1, *written)


def _unless(padding: int, decimals: int) -> int | None:
    return None if padding == decimals else padding
