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
    edges: Floats
    if not isinstance(fact, Values) and (others.all() or (numbers == numbers[0]).all()):
        return Hint(name, (), np.empty(0), 0)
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
    outcomes = _standardised([_features(values.take(rows)) for values in targets])
    some = facts.take(rows)
    features = [_features(some.get(name)) for name in names]
    correlations = np.abs(_standardised(features) @ outcomes.T).max(axis=1, initial=0)
    strengths = np.zeros(len(names))
    np.maximum.at(strengths, np.repeat(range(len(names)), list(map(len, features))), correlations)
    return [names[place] for place in np.sort(np.argsort(strengths, kind="stable")[-slots:])]


def _features(fact: Fact) -> Floats:
    """The number, and the commonest labels."""
    features = numbers_in(fact)[None]
    if isinstance(fact, Values) and fact.levels:
        commonest = np.argsort(-np.bincount(fact.labels + 1, minlength=2)[1:])[:_SCREENED_LEVELS]
        return np.vstack([features, fact.labels == commonest[:, None]])
    return features


def _standardised(features: list[Floats]) -> Floats:
    """Rows whose products are correlations. A missing number counts as the mean."""
    rows = np.cbrt(np.vstack(features, dtype=np.float32))
    known = ~np.isnan(rows)
    means = np.sum(rows, axis=1, where=known, dtype=float) / np.maximum(known.sum(axis=1), 1)
    rows = np.where(known, rows - means[:, None].astype(np.float32), 0)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)
