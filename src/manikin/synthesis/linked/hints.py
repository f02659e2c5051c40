"""Facts as the context that a generator sees. Each symbol is one that five patients have."""

from collections.abc import Iterable

import msgspec
import numpy as np

from manikin.encoding.binning import learn_edges
from manikin.encoding.variables import Symbols, Variable
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Floats, Integers
from manikin.schema.values import NO_LABEL, Values
from manikin.synthesis.linked.facts import Fact, Facts, Levels, as_values, numbers_in, places_in

_MOST_LEVELS = 200
_SCREENED_ROWS = 4000
_SCREENED_LEVELS = 6
_BACKGROUND = 6, 32  # the fewest and the most facts of the background that are shown
_PATIENTS_A_FACT = 4


class Hint(msgspec.Struct, frozen=True):
    """Either labels, or bins of numbers. One more symbol may stand for all else."""

    name: str
    levels: Levels
    edges: Floats
    other: int  # the symbol for any other label, or for no number

    @property
    def size(self) -> int:
        return max(len(self.levels) or len(self.edges) + 1, self.other + 1)

    def variable(self) -> Variable:
        positions = np.full(self.size, np.nan)
        if len(self.edges):
            reach = np.diff(self.edges[:2]).sum() or 1
            positions[: len(self.edges) + 1] = np.append(self.edges[0] - reach, self.edges)
        return Variable(positions)

    def symbols(self, fact: Fact) -> Symbols:
        if self.levels:
            places = places_in(as_values(fact), self.levels)
            return np.where(places == NO_LABEL, self.other, places).astype(np.uint8)
        numbers = numbers_in(fact)
        bins = np.searchsorted(self.edges, numbers, side="right")
        return np.where(np.isnan(numbers), self.other, bins).astype(np.uint8)


def learn_hints(facts: Facts, targets: Iterable[Values], patients: Integers) -> list[Hint]:
    slots = int(np.clip(len(np.unique(patients)) // _PATIENTS_A_FACT, *_BACKGROUND))
    names = [*_most_telling(facts, targets, slots), *facts.names("core")]
    hints = (_learn_hint(name, facts.get(name), patients) for name in names)
    return [hint for hint in hints if hint.size > 1]


def common_levels(values: Values, patients: Integers) -> Levels:
    """The labels that five patients have, those of the most patients first."""
    counts = count_patients(values.labels + 1, len(values.levels) + 1, patients)[1:]
    order = np.argsort(-counts, kind="stable")[: (counts >= MIN_PATIENTS).sum()]
    return tuple(values.levels[place] for place in order)


def _learn_hint(name: str, fact: Fact, patients: Integers) -> Hint:
    numbers = numbers_in(fact)
    others = np.isnan(numbers)
    if isinstance(fact, Values) and others.all():
        levels, edges = common_levels(fact, patients)[:_MOST_LEVELS], np.empty(0)
        others, size, usual = places_in(fact, levels) == NO_LABEL, len(levels), 0
    else:
        levels, edges = (), learn_edges(numbers, patients)
        size, usual = len(edges) + 1, len(edges) // 2
    apart = all(len(np.unique(patients[side])) >= MIN_PATIENTS for side in (others, ~others))
    return Hint(name, levels, edges, size if apart else usual)


def _most_telling(facts: Facts, targets: Iterable[Values], slots: int) -> list[str]:
    names = facts.names("background")
    if len(names) <= slots:
        return names
    rows = np.arange(0, len(facts), len(facts) // _SCREENED_ROWS + 1)
    outcomes = np.vstack([_features(values.take(rows)) for values in targets])
    some = facts.take(rows)
    strengths = [np.abs(_features(some.get(name)) @ outcomes.T).max(initial=0) for name in names]
    return [names[place] for place in np.sort(np.argsort(strengths, kind="stable")[-slots:])]


def _features(fact: Fact) -> Floats:
    """Rows of length 1 whose products are correlations: the number, and the commonest labels."""
    numbers = np.cbrt(numbers_in(fact))
    known = ~np.isnan(numbers)
    rows = [np.where(known, numbers - numbers[known].mean(), 0)] if known.any() else []
    if isinstance(fact, Values):
        counts = np.bincount(fact.labels + 1, minlength=1)[1:]
        rows += [fact.labels == label for label in np.argsort(-counts)[:_SCREENED_LEVELS]]
    features = np.array(rows, np.float32).reshape(-1, len(numbers))
    features -= features.mean(axis=1, keepdims=True)
    return features / (np.linalg.norm(features, axis=1, keepdims=True) + 1e-6)
