"""What holds between tables: keys, dates, numbers of children and associations."""

from collections.abc import Iterator
from itertools import product
from typing import cast

import numpy as np
import polars as pl

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.linked.scores import distribution_gap, mean_finding, views
from manikin.evaluation.runner import Metric
from manikin.evaluation.wording import detail, percent
from manikin.runtime.arrays import Floats
from manikin.schema.dataset import Dataset, Table
from manikin.schema.kinds.base import Measured
from manikin.schema.linking.tracing import orphans
from manikin.schema.structure import Relation, key_text

_NEARLY_ALWAYS = 0.99
_FEWEST_ROWS = 30
_LISTED = 25


def _links(dataset: Dataset) -> list[tuple[str, Relation]]:
    """Those between tables of patients' rows."""
    return [
        (name, relation)
        for name, place in dataset.places.items()
        for relation in place.relations
        if name in dataset.tables and dataset.places[relation.parent].treatment != "dictionary"
    ]


def _shares_broken(rows: list[tuple[str, float]], what: str, title: str) -> Finding:
    if not rows:
        raise NotApplicable(f"The real data has no {what}.")
    rows.sort(key=lambda row: -row[1])
    name, share = rows[0]
    return Finding(
        value=share,
        interval=(share, share),
        reason=f"{percent(share)} of rows break {name}."
        if share
        else f"No row breaks any of the {len(rows)} {what}.",
        details=(detail(title, ("Relation", "Share of rows that break it"), rows[:_LISTED]),),
    )


def orphan_rows(comparison: Comparison) -> Finding:
    real, synthetic = views(comparison)
    tables = synthetic.dataset.tables
    rows = [
        (f"the link from {name} to {relation.parent}", float(cast(float, found.mean() or 0)))
        for name, relation in _links(real.dataset)
        for found in [orphans(tables[name].frame, relation, tables[relation.parent].frame)]
    ]
    return _shares_broken(rows, "links between tables", "Each link, worst first")


def date_order(comparison: Comparison) -> Finding:
    """The orders are those that nearly all real rows keep, between a row and its parent."""
    real, synthetic = (view.dataset for view in views(comparison))
    rows = []
    for name, relation in _links(real):
        for (own, theirs, leads), (_, _, made) in zip(
            _leads(real, name, relation), _leads(synthetic, name, relation), strict=True
        ):
            for sign, word in ((1, "not before"), (-1, "not after")):
                if len(leads) >= _FEWEST_ROWS and (sign * leads >= 0).mean() >= _NEARLY_ALWAYS:
                    broken = float((sign * made < 0).mean()) if len(made) else 0.0
                    rows.append((f"{name}.{own} {word} {relation.parent}.{theirs}", broken))
    return _shares_broken(rows, "date orders between tables", "Each order, worst first")


def _leads(dataset: Dataset, name: str, relation: Relation) -> Iterator[tuple[str, str, Floats]]:
    """For each date of the child and each of its parent, by how much the child's is later."""
    child, parent = dataset.tables[name], dataset.tables[relation.parent]
    keys = key_text(parent.frame, relation.keys)
    first = (keys.is_first_distinct() & keys.is_not_null()).arg_true()
    rows = key_text(child.frame, relation.columns).replace_strict(
        keys[first], first, default=len(parent), return_dtype=pl.Int64
    )
    at = rows.fill_null(len(parent)).to_numpy()
    for own, theirs in product(_dates(child), _dates(parent)):
        pair = child.values[own].numbers, np.append(parent.values[theirs].numbers, np.nan)[at]
        # A bare date may be that of the evening on which a stay began.
        by_day = any(
            cast(Measured, t.schema.columns[c]).step >= 1
            for t, c in ((child, own), (parent, theirs))
        )
        leads = np.floor(pair[0]) - np.floor(pair[1]) if by_day else pair[0] - pair[1]
        yield own, theirs, leads[~np.isnan(leads)]


def _dates(table: Table) -> list[str]:
    kinds = table.schema.columns
    return [
        name
        for name, kind in kinds.items()
        if isinstance(kind, Measured) and kind.scale == "instant"
    ]


def children_per_parent(comparison: Comparison) -> Finding:
    real, synthetic = (view.dataset for view in views(comparison))
    links: list[tuple[str, Relation | None]] = list(_links(real))
    rows = []
    for name, relation in links or [(name, None) for name in real.tables]:
        first, second = (_children(dataset, name, relation) for dataset in (real, synthetic))
        title = f"{name} to each of {relation.parent}" if relation else "rows to each patient"
        rows.append(
            (
                title,
                distribution_gap(first, second),
                round(first.mean(), 1),
                round(second.mean(), 1),
            )
        )
    return mean_finding(rows, ("Link", "Distance", "Real mean", "Synthetic mean"))


def _children(dataset: Dataset, name: str, relation: Relation | None) -> Floats:
    child = dataset.tables[name]
    if relation is None:
        return np.ones(len(child)) if child.patients is None else np.bincount(child.patients) * 1.0
    counts = key_text(child.frame, relation.columns).drop_nulls().alias("key").value_counts()
    parents = key_text(dataset.tables[relation.parent].frame, relation.keys)
    found = parents.replace_strict(
        counts["key"], counts["count"], default=0, return_dtype=pl.Float64
    )
    return found.fill_null(0).to_numpy()


def associations(comparison: Comparison) -> Finding:
    """Between what a patient has in one table and what they have in another."""
    real, synthetic = views(comparison)
    names = list(real.origins)
    source = [
        real.origins[n] if len(real.outlines) > 1 else n in real.dataset.table.frame for n in names
    ]
    first, second = (_correlations(view, real, names) for view in (real, synthetic))
    rows = [
        (
            f"{names[i]}; {names[j]}",
            abs(first[i, j] - second[i, j]),
            round(first[i, j], 2),
            round(second[i, j], 2),
        )
        for i, j in zip(*np.triu_indices(len(names), 1), strict=True)
        if source[i] != source[j]
    ]
    return mean_finding(rows, ("Pair", "Gap", "Real correlation", "Synthetic correlation"))


def _correlations(view: Table, real: Table, names: list[str]) -> Floats:
    """Of ranks. A label counts as whether it is the commonest, and an empty cell as the middle."""
    columns = []
    for name in names:
        if isinstance(real.schema.columns[name], Measured):
            cells = pl.Series(view.values[name].numbers, nan_to_null=True).rank()
        else:
            cells = view.frame[name].eq_missing(real.frame[name].mode().sort()[0]).cast(pl.Float64)
        columns.append(
            ((cells - cells.mean()) / (cells.std(ddof=0) or 1)).fill_null(0).to_numpy()
            if cells.count()
            else np.zeros(len(view))
        )
    scores = np.array(columns)
    lengths = np.maximum(np.linalg.norm(scores, axis=1), 1e-12)
    return scores @ scores.T / np.outer(lengths, lengths)


METRICS = (
    Metric(
        "orphans",
        "Rows without their parent",
        "fidelity",
        "The share of rows whose key leads nowhere, in the worst link.",
        orphan_rows,
    ),
    Metric(
        "date_order",
        "Dates between tables",
        "fidelity",
        "The share of rows outside a date of their parent's that real rows keep to.",
        date_order,
    ),
    Metric(
        "children_per_parent",
        "Rows to each parent",
        "fidelity",
        "The widest gap between the two distributions of counts; 0 is the same.",
        children_per_parent,
    ),
    Metric(
        "associations_across",
        "Associations across tables and time",
        "fidelity",
        "The mean gap in correlation between parts of a patient's record; 0 is the same.",
        associations,
    ),
)
