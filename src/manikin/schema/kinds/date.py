"""Dates and timestamps, as days since 1970 on the wall clock."""

import re
from typing import Annotated, ClassVar, Literal, TypeAlias

import msgspec
import numpy as np
import polars as pl

from manikin.runtime.arrays import Floats
from manikin.schema.kinds.base import Measured

Precision: TypeAlias = Literal[
    "month", "day", "hour", "minute", "second", "tenth", "hundredth", "millisecond", "microsecond"
]
MICROSECONDS = 86_400_000_000
PER_DAY: dict[Precision, int] = {
    "month": 1,
    "day": 1,
    "hour": 24,
    "minute": 1_440,
    "second": 86_400,
    "tenth": 864_000,
    "hundredth": 8_640_000,
    "millisecond": 86_400_000,
    "microsecond": MICROSECONDS,
}
ORDINAL = "%o"  # the day as 1st or 22nd, for which strftime has no code
_ENDINGS = {"11": "th", "12": "th", "13": "th", "1": "st", "2": "nd", "3": "rd", "": "th"}
_OFFSET = re.compile("%:?z")
_FRACTION = re.compile(r"%\.(\d)f")
# Other tools, and typed files, spell every date in one of these ways.
_ISO = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")


class Temporal(Measured, frozen=True, kw_only=True):
    """A column of days and their fractions, spelt by a strftime format."""

    spelling: str = msgspec.field(default="", name="format")  # empty until it is filled in
    precision: Precision | None = None
    letters: Literal["", "upper", "lower"] = ""

    @property
    def step(self) -> float:
        return 1 / PER_DAY[self.precision or "day"]

    def _spell(self, moments: pl.Series, spelling: str) -> pl.Series:
        # What strftime cannot write is flagged in the text, and finished afterwards.
        flagged = _FRACTION.sub("%.9f\1", spelling.replace(ORDINAL, "%-d\0"))
        text = moments.dt.strftime(flagged)
        if fraction := _FRACTION.search(spelling):
            text = text.str.replace(rf"\d{{{9 - int(fraction[1])}}}\x01", "")
        if ORDINAL in spelling:
            for digits, ending in _ENDINGS.items():
                text = text.str.replace(f"{digits}\0", digits + ending, literal=True)
        if self.letters == "upper":
            return text.str.to_uppercase()
        return text.str.to_lowercase() if self.letters else text

    def _moments(self, numbers: pl.Series) -> pl.Series:
        per_day = PER_DAY[self.precision or "day"]
        ticks = np.rint(self.snap(numbers.cast(pl.Float64).to_numpy()) * per_day)
        whole = pl.Series(ticks, nan_to_null=True).cast(pl.Int64)
        return (whole * (MICROSECONDS // per_day)).cast(pl.Datetime("us"))


class Date(Temporal, frozen=True, kw_only=True, tag="date"):
    scale: ClassVar[str] = "instant"

    also: tuple[str, ...] = ()  # other formats that are read, but not written
    day: Annotated[int, msgspec.Meta(ge=1, le=28)] = 1  # that stands for a whole month
    first_year: int = 1950  # of the hundred that a two-digit year may mean
    zone: str = "UTC"  # whose clock is meant, where the format has %z, %:z or %Z

    def snap(self, numbers: Floats) -> Floats:
        if self.precision != "month":
            return super().snap(numbers)
        # Half a month ahead, the month that has begun is the one whose own day is nearest.
        ahead = (np.nan_to_num(numbers) + 16 - self.day).astype(np.int64).astype("datetime64[D]")
        firsts = ahead.astype("datetime64[M]").astype("datetime64[D]").astype(np.float64)
        return np.where(np.isnan(numbers), np.nan, firsts + self.day - 1)

    def parse(self, cells: pl.Series) -> pl.Series:
        moments = self.moments(cells, self.spelling)
        for spelling in (self.spelling, *self.also, *_ISO):
            if moments.null_count() == cells.null_count():
                break
            unread = (moments.is_null() & cells.is_not_null()).arg_true()
            text = cells[unread].str.strip_chars()
            moments = moments.scatter(unread, self.moments(text, spelling))
        return to_days(moments.cast(pl.Int64))

    def format(self, numbers: pl.Series) -> pl.Series:
        moments = self._moments(numbers)
        if re.search("%:?[zZ]", self.spelling):
            # The hour that is skipped in spring becomes the one after it.
            later = moments.dt.offset_by("1h")
            moments = in_zone(moments, self.zone).fill_null(in_zone(later, self.zone))
        return self._spell(moments, self.spelling)

    def moments(self, cells: pl.Series, spelling: str) -> pl.Series:
        """The cells that have this spelling as wall-clock times, and null for the others."""
        if ORDINAL in spelling:
            cells = cells.str.replace(r"(?i)(\d)(st|nd|rd|th)\b", "${1}")
        if not re.search("%-?[deoj]|%F", spelling):
            cells, spelling = cells + "|1", spelling + "|%d"
        if re.search("%[bB]", spelling):
            cells = cells.str.replace(r"(?i)(sep)t\b", "${1}")
        lenient = _FRACTION.sub("%.f", _OFFSET.sub("%#z", spelling))
        lenient = lenient.replace(ORDINAL, "%d").replace("%b", "%B")
        moments = cells.str.to_datetime(lenient, time_unit="us", strict=False, cache=False)
        if _OFFSET.search(spelling):
            moments = moments.dt.convert_time_zone(self.zone).dt.replace_time_zone(None)
        if "%y" in spelling:
            year = moments.dt.year()
            shift = self.first_year + (year - self.first_year) % 100 - year
            return moments.dt.offset_by(shift.cast(pl.String) + "y")
        # The parser would take the 22 of 1/2/22 for a year in antiquity.
        early = (moments.dt.year() < 100).fill_null(False)
        if early.any():
            early = early & ~cells.str.contains(r"00\d\d").fill_null(False)
            moments = moments.clone().scatter(early.arg_true(), None)
        return moments


def in_zone(moments: pl.Series, zone: str) -> pl.Series:
    return moments.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")


def to_days(microseconds: pl.Series) -> pl.Series:
    # Whole seconds are divided as seconds, since far dates have more microseconds than a float
    # can count. Either way the quotient is the very float that `snap` gives.
    ticks = microseconds.fill_null(0).to_numpy()
    seconds, rest = np.divmod(ticks, 1_000_000)
    days = np.where(rest == 0, seconds / PER_DAY["second"], ticks / MICROSECONDS)
    days[microseconds.is_null().to_numpy()] = np.nan
    return pl.Series(days, nan_to_null=True)
