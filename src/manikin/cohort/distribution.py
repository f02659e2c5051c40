"""The one distribution that keeps every figure and every rule, and adds no other association.

It is found by iterative proportional fitting. Where there is none, the profile contradicts itself.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from manikin.cohort.cliques import Clique, named_in, plan_cliques, ratio
from manikin.cohort.figures import curve_chances
from manikin.cohort.profile import Profile
from manikin.runtime.arrays import Floats, Integers, sum_by
from manikin.runtime.errors import ManikinError
from manikin.schema.kinds import Number

TOLERANCE = 0.005  # a share that the rules move further than this is contradicted
_CLOSE_ENOUGH, _MOST_SWEEPS, _NEGLIGIBLE = 1e-4, 1_000, 1e-9
_MOST_WORK = 10**8  # combinations times sweeps


@dataclass(frozen=True)
class Conditional:
    """How one feature is drawn. A block is the patients of one diagnosis whom one figure covers."""

    names: tuple[str, ...]
    chances: Floats  # of the last name's values, given the others
    blocks: Integers  # given the others
    wanted: Floats  # the figure's shares, by block


class _Target:
    """A feature's figures, laid over its clique."""

    def __init__(self, clique: Clique, profile: Profile) -> None:
        self.clique, self.profile = clique, profile
        self.feature = profile.features[clique.feature]
        figures, size = profile.figures[clique.feature], len(self.feature.texts)
        codes = {name: grid[::size] for name, grid in clique.combinations().items()}
        diagnoses = codes[profile.column]
        chosen = np.full(len(diagnoses), len(figures))
        for place, figure in reversed(list(enumerate(figures))):
            applies = np.isin(profile.diagnoses, figure.diagnosis or profile.diagnoses)[diagnoses]
            chosen[applies & profile.holds(figure.when, codes) if figure.when else applies] = place
        pairs, blocks = np.unique(diagnoses * (len(figures) + 1) + chosen, return_inverse=True)
        self.diagnoses, places = divmod(pairs, len(figures) + 1)
        self.figures = [[*figures, None][place] for place in places]
        self.blocks = blocks.reshape(clique.chances.shape[:-1])
        self.cells = self.blocks[..., None] * size + np.arange(size)
        self.wanted = np.full((len(pairs), size), 1 / size)
        for block, own in enumerate(self.figures):
            if own and isinstance(own.given, np.ndarray):
                self.wanted[block] = own.given
        self.gaps: Floats = np.zeros(len(pairs))
        clique.chances *= self.wanted.take(self.cells)

    def reached(self) -> Floats:
        return sum_by(self.cells.ravel(), self.clique.chances.ravel()).reshape(self.wanted.shape)

    def complete(self) -> None:
        """Shapes each curve to the values that the rules leave open."""
        reached = self.reached()
        for block in np.flatnonzero(reached.any(axis=1)):
            if (figure := self.figures[block]) is None:
                raise ManikinError(
                    f"No figure gives {self.clique.feature} for all patients with "
                    f"{self.profile.diagnoses[self.diagnoses[block]]}. Add one, or add one with "
                    "no diagnosis to serve all that have none."
                )
            if not isinstance(figure.given, np.ndarray):
                assert isinstance(self.feature.kind, Number)
                free = np.flatnonzero(reached[block])
                span = slice(free[0], free[-1] + 1)
                self.wanted[block] = 0
                with figure.entry.reading("figure"):
                    values, step = self.feature.values.numbers[span], self.feature.kind.step
                    self.wanted[block, span] = curve_chances(figure.given, values, step)

    def fit(self) -> float:
        """Scales the clique to the figures. Returns how far off it was."""
        reached = self.reached()
        totals = reached.sum(axis=1, keepdims=True)
        self.clique.chances *= ratio(self.wanted * totals, reached).take(self.cells)
        misses = np.abs(ratio(reached, totals) - self.wanted) * (totals > _NEGLIGIBLE)
        self.gaps = misses.sum(axis=1) / 2
        return float(self.gaps.max())

    def contradiction(self, others: list["_Target"]) -> ManikinError:
        """Figures that are still pulled away in every sweep are those in conflict."""
        block = self.gaps.argmax()
        figure, diagnosis = self.figures[block], int(self.diagnoses[block])
        assert figure
        pulled = [o for o in others if (o.gaps[o.diagnoses == diagnosis] > TOLERANCE).any()]
        rivals = ", ".join(other.clique.feature for other in pulled if other is not self)
        said = f"{self.clique.feature} cannot be `{figure.entry['figure']}`"
        said += f" with the figures for {rivals}," * bool(rivals)
        cause = _contradiction(self.profile, self.clique, diagnosis, said)
        return ManikinError(f"{figure.entry.places['figure']}: {cause}")


