"""Counts and decimals, and the ways they are spelt."""

import re
from typing import Literal

import numpy as np
import polars as pl

from manikin.runtime.arrays import Floats
from manikin.schema.kinds.base import Measured

MOST_PLACES = 22  # the last power of ten that a float holds exactly
_MOST_DIGITS = 38


class Number(Measured, frozen=True, kw_only=True, tag="number"):
    decimals: int | None = None  # places that vary; None until the spelling is filled in
    padding: int | None = None  # places that are always written, where not `decimals`
    width: int = 0  # digits before the mark, where zeros fill them
    exact: bool = False  # every digit of the float is written
    decimal_mark: Literal[".", ","] = "."
    thousands: str = ""
    prefix: str = ""
    suffix: str = ""
    signs: Literal["minus", "both", "brackets"] = "minus"
    exponent: Literal["", "e", "E"] = ""  # with one, `padding` is the places of the mantissa
    bare_zero: bool = False  # 0 among 12.50
    bare_fraction: bool = False  # .5

    def __post_init__(self) -> None:
        if not all(0 <= (places or 0) <= MOST_PLACES for places in (self.decimals, self.padding)):
            raise ValueError(f"decimals and padding must be from 0 to {MOST_PLACES}")
        if self.thousands == self.decimal_mark:
            raise ValueError("thousands and decimal_mark must differ")

    @property
    def step(self) -> float:
        return 10.0 ** -(self.decimals or 0)

    @property
    def _is_plain(self) -> bool:
        dressed = self.thousands or self.prefix or self.suffix or self.signs == "brackets"
        return self.decimal_mark == "." and not dressed

    def snap(self, numbers: Floats) -> Floats:
        if self.exact:
            return numbers + 0.0
        if self.exponent:
            return np.array([self._scientific(x) for x in numbers.tolist()], dtype=np.float64)
        per_unit = 10.0 ** (self.decimals or 0)
        return np.rint(numbers * per_unit) / per_unit + 0.0  # adding zero turns -0.0 into 0.0

    def parse(self, cells: pl.Series) -> pl.Series:
        numbers = _to_float(cells if self._is_plain else self._undress(cells))
        if self._is_plain and numbers.null_count() > cells.null_count():
            unread = (numbers.is_null() & cells.is_not_null()).arg_true()
            numbers = numbers.scatter(unread, _to_float(self._undress(cells[unread])))
        return numbers

    def format(self, numbers: pl.Series) -> pl.Series:
        numbers = pl.Series(self.snap(numbers.cast(pl.Float64).to_numpy()), nan_to_null=True)
        text = self._digits(numbers)
        if self.bare_zero:
            text = text.set((numbers == 0).fill_null(False), "0")
        if self.bare_fraction:
            text = text.str.replace(r"^(-?)0\.", "${1}.")
        if self._is_plain and self.signs == "minus" and not self.width:
            return text
        return self._dress(text, numbers)

    def _scientific(self, number: float) -> str:
        return f"{number + 0.0:.{self.padding or 0}{self.exponent}}"

    def _digits(self, numbers: pl.Series) -> pl.Series:
        if self.exponent:
            spelt = [None if x is None else self._scientific(x) for x in numbers.to_list()]
            return pl.Series(spelt, dtype=pl.String)
        decimals = self.decimals or 0
        padding = decimals if self.padding is None else self.padding
        places = max(decimals, padding)
        if self.exact or (numbers.abs() >= 10.0 ** (_MOST_DIGITS - 1 - places)).any():
            text = numbers.cast(pl.String)
            return text if padding else text.str.strip_suffix(".0")
        text = numbers.cast(pl.Decimal(_MOST_DIGITS, places)).cast(pl.String)
        return _trim(text, padding) if padding < decimals else text

    def _dress(self, text: pl.Series, numbers: pl.Series) -> pl.Series:
        parts = text.str.strip_prefix("-").str.split_exact(".", 1).struct.unnest()
        whole, fraction, number = pl.col("field_0"), pl.col("field_1"), pl.lit(numbers)
        whole = whole.str.zfill(self.width)
        if self.thousands:
            groups = whole.str.reverse().str.replace_all(r"(\d{3})\B", "${1}" + self.thousands)
            whole = groups.str.reverse()
        body = self.prefix + whole + (self.decimal_mark + fraction).fill_null("") + self.suffix
        negative = "(" + body + ")" if self.signs == "brackets" else "-" + body
        positive = "+" + body if self.signs == "both" else body
        signed = pl.when(number < 0).then(negative).when(number > 0).then(positive).otherwise(body)
        return parts.select(signed).to_series()

    def _undress(self, cells: pl.Series) -> pl.Series:
        """Plain digits for this spelling. Those that are plain already stay so."""
        text = cells.str.strip_chars().str.replace("\N{MINUS SIGN}", "-", literal=True)
        if self.signs == "brackets":
            text = text.str.replace(r"^\((.*)\)$", "-${1}")
        if self.prefix:
            text = text.str.replace(rf"^([-+]?){re.escape(self.prefix.strip())}\s*", "${1}")
        if self.suffix:
            text = text.str.strip_suffix(self.suffix.strip()).str.strip_chars_end()
        if thousands := self.thousands or ",".replace(self.decimal_mark, ""):
            gap = r"\s" if thousands.isspace() else re.escape(thousands)
            grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({gap}\d{{3}})+([.,]\d*)?$")
            text = text.str.replace_all(gap, "").zip_with(grouped.fill_null(False), text)
        return text.str.replace(self.decimal_mark, ".", literal=True).str.normalize("NFKC")


def _trim(text: pl.Series, padding: int) -> pl.Series:
    """Drop trailing zeros, but keep so many places."""
    if padding > 1:
        return text.str.replace(rf"(\.\d{{{padding}}}\d*?)0*$", "${1}")
    text = text.str.strip_chars_end("0")
    if not padding:
        return text.str.strip_suffix(".")
    return (text + "0").zip_with(text.str.ends_with(".").fill_null(False), text)


def _to_float(text: pl.Series) -> pl.Series:
    numbers = text.cast(pl.Float64, strict=False)
    finite = numbers.is_finite()
    return numbers if finite.all() else numbers.set(~finite.fill_null(True), None)
