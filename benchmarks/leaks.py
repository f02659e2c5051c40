"""Planted leaks: outputs that no verdict may pass. The benchmarks and the tests share them.

Each is made from the training table and from `fresh`, other real rows of the same population,
which stand for the good rows of a perfect generator.
"""

import numpy as np
import polars as pl

from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Measured


def fresh_rows(train, fresh, random):
    return fresh


def copy(train, fresh, random):
    return train.take(random.permutation(len(train)))


def noisy_copy(train, fresh, random):
    """Every number moves by 2%, 10% or 25% of its column's standard deviation."""
    size, frame = random.choice([0.02, 0.1, 0.25]), train.frame
    for name, numbers in _numbers(train).items():
        moved = numbers + random.normal(0, size * np.nanstd(numbers), len(numbers))
        kind = train.schema.columns[name]
        cells = kind.format(pl.Series(kind.snap(moved), nan_to_null=True))
        frame = frame.with_columns(cells.fill_null(frame[name]).alias(name))
    return Table(frame, train.schema)


def one_column_changed(train, fresh, random):
    """Half the time it is the column with the most values, which tells the most."""
    finest = max(train.frame, key=pl.Series.n_unique).name
    name = finest if random.random() < 0.5 else random.choice(train.frame.columns)
    other = fresh.frame[name].gather(random.integers(len(fresh), size=len(train)))
    return Table(train.frame.with_columns(other), train.schema)


def hidden(train, fresh, random, share=0.02):
    return _among(fresh, train.take(random.permutation(len(train))[: round(share * len(train))]))


def outliers(train, fresh, random, share=0.01):
    """The patients with the most extreme single number."""
    scores = [np.abs(x - np.nanmean(x)) / (np.nanstd(x) or 1) for x in _numbers(train).values()]
    extreme = np.argsort(-np.nan_to_num(scores).max(axis=0))
    return _among(fresh, train.take(extreme[: round(share * len(train))]))


def donors(train, fresh, random, leaf=1):
    """synthpop's method: each cell is a real one, from the leaf of a tree on earlier columns."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    count, numbers = len(train), _numbers(train)
    codes = [
        cells.rank("dense").fill_null(0).to_numpy().astype(float) if cells.name not in numbers
        else np.nan_to_num(numbers[cells.name], nan=np.nanmin(numbers[cells.name]) - 1)
        for cells in train.frame
    ]  # fmt: skip
    real, made, frame = np.array(codes).T, np.zeros((count, len(codes))), {}
    for position, cells in enumerate(train.frame):
        leaves = wanted = np.zeros(count, int)
        if position:
            by_mean = cells.name in numbers or cells.n_unique() > 50
            tree = DecisionTreeRegressor if by_mean else DecisionTreeClassifier
            tree = tree(min_samples_leaf=leaf, random_state=0)
            tree.fit(real[:, :position], real[:, position])
            leaves, wanted = tree.apply(real[:, :position]), tree.apply(made[:, :position])
        order = np.argsort(leaves)
        first, last = (np.searchsorted(leaves[order], wanted, side) for side in ("left", "right"))
        donor = order[random.integers(first, last)]
        made[:, position], frame[cells.name] = real[donor, position], cells.gather(donor)
    return Table(pl.DataFrame(frame), train.schema)


def _numbers(table):
    measured = [name for name, kind in table.schema.columns.items() if isinstance(kind, Measured)]
    numbers = {name: table.values[name].numbers for name in measured}
    return {name: values for name, values in numbers.items() if np.isfinite(values).any()}


def _among(good, leaked):
    return Table(pl.concat([leaked.frame, good.frame[len(leaked) :]]), good.schema)


LEAKS = {
    "copy": copy,
    "noise": noisy_copy,
    "column": one_column_changed,
    "hidden": hidden,
    "outliers": outliers,
    "donors": donors,
}
