"""Erosion: real rows are blurred until every patient looks like k - 1 others. Not synthesis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from manikin.deid.tables.generalising import SUPPRESSED, generalise
from manikin.deid.tables.risk import PLACES
from manikin.deid.tables.sheets import Sheet
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import stream
from manikin.schema.kinds import AnyKind, Number
from manikin.schema.kinds.base import Labelled, Measured
from manikin.schema.recognition.header import Header

_USUAL = 0.25  # a value that so many have, such as a zero, points to nobody and gets no noise
_FEWEST_MEASURES = 12  # different numbers; fewer are codes or counts, which noise would garble


@dataclass(frozen=True)
class Erosion:
    k: int = 5
    jitter: float = 0.1  # the noise's standard deviation, as a share of the column's
    relocate: float = 0.05  # the share of patients who swap places

    def __post_init__(self) -> None:
        if self.k < 2:
            raise ManikinError("A k under 2 protects nobody. Give --k 2 or more.")
        if not (0 <= self.jitter <= 1 and 0 <= self.relocate <= 1):
            raise ManikinError("--jitter and --relocate are shares. Give each from 0 to 1.")


@dataclass(frozen=True)
class Loss:
    column: str
    how: str
    changed: float  # the share of cells
    # From 0 to 1: the share of the column's range or labels that a cell now spans, the change in
    # standard deviations, or the share of cells that are gone.
    lost: float


def erode(
    sheet: Sheet, cleaned: pl.DataFrame, keys: Sequence[str], erosion: Erosion, seed: int
) -> tuple[pl.DataFrame, list[Loss]]:
    patient = sheet.owners.rank("dense").to_numpy().astype(np.int64) - 1
    if not keys:
        raise ManikinError("No column that a stranger could know was found. Name them with --keys.")
    if patient.max() + 1 < erosion.k:
        raise ManikinError(f"There are fewer than {erosion.k} patients. Give a lower --k.")
    places = [n for n in keys if sheet.labels[n].action == "postcode" or Header.of(n).has(PLACES)]
    moved = _relocated(cleaned[list(keys)], places, patient, erosion.relocate, seed)
    numbers = {
        name: _numbers(moved[name], sheet.kinds[name]) for name in keys if name not in places
    }
    broad, widths = generalise(moved, numbers, patient, erosion.k)
    columns, losses = [], []
    for cells in cleaned:
        if cells.name in keys:
            is_moved = cells.name in places and erosion.relocate > 0
            how = "relocated and generalised" if is_moved else "generalised"
            after, lost = broad[cells.name], widths[cells.name]
        elif jittered := _jittered(sheet, cells, patient, erosion, seed):
            how, (after, lost) = "jittered", jittered
        else:
            how, after = "suppressed", _suppressed(sheet, cells, erosion.k)
            lost = _share_changed(cells, after)
        columns.append(after.alias(cells.name))
        if changed := _share_changed(cells, after):
            losses.append(Loss(cells.name, how, changed, lost))
    return pl.DataFrame(columns), losses


def _share_changed(before: pl.Series, after: pl.Series) -> float:
    return float(before.ne_missing(after).sum()) / len(before)


def _numbers(cells: pl.Series, kind: AnyKind) -> Floats | None:
    """None for a column of labels."""
    numbers = cells.cast(pl.Float64, strict=False)  # a date may have been cut to its year
    if not isinstance(kind, Measured):
        return None
    return (numbers if numbers.count() == cells.count() else kind.parse(cells)).to_numpy()


def _relocated(
    keys: pl.DataFrame, places: Sequence[str], patient: Integers, share: float, seed: int
) -> pl.DataFrame:
    """Some patients pass their place on in a ring, so each place keeps its count of patients."""
    first_rows = np.unique(patient, return_index=True)[1]
    chosen = stream(seed, "relocation").permutation(len(first_rows))[
        : round(share * len(first_rows))
    ]
    source = np.full(len(first_rows), -1)
    source[chosen] = first_rows[np.roll(chosen, 1)]
    rows = np.where(source[patient] < 0, np.arange(len(patient)), source[patient])
    return keys.with_columns(keys[name].gather(rows) for name in places)


def _jittered(
    sheet: Sheet, cells: pl.Series, patient: Integers, erosion: Erosion, seed: int
) -> tuple[pl.Series, float] | None:
    """Noise is added, and the tails are pulled in to the kth patient from each end."""
    kind = sheet.kinds[cells.name]
    if not isinstance(kind, Number) or sheet.labels[cells.name].action not in ("screen", "age"):
        return None
    numbers = kind.parse(cells).set(cells.is_in(kind.marks).fill_null(False), None)
    rows = pl.DataFrame({"patient": patient, "number": numbers})
    ends = rows.drop_nulls().group_by("patient").agg(low=pl.min("number"), high=pl.max("number"))
    if numbers.n_unique() < _FEWEST_MEASURES or len(ends) < 2 * erosion.k:
        return None
    low, high = ends["low"].sort()[erosion.k - 1], ends["high"].sort()[-erosion.k]
    real = numbers.to_numpy()
    spread = float(np.nanstd(real))
    # One draw for each patient and value, or a value that a patient repeats would average out.
    draws = rows.to_struct().rank("dense")
    noise = stream(seed, f"jitter {cells.name}").normal(size=len(real))[draws.to_numpy() - 1]
    usual = pl.col("patient").n_unique().over("number") > max(_USUAL * len(ends), erosion.k)
    noise[rows.select(usual).to_series().to_numpy()] = 0
    blurred = kind.snap(np.clip(real + noise * erosion.jitter * spread, low, high))
    after = kind.format(pl.Series(blurred, nan_to_null=True))
    return after.fill_null(_suppressed(sheet, cells, erosion.k)), float(
        np.sqrt(np.nanmean((blurred - real) ** 2)) / spread
    )


def _suppressed(sheet: Sheet, cells: pl.Series, k: int) -> pl.Series:
    """Names and free text go, as does any label or count that fewer than k patients have."""
    action, kind = sheet.labels[cells.name].action, sheet.kinds[cells.name]
    if action == "text" or (action == "name" and cells.name != sheet.key):
        return cells.clear(len(cells))
    if action not in ("screen", "age") or not isinstance(kind, Labelled | Number):
        return cells
    rows = pl.DataFrame({"cell": cells, "patient": sheet.owners})
    rare = rows.select(pl.col("patient").n_unique().over("cell") < k).to_series()
    return cells.set(rare & cells.is_not_null(), SUPPRESSED)
