"""Select, measure, estimate: the loop that `mst` and `aim` share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from manikin.encoding.variables import Symbols
from manikin.generators.private.agreement import PooledMargins, scaled_to
from manikin.generators.private.base import PrivateRows
from manikin.generators.private.denoising import denoise
from manikin.generators.private.estimation import Estimator, Measurement
from manikin.generators.private.junction import Conditional, draw_rows, size_of
from manikin.generators.private.queries import (
    Query,
    View,
    cell_count,
    cells_of,
    tabulate,
    variables_of,
    views_of,
)
from manikin.privacy.accountant import Accountant, sigma_for
from manikin.runtime.arrays import Flags, Floats, Integers

_SELECTION_SHARE = 0.15
_DRAWN_ROWS = 2_000, 24_000
_ROUND_STEPS, _FINAL_STEPS = 20, 120
_SMALL_CELL, _LOUD = 0.02, 85
# In standard deviations of the noise:
_TRIPLE_COST = 2.5
_NOISE_COST, _EMPTY_COST = 0.85, 0.1  # of measuring a cell, and one that should be empty


@dataclass(frozen=True)
class Candidates:
    """Every base, joined with every view."""

    bases: list[Query]
    scores: Integers  # bases by views; not public
    allowed: Flags


class Search:
    def __init__(
        self,
        rows: PrivateRows,
        accountant: Accountant,
        random: np.random.Generator,
        target: int | None = None,
    ) -> None:
        """Tables that have the variable `target` count double."""
        from scipy import sparse

        self._real, self._accountant, self._random = rows.symbols, accountant, random
        self._total, self._target = accountant.patients, target
        self._margins = PooledMargins(rows.margins, self._total)
        by_variable = [
            views_of(index, variable, margin.counts)
            for index, (variable, margin) in enumerate(
                zip(rows.variables, rows.margins, strict=True)
            )
        ]
        self._full = [own[0] for own in by_variable]
        self.views = [view for own in by_variable for view in own]
        self._owners = np.array([view.variable for view in self.views])
        self._sizes = np.array([view.size for view in self.views])
        # Adds up the symbols of all the variables into the groups of all the views.
        self._to_views = sparse.block_diag(
            [np.hstack([np.eye(v.size)[v.groups] for v in own]) for own in by_variable], "csr"
        )
        self._real_tables: dict[tuple[int, ...], Floats] = {}
        self.measurements = [
            Measurement((view,), margin.counts, margin.variances, np.zeros(view.size))
            for view, margin in zip(self._full, rows.margins, strict=True)
        ]
        self._refit(0)

    def round(self, bases: list[Query], tables: int, rho: float, most_cells: float) -> None:
        """Measures up to so many tables, each at the price `rho`, and fits the model again."""
        selecting, measuring = _SELECTION_SHARE * rho, (1 - _SELECTION_SHARE) * rho
        drawn = draw_rows(self._model, int(np.clip(self._total, *_DRAWN_ROWS)), self._random)
        room = max(most_cells - self._tree.cells, 0)
        candidates = self._candidates(bases, drawn, sigma_for(measuring), room)
        if self._target is not None:
            candidates.scores[~self._touching(bases, self._target)] //= 2
        # Triples are so many that one would often win by luck alone.
        triples = np.array([len(base) == 2 for base in bases])
        candidates.scores[triples] -= round(_TRIPLE_COST * sigma_for(selecting))
        for query in self._select(candidates, tables, selecting):
            cliques = [*(one.query for one in self.measurements), query]
            if size_of(self._tree.sizes, map(variables_of, cliques)) > max(
                most_cells, self._tree.cells
            ):
                continue  # `room` was only an estimate
            real = tabulate(query, self._real)
            noisy = self._accountant.measure(real, measuring, "Tables of counts")
            expected = tabulate(query, drawn) * self._total / drawn.shape[1]
            counts, variances = denoise(noisy, sigma_for(measuring), expected)
            self._margins.add(query, noisy, sigma_for(measuring))
            self.measurements.append(Measurement(query, counts, variances, np.zeros(len(real))))
        self._refit(_ROUND_STEPS)

    def coarser(self, view: View) -> list[View]:
        """The view, and those of its variable that have fewer groups."""
        return [v for v in self.views if v.variable == view.variable and v.size <= view.size]

    def finish(self) -> list[Conditional]:
        self._refit(_FINAL_STEPS)
        return self._model

    def _refit(self, steps: int) -> None:
        margins = self._margins.counts()
        for one in self.measurements:
            one.counts = scaled_to(margins, one.query, one.counts)
        estimator = Estimator(margins, self.measurements, self._total)
        self._tree, self._model = estimator.tree, estimator.fit(steps)

    def _select(self, candidates: Candidates, tables: int, rho: float) -> Iterator[Query]:
        """The scores know nothing of this round's choices, so these must not form a loop."""
        parts = np.arange(len(self._full))
        open_ = candidates.allowed.copy()
        for _ in range(tables):
            places = np.flatnonzero(open_)
            if not len(places):
                return
            scores = candidates.scores.ravel()[places]
            place = places[self._accountant.choose(scores, rho, "Choice of tables")]
            base, view = divmod(int(place), len(self.views))
            query = (*candidates.bases[base], self.views[view])
            joined = np.isin(parts, parts[list(variables_of(query))])
            parts[joined] = parts[query[0].variable]
            touched = [not b or joined[list(variables_of(b))].any() for b in candidates.bases]
            open_ &= ~np.outer(np.array(touched), joined[self._owners])
            yield query

    def _touching(self, bases: list[Query], variable: int) -> Flags:
        """Bases by views: whether the table has the variable."""
        in_base = np.array([variable in variables_of(base) for base in bases])
        return in_base[:, None] | (self._owners == variable)

    def _candidates(
        self, bases: list[Query], drawn: Symbols, sigma: float, room: float
    ) -> Candidates:
        """A table's score is the model's error on it, less the error that noise would bring."""
        scores, allowed = np.zeros((2, len(bases), len(self.views)), np.int64)
        starts = np.cumsum(self._sizes) - self._sizes
        model_tables: dict[tuple[int, ...], Floats] = {}
        weight = self._total / drawn.shape[1]
        # Where the noise is loud, small cells show little and are not favoured.
        small = self._total * max(_SMALL_CELL, (_LOUD * sigma / self._total) ** 2)
        for place, base in enumerate(bases):
            real = self._crossed(base, self._real, self._real_tables)
            # In whole numbers, so that rounding cannot add to what one patient moves.
            expected = np.rint(self._crossed(base, drawn, model_tables) * weight)
            noise = np.sqrt(sigma**2 + expected * weight)
            costs = np.rint(np.minimum(_NOISE_COST * noise, expected + noise * _EMPTY_COST))
            # An error says more in a small cell than in a large one.
            sixteenths = np.rint(16 * (1 + expected / small) ** -0.5)
            gains = (sixteenths * (np.abs(real - expected) - costs)).sum(axis=0)
            scores[place] = np.add.reduceat(gains, starts) // 16
            own = variables_of(base)
            # A pair is offered one way round.
            fresh = self._owners > own[0] if len(own) == 1 else ~np.isin(self._owners, own)
            cost = self._tree.growth(own)[self._owners]
            allowed[place] = fresh & (cost <= room)
        return Candidates(bases, scores, allowed > 0)

    def _crossed(
        self, base: Query, symbols: Symbols, known: dict[tuple[int, ...], Floats]
    ) -> Floats:
        """Counts of the base's cells by the groups of every view."""
        own = variables_of(base)
        full = tuple(self._full[variable] for variable in own)
        if own not in known:
            cells, size = cells_of(full, symbols), cell_count(full)
            tables = [
                np.bincount(row * np.int64(size) + cells, None, view.size * size).reshape(-1, size)
                for row, view in zip(symbols, self._full, strict=True)
            ]
            known[own] = (self._to_views.T @ np.concatenate(tables)).T
        table: Floats = known[own].reshape(*(view.size for view in full), -1)
        for axis, view in enumerate(base):
            grouped = np.tensordot(np.eye(view.size)[view.groups], table, (0, axis))
            table = np.moveaxis(grouped, 0, axis)
        return table.reshape(cell_count(base), -1)
