"""synthpop's method on scikit-learn: `fit TABLE MODEL` or `sample MODEL OUTPUT ROWS`.

It draws real donors, so its model is the real table: `fit` copies it and `sample` grows the trees.
"""

import shutil
import sys

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

LEAF_ROWS = 5


def encode(cells):
    """The column as predictors, and whether it is numeric."""
    numbers = pd.to_numeric(cells, errors="coerce")
    if numbers.notna().sum() == cells.notna().sum() > 0:
        return numbers.fillna(numbers.min() - numbers.std(ddof=0) - 1).to_numpy(), True
    return pd.factorize(cells, sort=True)[0], False


def pick_donors(real_leaves, new_leaves, random):
    order = np.argsort(real_leaves)
    starts = np.searchsorted(real_leaves[order], new_leaves)
    stops = np.searchsorted(real_leaves[order], new_leaves, side="right")
    return order[random.integers(starts, stops)]


def synthesize(table, rows, random):
    real, new, output = [np.zeros(len(table))], [np.zeros(rows)], {}
    for name, cells in table.items():
        target, numeric = encode(cells)
        learner = DecisionTreeRegressor if numeric else DecisionTreeClassifier
        tree = learner(min_samples_leaf=LEAF_ROWS, random_state=0).fit(np.array(real).T, target)
        donors = pick_donors(tree.apply(np.array(real).T), tree.apply(np.array(new).T), random)
        real.append(target)
        new.append(target[donors])
        output[name] = cells.to_numpy()[donors]
    return pd.DataFrame(output)


match sys.argv[1:]:
    case ["fit", table, model]:
        shutil.copy(table, model)
    case ["sample", model, output, count]:
        table = pd.read_csv(model, dtype=str, keep_default_na=False, na_values=[""])
        synthesize(table, int(count), np.random.default_rng(0)).to_csv(output, index=False)
    case _:
        sys.exit(__doc__)
