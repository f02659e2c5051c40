"""How columns go together: correlations, pairwise divergences and Voas-Williamson."""

from functools import partial

import numpy as np

from manikin.evaluation.charts import Grids
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.fidelity.columns import divergence
from manikin.evaluation.fidelity.distances import LISTED_PAIRS, joint_counts, pair_names
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import Sample, samples
from manikin.evaluation.wording import detail, figure
from manikin.runtime.arrays import Floats, Integers

_ROWS, _COLUMNS = 20_000, 100
_MAPPED_COLUMNS = 24
_LEAST_ROWS = 10


def pair_tables(sample: Sample) -> Integers:
    """The table of counts of each pair of columns, as (pairs, coarse codes, coarse codes)."""
    if len(sample.columns) < 2:
        raise NotApplicable("There is only one column to compare.")
    width = max(column.size for column in sample.columns)
    blocks = [block.reshape(len(block), -1, width) for block in joint_counts(sample, 1)]
    return np.concatenate([np.pad(b, [(0, 0), (0, width - b.shape[1]), (0, 0)]) for b in blocks])


def associations(sample: Sample, tables: Integers) -> Floats:
    """Pearson's r for two numbers, Cramér's V for two labels, else the correlation ratio."""
    matrix = np.zeros((len(sample.columns),) * 2)
    matrix[np.triu_indices(len(matrix), 1)] = _cramers_v(tables)
    matrix += matrix.T
    if numeric := sample.positions(numeric=True):
        scales = np.array([(c.centre, c.spread) for c in sample.columns])[numeric]
        numbers = (sample.numbers[numeric] - scales[:, :1]) / scales[:, 1:]
        known, numbers = (~np.isnan(numbers)).astype(float), np.nan_to_num(numbers)
        matrix[np.ix_(numeric, numeric)] = _pearson(numbers, known)
        squares = np.square(numbers).sum(axis=1)
        for i in sample.positions(numeric=False):
            groups = (sample.coarse[i, :, None] == np.arange(sample.columns[i].size)).astype(float)
            ratio = _correlation_ratio(numbers @ groups, known @ groups, squares)
            matrix[i, numeric] = matrix[numeric, i] = ratio
    np.fill_diagonal(matrix, 1)
    return matrix


def _ratio(above: Floats, below: Floats) -> Floats:
    """0 where a column is constant, and so goes with nothing."""
    return np.divide(above, below, out=np.zeros(np.shape(above)), where=below > 1e-9)


def _pearson(numbers: Floats, known: Floats) -> Floats:
    """Each pair over the rows that have both."""
    count, sums = known @ known.T, numbers @ known.T
    means = _ratio(sums, count)
    variation = np.maximum(np.square(numbers) @ known.T - sums * means, 0)
    r = _ratio(numbers @ numbers.T - sums * means.T, np.sqrt(variation * variation.T))
    return np.where(count >= _LEAST_ROWS, r, 0).clip(-1, 1)


def _correlation_ratio(sums: Floats, counts: Floats, squares: Floats) -> Floats:
    overall = _ratio(sums.sum(axis=1) ** 2, counts.sum(axis=1))
    between = _ratio(sums**2, counts).sum(axis=1) - overall
    return np.sqrt(_ratio(between, squares - overall).clip(0, 1))


def _cramers_v(tables: Integers) -> Floats:
    rows, columns = tables.sum(axis=2, dtype=float), tables.sum(axis=1, dtype=float)
    phi = _ratio(tables**2.0, rows[:, :, None] * columns[:, None]).sum(axis=(1, 2)) - 1
    freedom = np.minimum((rows > 0).sum(axis=1), (columns > 0).sum(axis=1)) - 1.0
    return np.sqrt(_ratio(phi, freedom).clip(0, 1))


