"""The parts of dates, which are held as days since 1970. NaN stays NaN."""

from collections.abc import Callable

import numpy as np

from manikin.runtime.arrays import Floats

_HAIR = 1e-9  # of a day, since a whole hour is no exact binary fraction of one

PARTS: dict[str, Callable[[Floats], Floats]] = {
    "year": lambda days: _digits(days) // 10_000,
    "month": lambda days: _digits(days) // 100 % 100,
    "month_start": lambda days: np.floor(days + _HAIR) - _digits(days) % 100 + 1,
    "weekday": lambda days: (np.floor(days + _HAIR) + 3) % 7 + 1,
    "hour": lambda days: np.floor((days + _HAIR) * 24) % 24,
}


def whole_years(start: Floats, end: Floats) -> Floats:
    """The anniversaries of the start that the end has reached."""
    return (_digits(end) - _digits(start)) // 10_000


def _digits(days: Floats) -> Floats:
    """Each date as the number yyyymmdd."""
    dates = np.floor(np.nan_to_num(days) + _HAIR).astype(np.int64).astype("datetime64[D]")
    firsts = dates.astype("datetime64[M]")
    years, months = np.divmod(firsts.astype(np.int64), 12)
    digits = (years + 1970) * 10_000 + (months + 1) * 100 + (dates - firsts).astype(np.int64) + 1
    return np.where(np.isnan(days), np.nan, digits)
