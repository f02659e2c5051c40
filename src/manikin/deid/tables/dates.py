"""Shifts or coarsens columns of dates, and hides ages over 89."""

import re
from collections.abc import Iterable
from datetime import date

import polars as pl

from manikin.deid.profiles import OLDEST_AGE, Profile
from manikin.deid.tables.sheets import Sheet
from manikin.schema.kinds import AnyKind, Date
from manikin.schema.recognition.header import Header

_YEAR = 365.25
_EPOCH = date(1970, 1, 1)
_A_YEAR_IN = {"months?|mos?|mths?": 12, "weeks?|wks?": 52.18, "days?": _YEAR}
_NINETY = re.compile(r"ninety|hundred", re.IGNORECASE)
_FIRST_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")


def days_of(cells: pl.Series, kind: AnyKind) -> pl.Series:
    """Since 1970. Null for a cell that is no date, or a stand-in such as 1900-01-01."""
    if not (isinstance(kind, Date) and kind.spelling):
        return pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    return kind.parse(cells).set(cells.is_in(kind.marks).fill_null(False), None)


def moved_dates(
    days: pl.Series, shifts: pl.Series, kind: Date, profile: Profile, is_birth: bool
) -> pl.Series:
    if profile.dates == "shift":
        return kind.format(days + shifts)
    spelling = "%Y" if is_birth or profile.dates == "year" else "%Y-%m"
    return days.floor().cast(pl.Date).dt.strftime(spelling)


def latest_days(sheets: Iterable[Sheet]) -> pl.DataFrame:
    """For each patient, the last day on record, and whether any age is over 89."""
    parts = [pl.DataFrame(schema={"patient": pl.String, "day": pl.Float64, "old": pl.Boolean})]
    for sheet in sheets:
        rows = sheet.owners.to_frame("patient")
        for name, label in sheet.labels.items():
            cells = sheet.frame[name]
            if label.what == "date":
                parts.append(rows.with_columns(day=days_of(cells, sheet.kinds[name])))
            elif label.action == "age":
                ages = cells.cast(pl.Float64, strict=False)
                parts.append(rows.with_columns(old=ages >= _first_hidden_age(name)))
    together = pl.concat(parts, how="diagonal")
    return together.group_by("patient").agg(pl.col("day").max(), pl.col("old").any())


def shows_old_age(births: pl.Series, owners: pl.Series, latest: pl.DataFrame) -> pl.Series:
    """Where no other date is on record, the age is reckoned today."""
    rows = owners.to_frame("patient").join(latest, "patient", how="left", maintain_order="left")
    ages = (rows["day"].fill_null((date.today() - _EPOCH).days) - births) / _YEAR
    return ((ages >= OLDEST_AGE + 1) | rows["old"]).fill_null(False) & births.is_not_null()


def first_days(years: pl.Series) -> pl.Series:
    return (years.cast(pl.Float64, strict=False) - _EPOCH.year) * _YEAR


def _first_hidden_age(name: str) -> int:
    header = Header.of(name)
    units = next((count for words, count in _A_YEAR_IN.items() if header.has(words)), 1)
    return round((OLDEST_AGE + 1) * units)


def capped_age(cell: str, name: str) -> str:
    """90 stands for 90 or over. So does a band that begins above it."""
    top, number = _first_hidden_age(name), _FIRST_NUMBER.search(cell)
    if _NINETY.search(cell):
        return f"{top}+"
    if number is None or not top < float(number[0].replace(",", ".")) < 900 * top / 90:
        return cell
    return str(top) if number[0] == cell.strip() else f"{top}+"
