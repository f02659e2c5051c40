"""Recognise dates, timestamps and times, and work out the format that spells them."""

import re
from collections import Counter, defaultdict
from typing import Literal

import numpy as np
import polars as pl
from msgspec.structs import replace

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats
from manikin.schema.kinds.date import PER_DAY, Date, Precision, in_zone
from manikin.schema.kinds.time import Time
from manikin.schema.recognition.column import Column, shapes_of
from manikin.schema.recognition.header import MEASURE, WHEN
from manikin.schema.recognition.spellings import CLOCK, clock_format, date_formats

AMBIGUOUS = 'the day and month could be either way round: set format, such as "%d/%m/%Y"'
_MAY_BE_DATE = re.compile(
    r"9{6}|9{8}([T_]9+Z?)?|9{12}|9{14}|(?=.*99).*(9[-/. ]9|[A-Za-z]{3}).*", re.DOTALL
)
_DECIMAL = re.compile(r"-?9*\.9+")
_ZONES = (
    "Europe/London Europe/Paris Europe/Helsinki America/New_York America/Chicago America/Denver"
    " America/Los_Angeles America/Halifax America/Anchorage Australia/Sydney Australia/Adelaide"
    " Pacific/Auckland Europe/Dublin Europe/Lisbon"
)
_PLACEHOLDER_DAYS = ("01-01", "12-30", "12-31", "09-09", "11-11")
_SIX_YEARS = 6 * 365


def spell_date(column: Column, *, insist: bool = False) -> Date | None:
    """The date kind for the column. Its format is empty where the cells cannot settle it."""
    told = insist or column.hint.declared in ("date", "timestamp") or column.header.has(WHEN)
    if column.shape_share(_MAY_BE_DATE) - column.shape_share(_DECIMAL) < 0.6:
        return None
    if not told and column.answers[0].isdigit() and column.header.ends(MEASURE):
        return None
    families = _families(column.answers, told)
    if sum(len(cells) for cells in families.values()) < 0.6 * len(column.answers):
        return None
    readings = [_reading(formats, cells, column) for formats, cells in families.items()]
    spellings = _settle(readings, [len(cells) for cells in families.values()])
    if spellings is None:
        return Date(reason=AMBIGUOUS)
    if not spellings:
        return None
    kind = Date(spelling=spellings[0], also=tuple(spellings[1:]))
    days = kind.parse(pl.Series(column.answers))
    if not _plausible(column, days, told):
        return None
    return complete_date(kind, column)


def complete_date(kind: Date, column: Column) -> Date:
    """Fill in all that follows from the format and the cells."""
    cells = pl.Series(column.answers, dtype=pl.String)
    if any("%y" in spelling for spelling in (kind.spelling, *kind.also)):
        kind = replace(kind, first_year=_first_year(kind.parse(cells), column))
    if re.search("%:?[zZ]", kind.spelling) and kind.zone == "UTC":
        kind = replace(kind, zone=_zone(kind, cells))
    days = kind.parse(cells)
    marks = _placeholders(column, cells, days)
    usual = days.filter(~cells.is_in(marks)).drop_nulls().to_numpy()
    precision = _precision(usual)
    if precision == "day" and len(usual) > 2 and (day := _fixed_day(usual)):
        precision, kind = "month", replace(kind, day=day)
    return replace(kind, marks=marks, precision=precision, letters=_letters(column.answers))


def _fixed_day(days: Floats) -> int | None:
    """The one day of the month that all have, as when birthdays were moved to the 15th."""
    found = _dates(days).dt.day().unique().to_list()
    shared = found == [1] or len(np.unique(days)) >= 2 * MIN_PATIENTS
    return int(found[0]) if len(found) == 1 and found[0] <= 28 and shared else None


def spell_time(column: Column, *, insist: bool = False) -> Time | None:
    told = insist or column.hint.declared == "time"
    if column.shape_share(CLOCK) >= 0.8:
        spelling = clock_format([cell for cell in column.answers if CLOCK.fullmatch(cell)])
    elif (told or column.header.ends("time|hhmm")) and _is_compact_clock(column):
        spelling = "%H%M"
    else:
        return None
    return complete_time(Time(spelling=spelling), column)


def complete_time(kind: Time, column: Column) -> Time:
    days = kind.parse(pl.Series(column.answers, dtype=pl.String)).drop_nulls().to_numpy()
    return replace(kind, precision=_precision(days), letters=_letters(column.answers))


def _is_compact_clock(column: Column) -> bool:
    padded = any(cell.startswith("0") for cell in column.answers)
    return padded and column.share(re.compile(r"([01]\d|2[0-3])[0-5]\d")) >= 0.95


def _families(cells: list[str], told: bool) -> dict[tuple[str, ...], list[str]]:
    """The cells by the formats that their shape allows, the commonest first."""
    by_shape = defaultdict(list)
    for cell, shape in zip(cells, shapes_of(cells), strict=True):
        by_shape[shape].append(cell)
    by_layout: dict[str, list[str]] = defaultdict(list)
    for shape, group in by_shape.items():
        layout = re.sub(r"(?<!9)99?(?!9)", "n", re.sub(r"(?<=:99)\.9+", "", shape))
        layout = re.sub(r"(?i)(?<=n)(st|nd|rd|th)|[ap]m|[a-z]{3,}", "w", layout)
        by_layout[re.sub(r"(?<=:n) ?(Z|[-+](n:n|9999|n))$", "z", layout)] += group
    families: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for group in sorted(by_layout.values(), key=len, reverse=True)[:8]:
        if formats := date_formats(group, told):
            families[formats] += group
    return families


