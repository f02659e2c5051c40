"""Bins a sample into charts that show no small count, rare label or extreme."""

import math

import numpy as np
import polars as pl

from manikin.evaluation.charts import Bars, Density, Grids
from manikin.evaluation.codebook import Column
from manikin.evaluation.masking import merge_neighbours, safe_range, shades, too_few, witnesses
from manikin.evaluation.samples import Sample
from manikin.evaluation.wording import figure
from manikin.runtime.arrays import Floats, Integers
from manikin.schema.kinds.base import Labelled, Measured

_MOST_BARS = 7
_MOST_BINS = 28
_OTHER = "(other)"


def label_text(level: str | None) -> str:
    return "(empty)" if level is None else level


def number_text(column: Column, number: float) -> str:
    """Rounded, so that it is no one patient's value; a date is cut to its month."""
    kind = column.kind
    if not isinstance(kind, Measured) or kind.scale == "number":
        return f"{number:.0f}" if 1800 < number < 2200 and column.spread < 50 else figure(number)
    if kind.scale == "instant":
        return str(np.datetime64(math.floor(number), "D").astype("datetime64[M]"))
    quarter_hour = round(number * 96) % 96 / 96
    return str(kind.format(pl.Series([quarter_hour]))[0])


def round_steps(low: float, high: float, most: int, least_step: float = 0.0) -> Floats:
    """Round numbers between low and high, at most about `most` steps of them."""
    rough = max((high - low) / most, least_step) or 1.0
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    return np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * step


def column_chart(real: Sample, synthetic: Sample, position: int) -> Bars | Density | None:
    draw = _density if real.columns[position].numeric else bars
    return draw(real, synthetic, position)


def bars(real: Sample, synthetic: Sample, position: int) -> Bars | None:
    column, tables = real.columns[position], (real, synthetic)
    rest = min(column.common, _MOST_BARS)
    codes = [np.minimum(table.labels[position], rest) for table in tables]
    seen = [witnesses(c, rest + 1, t.patients) for c, t in zip(codes, tables, strict=True)]
    own = [code for code in range(rest) if not too_few(seen, [code])]
    pooled = [code for code in range(rest + 1) if code not in own]
    # A small remainder would follow by subtraction, so it takes in the next smallest bar.
    while own and too_few(seen, pooled):
        pooled.append(own.pop())
    if not own and not (rest and not too_few(seen, pooled)):
        return None
    groups = {label_text(column.levels[code]): [code] for code in _in_order(column, own)}
    if any(table[code] for table in seen for code in pooled):
        named = [label_text(column.levels[code]) for code in pooled if code < rest]
        groups[f"{named[-1]} or other" if named else _OTHER] = pooled
    counts = [np.bincount(c, minlength=rest + 1) / len(c) for c in codes]
    first, second = ([round(float(c[g].sum()), 3) for g in groups.values()] for c in counts)
    return Bars(title=column.name, labels=list(groups), real=first, synthetic=second)


def _in_order(column: Column, codes: list[int]) -> list[int]:
    if not (isinstance(column.kind, Labelled) and column.kind.ordered):
        return codes
    by_level = {column.levels[code]: code for code in codes}
    levels = column.kind.arrange([level for level in by_level if level is not None])
    return [by_level[level] for level in (*levels, None) if level in by_level]


def _density(real: Sample, synthetic: Sample, position: int) -> Density | None:
    column = real.columns[position]
    span = safe_range(real.numbers[position], real.patients)
    if span is None or not isinstance(column.kind, Measured):
        return None
    unit = column.kind.step
    edges = round_steps(*span, int(np.clip(len(real.present(position)) // 10, 3, _MOST_BINS)), unit)
    if not len(edges):
        return None
    ends = number_text(column, edges[0]), number_text(column, edges[-1])
    if len(edges) == 1 or edges[1] - edges[0] < 1.5 * unit:  # a bin for each value
        edges = np.append(edges, edges[-1] + unit) - unit / 2
    else:  # and one more at each end, for the tails
        edges = np.pad(edges, 1, "reflect", reflect_type="odd")
    seen, counts = [], []
    for table in (real, synthetic):
        known = ~np.isnan(table.numbers[position])
        bins = np.searchsorted(edges[1:-1] - unit / 100, table.numbers[position][known], "right")
        seen.append(witnesses(bins, len(edges) - 1, table.patients[known]))
        counts.append(np.bincount(bins, minlength=len(edges) - 1) / max(len(bins), 1))
    if not (starts := merge_neighbours(seen)):
        return None
    first, second = (np.add.reduceat(c, starts).round(4).tolist() for c in counts)
    kept = edges[[*starts, -1]].tolist()
    return Density(title=column.name, edges=kept, ends=ends, real=first, synthetic=second)


def plane_cells(real: Floats, synthetic: Floats) -> tuple[Integers, Integers, tuple[int, int]]:
    """Rows of (x, y) as cells of a grid over the bulk of the real ones, and its shape."""
    side = int(np.clip(np.sqrt(min(len(real), len(synthetic)) / 8), 2, 16))
    low, high = np.quantile(real, [0.02, 0.98], axis=0)
    # No more cells than values along an axis, or whole numbers would show as stripes.
    across, up = (min(side, len(np.unique(axis))) for axis in real.clip(low, high).T)
    sides = np.array([across, up])

    def cells(points: Floats) -> Integers:
        scaled = (points - low) / np.where(high > low, high - low, 1) * sides
        x, y = np.clip(scaled, 0, sides - 1).astype(np.int64).T
        return y * across + x

    return cells(real), cells(synthetic), (up, across)


def plane_chart(
    title: str, axes: tuple[str, str], points: list[Floats], tables: tuple[Sample, Sample]
) -> Grids | None:
    known = [~np.isnan(p).any(axis=1) for p in points]
    if not known[0].any():
        return None
    *cells, shape = plane_cells(points[0][known[0]], points[1][known[1]])
    fullest = np.bincount(cells[0]).max() / len(cells[0])
    first, second = (shades(cells[i], shape, tables[i].patients[known[i]], fullest) for i in (0, 1))
    if not np.any(first):
        return None
    return Grids(title=title, real=first, synthetic=second, across=axes[0], up=axes[1])
