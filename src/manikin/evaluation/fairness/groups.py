"""The groups of a protected column, and which outcome counts as favourable."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from manikin.evaluation.codebook import describe_column, why_left_out
from manikin.evaluation.comparison import Roles
from manikin.evaluation.pictures import label_text, number_text
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Measured
from manikin.schema.values import Values

NO_GROUP = -1
_FEWEST_PATIENTS = 20  # smaller groups are taken together
_MOST_GROUPS = 12
_FEW_NUMBERS = 8  # so few are groups themselves, and more are cut into quarters
_SIGNS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}


@dataclass(frozen=True)
class _Classes:
    """Every value of a column as a class: its labels, and then its numbers or bands of them."""

    levels: tuple[str | None, ...]
    edges: Floats
    names: list[str]

    def of(self, values: Values) -> Integers:
        """A label that the real table lacks gets the code after the last."""
        places = {level: place for place, level in enumerate(self.levels)}
        labels = np.array([*(places.get(one, len(self.names)) for one in values.levels), 0])
        bands = len(self.levels) + np.searchsorted(self.edges, values.numbers)
        return np.where(np.isnan(values.numbers), labels[values.labels], bands)


@dataclass(frozen=True)
class Groups:
    column: str
    names: list[str]  # the reference first
    classes: _Classes
    by_class: Integers

    def of(self, table: Table) -> Integers:
        return self.by_class[self.classes.of(table.values[self.column])]


@dataclass(frozen=True)
class Favourable:
    column: str
    text: str
    label: str | None = None
    sign: str = "="
    number: float = np.nan

    def of(self, table: Table) -> tuple[Flags, Flags]:
        """Which rows have the outcome, and which have any."""
        values = table.values[self.column]
        if self.label is None:
            return _SIGNS[self.sign](values.numbers, self.number), ~np.isnan(values.numbers)
        return values.has(self.label), ~values.has(None)


def check_fairness(roles: Roles, homes: Mapping[str, Table]) -> None:
    """`homes` gives the table that has each column."""
    if not roles.protected and (roles.reference or roles.favourable or roles.explained_by):
        raise ManikinError("Fairness is measured between groups. Name a column with --protected.")
    named = [roles.target, *roles.explained_by]
    for name in roles.protected:
        if name in named or roles.protected.count(name) > 1:
            raise ManikinError(f"The protected column {name!r} is named twice. Give it one role.")
        if why := why_left_out(homes[name], name):
            raise ManikinError(f"{name!r} makes no groups, as it {why}. Protect another column.")
        find_groups(homes[name], name, roles)
    if roles.target in roles.explained_by:
        raise ManikinError(f"{roles.target!r} cannot explain itself. Name another column.")
    if roles.favourable and not roles.target:
        raise ManikinError("A favourable outcome is a value of the target. Give --target.")
    if roles.protected and roles.target:
        find_favourable(homes[roles.target], roles.target, roles)


def find_groups(table: Table, column: str, roles: Roles) -> Groups:
    """The reference is the largest group, unless the user names another."""
    classes = _classes(table, column)
    codes = classes.of(table.values[column])
    sizes = count_patients(codes, len(classes.names) + 1, table.patients)
    common = [one for one in np.argsort(-sizes, kind="stable") if sizes[one] >= MIN_PATIENTS]
    if wanted := _references(roles).get(column):
        names = [classes.names[one] for one in common]
        common.insert(0, common.pop(_place(wanted, names, f"{column} group")))
    large = [one for one in common[1:] if sizes[one] >= _FEWEST_PATIENTS][: _MOST_GROUPS - 2]
    kept = [*common[:1], *(sorted(large) if len(classes.edges) else large)]
    by_class, names = np.full(len(sizes), NO_GROUP), [classes.names[one] for one in kept]
    by_class[kept] = np.arange(len(kept))
    rest = by_class[codes] == NO_GROUP
    if count_patients(rest.astype(int), 2, table.patients)[1] >= MIN_PATIENTS:
        by_class[by_class == NO_GROUP] = len(names)
        others = np.unique(codes[rest])
        names.append(classes.names[others[0]] if len(others) == 1 else "(smaller groups)")
    if len(names) < 2:
        raise ManikinError(
            f"{column!r} has no two groups of {MIN_PATIENTS} patients. Protect another column."
        )
    return Groups(column, names, classes, by_class)


def find_favourable(table: Table, column: str, roles: Roles) -> Favourable:
    """By default the second commonest class, or numbers above the median."""
    values, kind = table.values[column], table.schema.columns[column]
    if not isinstance(kind, Measured):
        described = describe_column(column, table, table)
        labels = [level for level in described.levels[: described.common] if level is not None]
        if len(labels) < 2:
            raise ManikinError(f"{column!r} hardly varies. Name another --target.")
        place = _place(roles.favourable, labels, f"{column} value") if roles.favourable else 1
        return Favourable(column, f"{column} = {labels[place]}", labels[place])
    numbers = values.numbers[~np.isnan(values.numbers)]
    wanted = roles.favourable or _usual_outcome(numbers, kind)
    sign, written = re.findall(r"^\s*([<>]=?|=?)\s*(.*?)\s*$", wanted, re.DOTALL)[0]
    if (number := kind.parse(pl.Series([written])).item()) is None:
        raise ManikinError(f"{wanted!r} is no value of {column!r}. Write one, or a bound: '>=10'.")
    found = Favourable(column, f"{column} {sign or '='} {written}", None, sign or "=", number)
    has, known = found.of(table)
    patients = None if table.patients is None else table.patients[known]
    if count_patients(has[known].astype(int), 2, patients).min() < MIN_PATIENTS:
        raise ManikinError(
            f"Almost all patients are on one side of that value of {column!r}. Give another with "
            "--favourable."
        )
    return found


def _usual_outcome(numbers: Floats, kind: Measured) -> str:
    distinct, counts = np.unique(numbers, return_counts=True)
    if len(distinct) == 2:
        return str(kind.format(pl.Series([distinct[counts.argmin()]])).item())
    middle = np.sort(numbers)[len(numbers) // 2] if len(numbers) else 0.0
    return (">" if (numbers > middle).any() else "<") + str(kind.format(pl.Series([middle])).item())


def _classes(table: Table, name: str) -> _Classes:
    values, kind = table.values[name], table.schema.columns[name]
    names, numbers = list(map(label_text, values.levels)), values.numbers[~np.isnan(values.numbers)]
    distinct = np.unique(numbers)
    if len(distinct) <= _FEW_NUMBERS:
        written = kind.format(pl.Series(distinct)).to_list() if isinstance(kind, Measured) else []
        return _Classes(values.levels, (distinct[1:] + distinct[:-1]) / 2, names + written)
    edges = np.unique(np.quantile(numbers, [0.25, 0.5, 0.75], method="lower"))
    column = describe_column(name, table, table)
    ends = [number_text(column, edge) for edge in edges]
    between = [f"over {low}, up to {high}" for low, high in pairwise(ends)]
    return _Classes(
        values.levels, edges, [*names, f"up to {ends[0]}", *between, f"over {ends[-1]}"]
    )


def _references(roles: Roles) -> dict[str, str]:
    """Each is COLUMN=GROUP. With one protected column, the group alone will do."""
    found = {}
    for text in roles.reference:
        column, _, group = (part.strip() for part in text.partition("="))
        if column not in roles.protected:
            if len(roles.protected) > 1:
                raise ManikinError(
                    f"The reference {text!r} names no protected column. Write COLUMN=GROUP."
                )
            column, group = roles.protected[0], text
        found[column] = group
    return found


def _place(wanted: str, names: list[str], what: str) -> int:
    if wanted in names:
        return names.index(wanted)
    folded = [name.strip().casefold() for name in names]
    if wanted.strip().casefold() not in folded:
        raise unknown(f"{what} (that {MIN_PATIENTS} patients have)", wanted, names)
    return folded.index(wanted.strip().casefold())
