"""synthpop's method, as a baseline: one deep tree a column. A leaf keeps counts, not donors."""

from typing import Annotated

import msgspec
import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows, Symbols
from manikin.generators.base import Fitted, Generator
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Integers
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import track
from manikin.runtime.randomness import derive_seed

_LEAF = -1
_MOST_CLASSES = 32


class Tree(msgspec.Struct, frozen=True):
    features: Integers
    thresholds: Integers
    children: Integers  # nodes by (at most the threshold, above it)
    # One entry for each symbol that a leaf holds, by leaf:
    leaves: Integers
    symbols: Integers
    counts: Integers

    def draw(self, earlier: Symbols, random: np.random.Generator) -> Symbols:
        nodes = np.zeros(earlier.shape[1], np.int64)
        rows = np.arange(len(nodes))
        while len(rows := rows[self.children[nodes[rows], 0] != _LEAF]):
            at = nodes[rows]
            above = earlier[self.features[at], rows] > self.thresholds[at]
            nodes[rows] = self.children[at, above.astype(int)]
        totals = np.bincount(self.leaves, self.counts).astype(np.int64)
        spots = (np.cumsum(totals) - totals)[nodes] + random.integers(totals[nodes])
        entries = np.searchsorted(np.cumsum(self.counts), spots, side="right")
        return self.symbols[entries].astype(np.uint8)


class FittedCart(Fitted, frozen=True, tag="cart"):
    trees: list[Tree]

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        for tree in self.trees:
            canvas.put(tree.draw(canvas.symbols, random))


class Cart(Generator, frozen=True, kw_only=True, tag="cart"):
    leaf_patients: Annotated[int, msgspec.Meta(ge=MIN_PATIENTS)] = MIN_PATIENTS

    def fit(self, rows: EncodedRows, seed: int) -> FittedCart:
        leaf_rows = int(np.ceil(self.leaf_patients * rows.rows_per_patient))
        trees = parallel_map(lambda index: _grow(rows, index, leaf_rows, seed), rows.targets)
        return FittedCart(list(track(trees, "Fitting", len(rows.targets))))


def _grow(rows: EncodedRows, index: int, leaf_rows: int, seed: int) -> Tree:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    variable, target = rows.variables[index], rows.symbols[index]
    earlier = rows.symbols[:index].T if index else np.zeros((len(rows), 1))
    if variable.ordered.any():
        learner = DecisionTreeRegressor
        ranks = np.where(variable.ordered, np.linspace(0, 1, variable.size), 0.5)
        outcome = np.column_stack([ranks, ~variable.ordered])[target]
    else:
        learner = DecisionTreeClassifier
        commonness = np.argsort(np.argsort(-rows.counts[index], kind="stable"))
        outcome = np.minimum(commonness, _MOST_CLASSES)[target]
    state = derive_seed(seed, "cart", index) % 2**32
    fitted = learner(min_samples_leaf=leaf_rows, random_state=state).fit(earlier, outcome)
    cells, counts = np.unique(fitted.apply(earlier) * variable.size + target, return_counts=True)
    nodes = fitted.tree_
    return Tree(
        features=nodes.feature.copy(),
        thresholds=np.floor(nodes.threshold).astype(np.int16),
        children=np.column_stack([nodes.children_left, nodes.children_right]),
        leaves=cells // variable.size,
        symbols=cells % variable.size,
        counts=counts,
    )
