"""Which edges each kind of fairness removes."""

import numpy as np

from manikin.generators.causal import Causal
from manikin.generators.causal.graph import Edge
from manikin.generators.causal.scoring import Scorer

# In a large table nearly everything depends a little on a protected column, so cutting every open
# path would leave the target no cause. Weaker causes stay, and what they leave is levelled.
_PROXY = 0.2  # a correlation with a protected column


def unfair_edges(
    edges: list[Edge], settings: Causal, scorer: Scorer, names: list[str]
) -> list[Edge]:
    """`names` are those of the scorer's variables."""
    if settings.fairness == "none":
        return []
    target, protected = settings.target, set(settings.protected)
    if not settings.levels:
        # An effect of both would tie the target to the protected column for whoever knows it.
        tying = protected | {effect for cause, effect in edges if cause in protected}
        return [
            (a, b)
            for a, b in edges
            if (b == target and a in protected) or (a == target and b in tying)
        ]
    given = [names.index(name) for name in settings.strata]
    unfair = np.zeros(len(names), bool)
    for name in protected:
        unfair |= scorer.correlations(names.index(name), given) > _PROXY
    barred = protected | {names[i] for i in np.flatnonzero(unfair)} - set(settings.strata)
    return [(a, b) for a, b in edges if a == target or (b == target and a in barred)]