def correlation_similarity(comparison: Comparison) -> Finding:
    real, _ = tables = samples(comparison)
    once = comparison.once
    first, second = (once(associations, table, once(pair_tables, table)) for table in tables)
    upper = np.triu_indices(len(first), 1)
    before, after = first[upper], second[upper]
    gaps, names = np.abs(before - after), pair_names(real)
    worst = np.argsort(-gaps, kind="stable")[:LISTED_PAIRS]
    rows = [(names[i], round(before[i], 2), round(after[i], 2)) for i in worst]
    return Finding(
        value=float(1 - gaps.mean() / 2),
        reason=f"The correlation that differs most is of {rows[0][0]}: {figure(rows[0][1])} in"
        f" the real rows and {figure(rows[0][2])} in the synthetic.",
        details=(detail("Correlations, worst first", ("Pair", "Real", "Synthetic"), rows),),
        charts=(_heat_map(real, first, second),),
    )


def _heat_map(real: Sample, first: Floats, second: Floats) -> Grids:
    worst = np.argsort(-np.abs(first - second).max(axis=1), kind="stable")
    shown = np.sort(worst[:_MAPPED_COLUMNS])
    left, right = (np.rint(9 * m[np.ix_(shown, shown)]).astype(int) for m in (first, second))
    some = f", for the {len(shown)} columns that differ most" if len(shown) < len(first) else ""
    return Grids(
        title=f"Correlations{some} (blue is positive, red negative)",
        real=left.tolist(),
        synthetic=right.tolist(),
        labels=[real.columns[i].name for i in shown],
    )


def pairwise_divergence(comparison: Comparison, *, numeric: bool) -> Finding:
    real, first, second = _flat_tables(comparison)
    of_kind = np.array([column.numeric == numeric for column in real.columns])
    wanted = np.outer(of_kind, of_kind)[np.triu_indices(len(of_kind), 1)]
    if not wanted.any():
        raise NotApplicable(f"It needs two columns of {'numbers' if numeric else 'categories'}.")
    names = [name for name, keep in zip(pair_names(real), wanted, strict=True) if keep]
    return _over_pairs("Divergence", names, divergence(first[wanted], second[wanted]))


def voas_williamson(comparison: Comparison) -> Finding:
    real, first, second = _flat_tables(comparison)
    scale = second[0].sum() / first[0].sum()
    spread = (first + second) * scale / (1 + scale)
    statistic = _ratio((second - first * scale) ** 2, spread).sum(axis=1)
    freedom = np.count_nonzero(spread, axis=1) - 1.0
    return _over_pairs("Standardised statistic", pair_names(real), _ratio(statistic, freedom))


def _flat_tables(comparison: Comparison) -> tuple[Sample, Integers, Integers]:
    tables = samples(comparison)
    first, second = (comparison.once(pair_tables, table) for table in tables)
    return tables[0], first.reshape(len(first), -1), second.reshape(len(second), -1)


def _over_pairs(heading: str, names: list[str], values: Floats) -> Finding:
    rows = [(names[i], values[i]) for i in np.argsort(-values, kind="stable")[:LISTED_PAIRS]]
    return Finding(
        value=float(values.mean()),
        reason=f"The largest of {len(names):,} is for {rows[0][0]} ({figure(rows[0][1])})."
        if values.any()
        else "No pair differs.",
        details=(detail("Pairs, worst first", ("Pair", heading), rows),),
    )


_metric = partial(Metric, area="fidelity", sizing="matched", rows=_ROWS, columns=_COLUMNS)

METRICS = (
    _metric(
        "correlation_similarity",
        "Correlations",
        reading="1 minus half the mean gap between the tables' correlations: 1 is identical.",
        measure=correlation_similarity,
    ),
    _metric(
        "discrete_pair_divergence",
        "Pairwise Kullback-Leibler, categories",
        reading="The information lost in tables of two categories: 0 is none.",
        measure=partial(pairwise_divergence, numeric=False),
    ),
    _metric(
        "continuous_pair_divergence",
        "Pairwise Kullback-Leibler, numbers",
        reading="The information lost in binned tables of two numbers: 0 is none.",
        measure=partial(pairwise_divergence, numeric=True),
    ),
    _metric(
        "voas_williamson",
        "Voas-Williamson",
        reading="The misfit of two-column tables as a multiple of chance: under 3 is good, and"
        " under 10 acceptable.",
        measure=voas_williamson,
    ),
)
