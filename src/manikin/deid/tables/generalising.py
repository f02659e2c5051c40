"""Groups of at least k patients who share their keys, by Mondrian's repeated splits."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from manikin.runtime.arrays import Flags, Floats, Integers

SUPPRESSED = "*"
_MOST_LABELS = 3  # in one cell; more say nothing


def generalise(
    keys: pl.DataFrame, numbers: Mapping[str, Floats | None], patient: Integers, k: int
) -> tuple[pl.DataFrame, dict[str, float]]:
    """Also, for each column, the share of its range or labels that a cell spans on average.

    A patient is placed by their first row, and a group's cell covers all rows of its patients.
    """
    scales = {cells.name: _scale(cells, numbers.get(cells.name)) for cells in keys}
    first_rows = np.unique(patient, return_index=True)[1]
    points = np.column_stack([scale[first_rows] for scale in scales.values()])
    ordered = np.array([numbers.get(name) is not None for name in scales])
    group = np.empty(len(points), np.int64)
    # A mix of labels says little, and of two labels nothing, so those are parted first.
    mixing = np.where(ordered, 0, [0.5 + 1 / cells.n_unique() for cells in keys])
    for number, members in enumerate(_groups(points, mixing, k)):
        group[members] = number
    columns, widths = [], {}
    for (name, scale), is_ordered in zip(scales.items(), ordered, strict=True):
        rows = pl.DataFrame({"group": group[patient], "cell": keys[name], "place": scale})
        covers = _ranges(rows) if is_ordered else _sets(rows)
        rows = rows.join(covers, "group", how="left", maintain_order="left")
        columns.append(rows["cover"].alias(name))
        widths[name] = float(rows["width"].to_numpy().mean())
    return pl.DataFrame(columns), widths


def _scale(cells: pl.Series, numbers: Floats | None) -> Floats:
    """From 0 to 1, with -1 for no value. Labels go in the alphabet's order, as postcodes nest."""
    places = cells.rank("dense").cast(pl.Float64).to_numpy() if numbers is None else numbers
    if np.isnan(places).all():
        return np.full(len(places), -1.0)
    low, high = np.nanmin(places), np.nanmax(places)
    return np.nan_to_num((places - low) / (high - low or 1), nan=-1)


def _groups(points: Floats, mixing: Floats, k: int) -> Iterator[Integers]:
    waiting = [np.arange(len(points))]
    while waiting:
        members = waiting.pop()
        if len(members) >= 2 * k and (left := _split(points[members], mixing, k)) is not None:
            waiting += members[left], members[~left]
        else:
            yield members


def _split(points: Floats, mixing: Floats, k: int) -> Flags | None:
    """Along the column that is blurred most, and as near to its median as leaves k a side."""
    ranked = np.sort(points, axis=0)
    steps = ranked[1:] != ranked[:-1]
    widths = np.where(mixing > 0, mixing * steps.any(axis=0), ranked[-1] - ranked[0])
    for column in np.argsort(-widths, kind="stable"):
        cuts = np.flatnonzero(steps[k - 1 : len(points) - k, column]) + k
        if len(cuts):
            cut = cuts[np.abs(cuts - len(points) / 2).argmin()]
            return points[:, column] < ranked[cut, column]
        if mixing[column] and steps[:, column].any():
            values, counts = np.unique(points[:, column], return_counts=True)
            if k <= counts.max() <= len(points) - k:
                return points[:, column] == values[counts.argmax()]
    return None


def _ranges(rows: pl.DataFrame) -> pl.DataFrame:
    """An empty cell is covered by the range of the others."""
    there = pl.col("place") >= 0
    cells, places = pl.col("cell").filter(there), pl.col("place").filter(there)
    low, high = (cells.sort_by(places).first(), cells.sort_by(places).last())
    groups = rows.group_by("group").agg(low=low, high=high, width=places.max() - places.min())
    both = pl.format("{} to {}", "low", "high")
    cover = pl.when(pl.col("width") == 0).then("low").otherwise(both)
    return groups.select("group", pl.col("width").fill_null(0), cover=cover)


def _sets(rows: pl.DataFrame) -> pl.DataFrame:
    groups = rows.group_by("group").agg(labels=pl.col("cell").unique().sort(nulls_last=True))
    count = pl.col("labels").list.len()
    listed = pl.col("labels").list.eval(pl.element().fill_null("empty")).list.join(" or ")
    cover = pl.when(count == 1).then(pl.col("labels").list.first()).when(count <= _MOST_LABELS)
    width = (
        pl.when(count > _MOST_LABELS)
        .then(1)
        .otherwise((count - 1) / max(rows["cell"].n_unique() - 1, 1))
    )
    return groups.select(
        "group", width=width, cover=cover.then(listed).otherwise(pl.lit(SUPPRESSED))
    )
