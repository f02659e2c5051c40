"""Grows a base set with a generator, after topping up its small class as Sliman et al. did."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import structs

from manikin.cohort.cliques import ratio
from manikin.cohort.profile import Profile, holds_in
from manikin.files.source import Storage
from manikin.generators.neural.base import Neural
from manikin.generators.registry import AnyGenerator
from manikin.runtime.arrays import Floats, Integers, sum_by
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import derive_seed, stream
from manikin.schema.dataset import LONE_TABLE, Dataset, Table
from manikin.schema.kinds import Number
from manikin.synthesis.continuing import continue_model
from manikin.synthesis.fitting import fit_model
from manikin.synthesis.model import Model

_MOST_POOLS, _LEAST_POOL, _POOL_TIMES = 50, 4_000, 6
_BANDS, _SWEEPS = 8, 15
_EPOCHS, _BALANCED_EPOCHS, _MOST_STEPS = 500, 1_000, 5_000


class Run(NamedTuple):
    drawn: pl.DataFrame  # as the method gave them
    raked: pl.DataFrame  # as many, with the base set's shares


@dataclass(frozen=True)
class Augmenter:
    profile: Profile
    generator: AnyGenerator
    small_class: str | None
    base: pl.DataFrame
    seed: int

    @property
    def continues(self) -> bool:
        return isinstance(self.generator, Neural)

    def members(self, frame: pl.DataFrame) -> pl.Series:
        assert self.small_class
        return pl.Series(holds_in(Table(frame, self.profile.schema), self.small_class))

    def candidates(self) -> pl.DataFrame:
        """New rows of the small class: enough to make it half of the whole."""
        members = int(self.members(self.base).sum()) if self.small_class else 0
        if not members or 2 * members >= len(self.base):
            return self.base.clear()
        model = self._fit(self.base, derive_seed(self.seed, "first"), _EPOCHS)
        found, wanted = self.base.clear(), len(self.base) - 2 * members
        for number in range(_MOST_POOLS):
            pool = model.sample_table(_LEAST_POOL, derive_seed(self.seed, "pool", number)).frame
            if len(found := found.vstack(pool.filter(self.members(pool)))) >= wanted:
                return found.head(wanted)
        raise ManikinError(
            f"{self.generator.name} makes almost no row where {self.small_class}. "
            "Choose another method, or add --rebalance none."
        )

    def runs(self, added: pl.DataFrame) -> Callable[[int, int], Run]:
        """Gives a function of a run's number and size. Each run trains anew, with its own seed."""
        balanced, start = pl.concat([self.base, added]), None
        if len(added) and self.continues:
            start = self._fit(balanced, self.seed, _BALANCED_EPOCHS)

        def run(number: int, rows: int) -> Run:
            seed = derive_seed(self.seed, "run", number)
            if start:
                budget = self._budget(self.base, _EPOCHS)
                model = continue_model(start, self._dataset(self.base), seed, budget)
            else:
                model = self._fit(balanced, seed, _EPOCHS)
            pool = model.sample_table(max(_POOL_TIMES * rows, _LEAST_POOL), seed).frame
            chosen = like_base(pool, self.base, self.profile, rows, stream(seed, "restore"))
            return Run(pool.head(rows), pool[chosen])

        return run

    def _dataset(self, frame: pl.DataFrame) -> Dataset:
        return Dataset({LONE_TABLE: Table(frame, self.profile.schema)}, describes_real_people=False)

    def _budget(self, frame: pl.DataFrame, epochs: int) -> dict[str, int]:
        """The paper's epochs, unless the user has set the steps."""
        if not isinstance(self.generator, Neural) or self.generator.steps:
            return {}
        return {"steps": min(epochs * len(frame) // self.generator.batch + 1, _MOST_STEPS)}

    def _fit(self, frame: pl.DataFrame, seed: int, epochs: int) -> Model:
        generator = structs.replace(self.generator, **self._budget(frame, epochs))
        return fit_model(self._dataset(frame), generator, {LONE_TABLE: Storage()}, seed)


def like_base(
    pool: pl.DataFrame, base: pl.DataFrame, profile: Profile, rows: int, random: np.random.Generator
) -> Integers:
    """Rows of the pool that have the base set's shares, chosen by raking."""
    margins = []
    for name, feature in profile.features.items():
        own, theirs = feature.codes(pool[name]), feature.codes(base[name])
        if isinstance(feature.kind, Number):
            cuts = np.unique(np.quantile(theirs, np.linspace(0, 1, _BANDS + 1)[1:-1]))
            own, theirs = np.digitize(own, cuts), np.digitize(theirs, cuts)
        margins.append((own, np.bincount(theirs, minlength=int(own.max()) + 1) / len(base)))
    weights: Floats = np.ones(len(pool))
    for _ in range(_SWEEPS):
        for own, wanted in reversed(margins):
            # The floor keeps a row whose value only the added rows have from being worth nothing.
            weights *= ratio(wanted + 1e-6, sum_by(own, weights, len(wanted)))[own]
    # Taken at even steps in the order of the columns, so that chance moves the shares little.
    order = np.lexsort([own for own, _ in reversed(margins)])
    spots = (np.arange(rows) + random.random()) / rows * weights.sum()
    chosen = np.searchsorted(np.cumsum(weights[order]), spots).clip(max=len(pool) - 1)
    return random.permutation(order[chosen])
