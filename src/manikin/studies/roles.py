"""Checks the columns that the user has named, before any work is done."""

from manikin.evaluation.codebook import why_left_out
from manikin.evaluation.comparison import Roles
from manikin.evaluation.fairness.groups import check_fairness
from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.dataset import Dataset
from manikin.schema.kinds.base import Measured


def check_roles(roles: Roles, dataset: Dataset) -> None:
    """Among linked tables, a name means the first table's column of that name."""
    people = [
        table for table in dataset.tables.values() if table.schema.patient or not dataset.places
    ]
    homes = {name: table for table in reversed(people) for name in table.schema.columns}
    kinds = {name: table.schema.columns[name] for name, table in homes.items()}
    for name in roles.columns:
        if name not in kinds:
            raise unknown("column", name, kinds)
    for name in filter(
        None, (roles.target, roles.time, roles.event, *roles.covariates, *roles.explained_by)
    ):
        if why := why_left_out(homes[name], name):
            raise ManikinError(f"{name!r} cannot be analysed, as it {why}. Name another column.")
    check_fairness(roles, homes)
    if (roles.time is None) != (roles.event is None):
        raise ManikinError("A survival analysis needs two columns. Give both --time and --event.")
    if roles.time is not None:
        kind = kinds[roles.time]
        if not (isinstance(kind, Measured) and kind.scale == "number"):
            raise ManikinError(
                f"{roles.time!r} holds no lengths of time. Give --time a column of numbers."
            )