def _contradiction(profile: Profile, clique: Clique, diagnosis: int, said: str) -> ManikinError:
    """Names the rules on this feature that forbid anything in this diagnosis."""
    binding = []
    for rule in profile.rules:
        if clique.feature in (names := sorted(named_in(rule.holds))):
            axes = [np.arange(len(profile.features[name].texts)) for name in names]
            codes = dict(zip(names, map(np.ravel, np.meshgrid(*axes)), strict=True))
            codes[profile.column] = np.full(len(codes[clique.feature]), diagnosis)
            if not profile.holds(rule.holds, codes).all():
                binding.append(f"`{rule.holds}`")
    return ManikinError(
        f"The profile contradicts itself. In {profile.diagnoses[diagnosis]}, {said} under "
        f"{' and '.join(binding[:4]) or 'the rules'}. Correct a figure or a rule."
    )


def fit_distribution(profile: Profile) -> list[Conditional]:
    """In the order of drawing."""
    cliques = plan_cliques(profile)
    targets = {clique: _Target(clique, profile) for clique in cliques}
    for rule in profile.rules:
        host = next(clique for clique in cliques if named_in(rule.holds) <= set(clique.names))
        host.chances *= profile.holds(rule.holds, host.combinations()).reshape(host.chances.shape)
    for clique in reversed(cliques):
        for child in clique.children:
            clique.absorb(child)
        _rescale(clique, profile)
    for root in (clique for clique in cliques if len(clique.names) == 2):
        _fit_tree(root, targets, profile)
    return [
        Conditional(c.names, ratio(c.chances, c.chances.sum(-1, keepdims=True)), t.blocks, t.wanted)
        for c, t in targets.items()
    ]


def _fit_tree(root: Clique, targets: Mapping[Clique, _Target], profile: Profile) -> None:
    own = [targets[clique] for clique in root.descendants()]
    _spread(root)
    for target in own:
        target.complete()
    size = sum(target.clique.chances.size for target in own)
    for _ in range(min(_MOST_SWEEPS, max(_MOST_WORK // size, 200))):
        gap = _sweep(root, targets)
        if gap < _CLOSE_ENOUGH or root.chances.sum(axis=1).min() < _NEGLIGIBLE:
            break
        _rescale(root, profile)
    if gap > TOLERANCE:
        raise max(own, key=lambda target: target.gaps.max()).contradiction(own)
    _spread(root)


def _sweep(clique: Clique, targets: Mapping[Clique, _Target]) -> float:
    gap = targets[clique].fit()
    for child in clique.children:
        clique.tell(child)
        gap = max(gap, _sweep(child, targets))
        clique.hear(child)
    return gap


def _spread(root: Clique) -> None:
    for clique in root.descendants():
        for child in clique.children:
            clique.tell(child)


def _rescale(clique: Clique, profile: Profile) -> None:
    """Each diagnosis gets a total of 1."""
    totals = clique.chances.sum(tuple(range(1, len(clique.names))), keepdims=True)
    if not totals.all():
        said = f"{clique.feature} can have no value"
        raise _contradiction(profile, clique, int(totals.argmin()), said)
    clique.chances /= totals


def best_guesses(
    profile: Profile, distribution: list[Conditional], codes: Mapping[str, Integers]
) -> Integers:
    """Each patient's likeliest diagnosis, by Bayes' rule. No classifier does better."""
    scores = np.zeros((len(profile.shares), len(codes[profile.column])))
    with np.errstate(divide="ignore"):
        for one in distribution:
            logs = np.moveaxis(np.log(one.chances), 0, -1)
            scores += logs[tuple(codes[name] for name in one.names[1:])].T
        return (scores + np.log(profile.shares)[:, None]).argmax(axis=0)
