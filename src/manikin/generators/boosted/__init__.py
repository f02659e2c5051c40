"""The default method: each variable is a few yes-or-no decisions. See docs/method.md."""

from typing import Annotated

import msgspec
import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows
from manikin.generators.base import Fitted, Generator
from manikin.generators.boosted.conditional import Conditional
from manikin.generators.boosted.learner import Learner
from manikin.generators.boosted.moments import plain_terms
from manikin.generators.boosted.terms import build_terms
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import track
from manikin.runtime.randomness import stream

# A sample this many times the real table has so little noise of its own that balancing is wasted.
_AMPLE = 4


class FittedBoosted(Fitted, frozen=True, tag="boosted"):
    conditionals: list[Conditional]
    balance_up_to: int

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        balanced = canvas.wanted <= self.balance_up_to
        for conditional in self.conditionals:
            canvas.put(conditional.draw(canvas, random, balanced=balanced))


class Boosted(Generator, frozen=True, kw_only=True, tag="boosted"):
    trees: Annotated[int, msgspec.Meta(ge=0, le=2000)] = 150
    learning_rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.3
    leaf_patients: Annotated[int, msgspec.Meta(ge=MIN_PATIENTS, le=10**6)] = 20
    predictors: Annotated[int, msgspec.Meta(ge=1)] = 16

    def fit(self, rows: EncodedRows, seed: int) -> FittedBoosted:
        terms = build_terms(rows, stream(seed, "terms"))
        leaf_rows = int(self.leaf_patients * rows.rows_per_patient)
        learner = Learner(
            rows,
            terms,
            plain_terms(rows),
            self.predictors,
            self.trees,
            self.learning_rate,
            leaf_rows,
        )
        # The last variables have the most predictors, so starting with them evens out the cores.
        learned = parallel_map(
            lambda index: learner.learn(index, stream(seed, "boosted", index)),
            reversed(rows.targets),
        )
        conditionals = list(track(learned, "Fitting", len(rows.targets)))[::-1]
        return FittedBoosted(conditionals, _AMPLE * round(len(rows), -1))