def _reading(formats: tuple[str, ...], cells: list[str], column: Column) -> list[str]:
    """The formats that read the cells best: more than one where the cells cannot tell."""
    if column.hint.date_format:
        order = _order(column.hint.date_format)
        formats = tuple(form for form in formats if _order(form) == order) or formats
    text = pl.Series(cells)
    if len(formats) > 1 and len(column.filled) > len(cells):
        counts = [Date().moments(text, form).count() for form in formats]
        if counts.count(max(counts)) > 1:
            text = column.distinct  # a single 13th anywhere in the column settles it
    read = {form: Date().moments(text, form) for form in formats}
    most = max(moments.count() for moments in read.values())
    best = [form for form in formats if most and read[form].count() == most]
    if len(best) > 1 and "%y" in best[0]:
        return _years_first_or_last(best, read)
    if len(best) == 1 and most < 0.9 * len(cells):
        # Some cells can only be day-first and many others only month-first.
        rivals = [
            form for form in formats if read[form].filter(read[best[0]].is_null()).count() > 2
        ]
        return best + rivals
    return best[:1] if all(read[form].equals(read[best[0]]) for form in best) else best


def _years_first_or_last(formats: list[str], read: dict[str, pl.Series]) -> list[str]:
    """In 21-03-25 the year comes last, unless that leaves few days and very many years."""
    last = [form for form in formats if not form.startswith("%y")]
    first = [form for form in formats if form not in last]
    if first and last:
        moments = read[last[0]].dt
        if moments.year().n_unique() > max(20, 2 * moments.day().n_unique()):
            return first
    return last or first


def _order(spelling: str) -> str:
    return "".join(re.findall(r"%-?([dmy])", spelling.replace("%Y", "%y")))


def _settle(readings: list[list[str]], sizes: list[int]) -> list[str] | None:
    """One format a family. A family that could be either follows one that cannot."""
    orders = {_order(formats[0]) for formats in readings if len(formats) == 1}
    spellings = []
    for formats, size in zip(readings, sizes, strict=True):
        fitting = formats if len(formats) == 1 else [f for f in formats if _order(f) in orders]
        if len(fitting) == 1:
            spellings += fitting
        elif formats and size > 0.02 * sum(sizes):  # strays are left as rare labels
            return None
    return list(dict.fromkeys(spellings))


def _plausible(column: Column, days: pl.Series, told: bool) -> bool:
    """Digits alone, and school years such as 2009-10, have to prove that they are dates."""
    if days.count() < 0.6 * len(days):
        return False
    if all(map(_is_span_of_years, column.answers)):
        return False
    if not column.answers[0].isdigit():
        return True
    years = _dates(days.drop_nulls().to_numpy()).dt.year()
    return bool(years.is_between(1880, 2210).sum() >= (0.6 if told else 0.85) * len(days))


def _is_span_of_years(cell: str) -> bool:
    match = re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", cell)
    return match is not None and int(match[2]) == (int(match[1]) + 1) % 100


def _dates(days: Floats) -> pl.Series:
    return pl.Series(np.floor(days).astype(np.int32)).cast(pl.Date)


def _precision(days: Floats) -> Precision:
    """The coarsest unit that nearly all of them are a whole number of."""
    for precision, per_day in list(PER_DAY.items())[1:-1]:
        if (np.rint(days * per_day) / per_day != days).sum() <= 0.02 * len(days):
            return precision
    return "microsecond"


def _letters(cells: list[str]) -> Literal["", "upper", "lower"]:
    cases = Counter[Literal["", "upper", "lower"]](
        "upper" if word.isupper() else "lower" if word.islower() else ""
        for cell in cells[:50]
        for word in re.findall("[A-Za-z]{2,}", cell)[:1]
        if word not in ("st", "nd", "rd", "th")
    )
    return cases.most_common(1)[0][0] if cases else ""


def _first_year(days: pl.Series, column: Column) -> int:
    """Start the century of two-digit years where it cuts through the fewest of them."""
    years = _dates(days.drop_nulls().to_numpy()).dt.year().to_numpy()
    births = column.header.has(r"dob|born|birth\w*")
    starts = (1930, 1920, 1910) if births else (1950, 1940, 1930, 1920, 1960, 1970)
    return min(starts, key=lambda start: int(((years - start + 2) % 100 < 4).sum()))


def _zone(kind: Date, cells: pl.Series) -> str:
    """The zone whose summer time explains the offsets, or else UTC."""
    cells = cells.head(200)
    endings = cells.str.replace("Z$", "+00:00").str.replace_all(":", "").str.slice(-3)
    ending = "%Z" if "%Z" in kind.spelling else "%z"
    for zone in _ZONES.split():
        moments = in_zone(replace(kind, zone=zone).moments(cells, kind.spelling), zone)
        if (moments.dt.strftime(ending).str.slice(-3) == endings).sum() >= 0.9 * len(cells):
            return zone
    return "UTC"


def _placeholders(column: Column, cells: pl.Series, days: pl.Series) -> tuple[str, ...]:
    """Dates such as 9999-12-31 that stand for "none": shared, and years away from the others."""
    cells, numbers = cells.filter(days.is_not_null()), days.drop_nulls().to_numpy()
    dates = _dates(numbers)
    round_day = dates.dt.strftime("%m-%d").is_in(_PLACEHOLDER_DAYS).to_numpy()
    year = dates.dt.year().to_numpy()
    far = (year < 1800) | (year > 2500)
    usual = numbers[~round_day & ~far]
    if len(usual):
        low, high = np.quantile(usual, [0.005, 0.995], method="nearest")
        far |= round_day & ((numbers < low - _SIX_YEARS) | (numbers > high + _SIX_YEARS))
        far |= round_day & (numbers < low) & np.isin(year, (1899, 1900, 1970))
    suspects = {*cells.filter(far).head(20), *column.hint.marks}
    return column.common(sorted(suspects))
