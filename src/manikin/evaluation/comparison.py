"""What a metric is given."""

from dataclasses import dataclass

from manikin.schema.dataset import Table


@dataclass(frozen=True)
class Roles:
    """Columns that the user has named."""

    target: str | None = None
    sensitive: tuple[str, ...] = ()
    time: str | None = None
    event: str | None = None


@dataclass(frozen=True)
class Comparison:
    """Tables with the same columns and the real table's schema."""

    real: Table  # the rows that the generator learned from
    synthetic: Table
    holdout: Table | None  # other real patients, whom it never saw
    roles: Roles
    seed: int
