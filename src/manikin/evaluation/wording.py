"""Figures and names as a report writes them."""

import math
from collections.abc import Iterable, Sequence

from manikin.evaluation.finding import Cell, Detail


def figure(value: float | None) -> str:
    """Three significant digits."""
    if value is None or not math.isfinite(value):
        return "n/a"
    if value and not 1e-4 <= abs(value) < 1e12:
        return f"{value:.1e}"
    rounded = float(f"{value + 0.0:.3g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 1000 else f"{rounded:g}"


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def listed(names: Sequence[str], most: int = 3) -> str:
    shown = [*names[:most], *([f"{len(names) - most} more"] if len(names) > most else [])]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def detail(title: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Detail:
    """A table of plain Python values, since NumPy's cannot be stored."""
    plain = (tuple(float(c) if isinstance(c, float) else c for c in row) for row in rows)
    return Detail(title, tuple(header), tuple(plain))
