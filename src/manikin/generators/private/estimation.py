"""The graphical model that agrees best with some noisy tables. It reads no real row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from manikin.generators.private.junction import Conditional, JunctionTree
from manikin.generators.private.queries import Query, variables_of
from manikin.runtime.arrays import Floats, Integers

_SLACK, _LEAST_SLACK = 0.25, 0.08


@dataclass
class Measurement:
    query: Query
    counts: Floats
    variances: Floats
    weights: Floats  # the model's log-potentials on its cells, kept for the next fit to start from


class Estimator:
    """Maximum likelihood with noisy counts, where a cell's variance holds its weight back.

    That is the convex dual of least squares with a pull towards the most even distribution, and
    so the model that Private-PGM (McKenna, Sheldon and Miklau, 2019) seeks by mirror descent.
    """

    def __init__(
        self, priors: Sequence[Floats], measurements: Sequence[Measurement], total: float
    ) -> None:
        from scipy import sparse

        self._measurements, self._total = measurements, total
        cliques = [variables_of(one.query) for one in measurements]
        self.tree = tree = JunctionTree([len(prior) for prior in priors], cliques)
        self._starts = np.cumsum([0, *(node.cells for node in tree.nodes)])
        self._offsets = np.cumsum([0, *(len(one.counts) for one in measurements)])
        self._prior = np.concatenate(
            [np.log(priors[node.variable]).repeat(node.shape[1]) for node in tree.nodes]
        )
        rows, columns = map(
            np.concatenate, zip(*map(self._places, range(len(cliques))), strict=True)
        )
        shape = self._starts[-1], self._offsets[-1]
        self._spread = sparse.csc_array((np.ones(len(rows)), (rows, columns)), shape)

    def fit(self, steps: int) -> list[Conditional]:
        """Improves each measurement's weights, and gives the model in the order of drawing."""
        from scipy.optimize import minimize

        counts = np.concatenate([one.counts for one in self._measurements])
        variances = np.concatenate([one.variances for one in self._measurements])
        slack = _SLACK * np.minimum(np.sqrt(variances), counts) + _LEAST_SLACK
        scales = 1 / np.sqrt(counts + np.sqrt(variances) / 3 + 1)
        gather = self._spread.T

        def loss(scaled: Floats) -> tuple[float, Floats]:
            weights = scaled * scales
            log_sum, _, marginals = self._infer(weights)
            expected = self._total * (gather @ np.concatenate([m.ravel() for m in marginals]))
            value = self._total * log_sum + weights @ (slack * weights / 2 - counts)
            return value, (expected - counts + slack * weights) * scales

        start = np.concatenate([one.weights for one in self._measurements]) / scales
        options = {"maxiter": steps, "maxcor": 6, "ftol": 1e-10}
        weights = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x * scales
        for one, own in zip(
            self._measurements, np.split(weights, self._offsets[1:-1]), strict=True
        ):
            one.weights = own
        tables = zip(self.tree.nodes, self._infer(weights)[1], strict=True)
        return [Conditional(n.variable, n.given, t.astype(np.float32)) for n, t in tables][::-1]

    def _infer(self, weights: Floats) -> tuple[float, list[Floats], list[Floats]]:
        logs = self._prior + self._spread @ weights
        return self.tree.infer(
            [logs[a:b] for a, b in zip(self._starts, self._starts[1:], strict=False)]
        )

    def _places(self, index: int) -> tuple[Integers, Integers]:
        """The cells of a measurement's node, and the measured cell in which each lies."""
        query = self._measurements[index].query
        home = self.tree.home(variables_of(query))
        symbols = self.tree.symbols_at(home)
        cells = np.ravel_multi_index(
            [view.groups[symbols[view.variable]] for view in query], [view.size for view in query]
        )
        return np.arange(self._starts[home], self._starts[home + 1]), cells + self._offsets[index]
