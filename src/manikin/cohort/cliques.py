"""Orders the features, and finds the few that each must be drawn in view of: a junction tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod

import numpy as np

from manikin.cohort.profile import Profile
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.errors import ManikinError
from manikin.schema.rules.syntax import columns_in, parse

MAX_COMBINATIONS = 1_000_000


@dataclass(eq=False)
class Clique:
    """A feature, and the chance of each combination of it with those that it is drawn given."""

    names: tuple[str, ...]  # in the order of drawing: the diagnosis first, the feature last
    chances: Floats  # one axis for each name
    children: list["Clique"] = field(default_factory=list)

    @property
    def feature(self) -> str:
        return self.names[-1]

    def combinations(self) -> dict[str, Integers]:
        grid = np.indices(self.chances.shape, np.int32).reshape(len(self.names), -1)
        return dict(zip(self.names, grid, strict=True))

    def descendants(self) -> Iterator["Clique"]:
        """Itself too. Parents come first."""
        yield self
        for child in self.children:
            yield from child.descendants()

    def absorb(self, child: "Clique") -> None:
        self.chances *= np.expand_dims(child.chances.sum(-1), self._unshared(child))

    def tell(self, child: "Clique") -> None:
        """Make the child agree with it on the features that they share."""
        own = self.chances.sum(self._unshared(child))
        child.chances *= ratio(own, child.chances.sum(-1))[..., None]

    def hear(self, child: "Clique") -> None:
        axes = self._unshared(child)
        self.chances *= np.expand_dims(ratio(child.chances.sum(-1), self.chances.sum(axes)), axes)

    def _unshared(self, child: "Clique") -> tuple[int, ...]:
        return tuple(axis for axis, name in enumerate(self.names) if name not in child.names)


def ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 1e-200)


def named_in(condition: str) -> set[str]:
    return set(columns_in(parse(condition))) if condition else set()


def plan_cliques(profile: Profile) -> list[Clique]:
    """In the order of drawing."""
    ties = _eliminate(profile)
    order = [profile.column, *reversed(ties)]
    cliques: dict[str, Clique] = {}
    for name in order[1:]:
        names = tuple(sorted(ties[name], key=order.index))
        cliques[name] = Clique(names, np.ones([len(profile.features[n].texts) for n in names]))
        if len(names) > 2:
            cliques[names[-2]].children.append(cliques[name])
    return list(cliques.values())


def _eliminate(profile: Profile) -> dict[str, set[str]]:
    """Each feature with those it is tied to, last drawn first. The cheapest is taken each time."""
    needs = {
        name: set().union(*(named_in(figure.when) for figure in figures))
        for name, figures in profile.figures.items()
    }
    scopes = [named_in(rule.holds) for rule in profile.rules]
    scopes += [{name, *others} for name, others in needs.items()]
    ties = {name: {profile.column}.union(*(s for s in scopes if name in s)) for name in needs}
    done = {}

    def size(name: str) -> int:
        return prod(len(profile.features[other].texts) for other in ties[name])

    while ties:
        awaited = set().union(*(needs[name] for name in ties))
        if not (free := [name for name in reversed(ties) if name not in awaited]):
            circle = ", ".join(name for name in ties if needs[name] & ties.keys())
            raise ManikinError(f"The figures of {circle} depend on each other. Remove a `when`.")
        if size(name := min(free, key=size)) > MAX_COMBINATIONS:
            raise ManikinError(
                f"The rules tie together {', '.join(sorted(ties[name]))}, which have more than "
                f"{MAX_COMBINATIONS:,} combinations. Split a rule, or give fewer decimals."
            )
        done[name] = ties.pop(name)
        for other in done[name] & ties.keys():
            ties[other] = (ties[other] | done[name]) - {name}
    return done
