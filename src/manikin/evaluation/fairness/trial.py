"""Two models, trained on real and on synthetic rows, that decide on the same real patients."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from manikin.evaluation.boosting import train_trees
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.fairness.groups import Favourable, Groups, find_favourable, find_groups
from manikin.evaluation.finding import NotApplicable
from manikin.evaluation.samples import Sample, drawn_rows, sample_of
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import Table

_ROWS = 25_000
_LEAST_PATIENTS = 30


@dataclass(frozen=True)
class Patients:
    """A table's sample, with each row's groups and outcome."""

    sample: Sample
    groups: dict[str, Integers]
    truth: Flags

    def take(self, rows: Flags | slice) -> "Patients":
        groups = {name: codes[rows] for name, codes in self.groups.items()}
        return Patients(self.sample.take(rows), groups, self.truth[rows])


@dataclass(frozen=True)
class Decider:
    score: Callable[[Sample], Floats]
    scores: Floats  # of the test rows
    threshold: float

    @property
    def decisions(self) -> Flags:
        return self.scores > self.threshold


@dataclass(frozen=True)
class Trial:
    groups: tuple[Groups, ...]
    favourable: Favourable
    test: Patients
    deciders: tuple[Decider, Decider]  # trained on real rows, and on synthetic ones
    basis: str


def groups_of(comparison: Comparison) -> list[Groups]:
    roles = comparison.roles
    if not roles.protected:
        raise NotApplicable("Each protected column varies between a patient's rows.")
    try:
        return [comparison.once(find_groups, comparison.real, n, roles) for n in roles.protected]
    except ManikinError as error:  # a split has fewer patients than the table that was checked
        raise NotApplicable(str(error)) from None


def favourable_of(comparison: Comparison) -> Favourable:
    if (target := comparison.roles.target) is None:
        raise NotApplicable("Name an outcome with --target, of which each patient has one.")
    try:
        return comparison.once(find_favourable, comparison.real, target, comparison.roles)
    except ManikinError as error:
        raise NotApplicable(str(error)) from None


def patients_of(comparison: Comparison, table: Table) -> Patients:
    """Those whose outcome is known."""
    drawn = comparison.once(drawn_rows, table, comparison.seed)
    sample, favourable = sample_of(comparison, table, None), favourable_of(comparison)
    return comparison.once(_patients, drawn, sample, favourable, *groups_of(comparison))


def trial_of(comparison: Comparison) -> Trial:
    tables = comparison.real, comparison.synthetic, comparison.holdout
    patients = (None if table is None else patients_of(comparison, table) for table in tables)
    return comparison.once(_run, *patients, favourable_of(comparison), *groups_of(comparison))


def _patients(drawn: Table, sample: Sample, favourable: Favourable, *groups: Groups) -> Patients:
    truth, known = favourable.of(drawn)
    return Patients(sample, {one.column: one.of(drawn) for one in groups}, truth).take(known)


def _run(
    real: Patients,
    synthetic: Patients,
    holdout: Patients | None,
    favourable: Favourable,
    *groups: Groups,
) -> Trial:
    if (test := holdout) is None:
        cut = len(real.sample.split(len(real.sample) * 2 // 3)[0])
        real, test = real.take(slice(cut)), real.take(slice(cut, None))
    size = min(len(real.sample), len(synthetic.sample), _ROWS)
    test = test.take(slice(_ROWS))
    if min(size, test.sample.patient_count) < _LEAST_PATIENTS:
        raise NotApplicable(
            f"It needs {_LEAST_PATIENTS} patients to train on, and as many to test."
        )
    first, second = (_train(one.take(slice(size)), test, favourable) for one in (real, synthetic))
    basis = (
        f"Each model learns {favourable.text} from {size:,} rows, and selects among "
        f"{len(test.sample):,} real ones at the real rate."
    )
    seen = " The generator saw those." * (holdout is None)
    return Trial(groups, favourable, test, (first, second), basis + seen)


def _train(train: Patients, test: Patients, favourable: Favourable) -> Decider:
    others = [i for i, one in enumerate(train.sample.columns) if one.name != favourable.column]
    seen = train.sample.keep(others)
    booster = train_trees(seen, seen.features, train.truth, objective="binary", num_leaves=8)

    def score(sample: Sample) -> Floats:
        return np.asarray(booster.predict(sample.keep(others).features, num_threads=1))

    scores = score(test.sample)
    return Decider(score, scores, float(np.quantile(scores, 1 - test.truth.mean())))
