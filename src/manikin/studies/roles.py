"""Checks the columns that the user has named, before any work is done."""

from manikin.evaluation.codebook import why_left_out
from manikin.evaluation.comparison import Roles
from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Measured


def check_roles(roles: Roles, table: Table) -> None:
    kinds = table.schema.columns
    for name in roles.columns:
        if name not in kinds:
            raise unknown("column", name, kinds)
    for name in filter(None, (roles.target, roles.time, roles.event, *roles.covariates)):
        if why := why_left_out(table, name):
            raise ManikinError(f"{name!r} cannot be analysed, as it {why}. Name another column.")
    if (roles.time is None) != (roles.event is None):
        raise ManikinError("A survival analysis needs two columns. Give both --time and --event.")
    if roles.time is not None:
        kind = kinds[roles.time]
        if not (isinstance(kind, Measured) and kind.scale == "number"):
            raise ManikinError(
                f"{roles.time!r} holds no lengths of time. Give --time a column of numbers."
            )
