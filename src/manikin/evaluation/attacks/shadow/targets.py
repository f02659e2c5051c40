"""The patients whom the shadow attacks aim at: the most exposed real ones, and planted ones."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from manikin.evaluation.attacks.search import nearest
from manikin.evaluation.attacks.space import distance_space
from manikin.evaluation.codes.rare import unusual_codes
from manikin.evaluation.disclosure.cells import Cells, Column, as_cells
from manikin.evaluation.disclosure.secrets import secret_classes
from manikin.evaluation.sampling import shuffled_rows
from manikin.runtime.arrays import Flags, Integers
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import stream
from manikin.schema.dataset import Table
from manikin.schema.kinds import Category
from manikin.schema.kinds.base import Measured
from manikin.schema.rules.syntax import columns_in, parse

EACH_GROUP = 10
GROUPS = ("most exposed", "planted")
MOST_CANDIDATES = 20_000  # rows
_FEW_VALUES = 12


@dataclass(frozen=True)
class Cast:
    """Who takes part in the game."""

    others: Table
    patients: Integers  # of each row of `others`, numbered from 0
    targets: list[tuple[pl.DataFrame, pl.DataFrame]]  # with their own secret, and with another
    secret: str

    @property
    def groups(self) -> dict[str, Flags]:
        number = np.arange(len(self.targets)) // EACH_GROUP
        return {name: number == position for position, name in enumerate(GROUPS)}


def choose_cast(table: Table, sensitive: tuple[str, ...], seed: int) -> Cast:
    table = table.take(shuffled_rows(table, seed)[:MOST_CANDIDATES])
    cells, random = as_cells([table, table.take(np.arange(1))], seed), stream(seed, "cast")
    secret = _secret(table, cells, sensitive)
    space = distance_space(cells)
    points = space.real(cells.first_rows)
    by_isolation = np.argsort(-nearest(points, [points], 4)[0].mean(axis=1), kind="stable")
    exposed = by_isolation[:EACH_GROUP]
    # A planted patient takes the place of a real one, and so has a key of the right form.
    replaced = random.choice(by_isolation[EACH_GROUP:], EACH_GROUP, replace=False)
    own = [table.frame.filter(cells.patients == patient) for patient in exposed]
    own += [
        _plant(table, cells, int(cells.first_rows[patient]), number, secret.name, random)
        for number, patient in enumerate(replaced)
    ]
    classes = secret_classes(secret)[secret.real]
    targets = []
    for rows, patient in zip(own, [*exposed, *replaced], strict=True):
        donor = random.choice(np.flatnonzero(classes != classes[cells.first_rows[patient]]))
        other = pl.lit(table.frame[int(donor), secret.name], pl.String)
        targets.append((rows, rows.with_columns(other.alias(secret.name))))
    kept = ~np.isin(cells.patients, [*exposed, *replaced])
    patients = np.unique(cells.patients[kept], return_inverse=True)[1]
    return Cast(table.take(kept), patients, targets, secret.name)


def _secret(table: Table, cells: Cells, sensitive: tuple[str, ...]) -> Column:
    """The first sensitive column; or else one of few values that no rule gives away."""
    varied = [c for c in cells.columns if np.ptp(secret_classes(c)[c.real]) > 0]
    if len(varied) < 2:
        raise ManikinError("An attack needs two columns whose values vary. Give more columns.")
    if not (varied := [column for column in varied if column.name in table.frame]):
        raise ManikinError("An attack needs one column to guess. Name one with --sensitive.")
    by_name = {column.name: column for column in varied}
    if sensitive:
        if sensitive[0] not in by_name:
            raise ManikinError(
                f"{sensitive[0]!r} is an identifier or never varies, so there is nothing to guess. "
                "Name another column with --sensitive."
            )
        return by_name[sensitive[0]]
    ruled = {name for rule in table.schema.rules for name in columns_in(parse(rule.holds))}
    return max(
        varied, key=lambda c: (len(c.holders) <= _FEW_VALUES, c.name not in ruled, c.entropy)
    )


def _plant(
    table: Table, cells: Cells, row: int, number: int, secret: str, random: np.random.Generator
) -> pl.DataFrame:
    """Even numbers give an odd mix of real values, and odd ones give values that nobody has."""
    kinds, changes = table.schema.columns, unusual_codes(table, random)
    columns = [column for column in cells.columns if column.name in kinds.keys() - {secret}]
    if number % 2 == 0:
        for column in columns:
            odds = column.shares[column.real] ** -0.5
            donor = int(random.choice(len(table), p=odds / odds.sum()))
            changes[column.name] = table.frame[donor, column.name]
    else:
        for position in random.permutation(len(columns))[:3]:
            column, kind = columns[position], kinds[columns[position].name]
            if isinstance(kind, Measured) and len(column.numbers):
                beyond = column.numbers[-1:] + np.ptp(column.numbers) * random.uniform(0.1, 0.5)
                changes[column.name] = kind.format(pl.Series(kind.snap(beyond))).item()
            elif isinstance(kind, Category):
                changes[column.name] = f"planted {number}"
    return table.frame[row].with_columns(
        pl.lit(cell, pl.String).alias(name) for name, cell in changes.items()
    )
