"""A second search for labels, which many columns share, and so each can afford less noise.

Few patients have a label that the first search missed, and fewer have two. So each names only
their first such label, and one histogram serves a whole group of columns.
"""

import math
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import polars as pl

from manikin.privacy.accountant import Accountant

Counts: TypeAlias = dict[str | None, float]  # noisy, by label; None is the empty cell

_CROWD = 0.6  # missed labels for each patient, at most, in a group of columns


def with_rarer_labels(
    frame: pl.DataFrame, counts: Mapping[str, Counts], accountant: Accountant, rho: float
) -> dict[str, Counts]:
    """Adds to each column's counts. It searches once for each column at most, for `rho` in all."""
    missed = {
        name: max(1 - sum(own.values()) / accountant.patients, 0) for name, own in counts.items()
    }
    groups, more = _grouped(missed), {name: dict(own) for name, own in counts.items()}
    weights = [math.sqrt(len(group)) for group in groups]
    for group, weight in zip(groups, weights, strict=True):
        found = _first_missed([frame[name] for name in group], counts)
        price = rho * weight / sum(weights)
        cleared = accountant.discover(np.zeros(0, int), found, price, "Rarer labels")[1]
        # The share of patients who had named no earlier column, were the columns independent.
        heard = np.cumprod([1, *(1 - missed[name] for name in group)])
        for key, count in cleared.items():
            place, is_filled, label = key.partition(":")
            more[group[int(place)]][label if is_filled else None] = count / heard[int(place)]
    return more


def _grouped(missed: Mapping[str, float]) -> list[list[str]]:
    """Columns that missed least come first, since they leave the most patients to the others."""
    groups: list[list[str]] = []
    load = math.inf
    for name in sorted(missed, key=missed.__getitem__):
        if load + missed[name] > _CROWD:
            groups.append([])
            load = 0
        groups[-1].append(name)
        load += missed[name]
    return groups


def _first_missed(columns: list[pl.Series], counts: Mapping[str, Counts]) -> dict[str, int]:
    """Patients by column and label. Each counts once at most, as their own row decides."""
    keys = []
    for place, cells in enumerate(columns):
        known = counts[cells.name]
        labels = [label for label in known if label is not None]
        is_known = cells.is_in(labels).fill_null(None in known)
        keys.append((f"{place}:" + cells).fill_null(str(place)).set(is_known, None))
    return dict(pl.select(key=pl.coalesce(keys))["key"].drop_nulls().value_counts().rows())
