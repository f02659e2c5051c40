"""What a metric is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, TypeVar

from manikin.schema.dataset import Table

Result = TypeVar("Result")


@dataclass(frozen=True)
class Roles:
    """Columns that the user has named."""

    target: str | None = None
    sensitive: tuple[str, ...] = ()
    time: str | None = None
    event: str | None = None
    keys: tuple[str, ...] = ()  # what an outsider may know of a patient
    covariates: tuple[str, ...] = ()  # the terms of the regression models
    protected: tuple[str, ...] = ()  # whose groups are compared for fairness
    explained_by: tuple[str, ...] = ()  # what may rightly explain a gap between those groups
    reference: tuple[str, ...] = ()  # COLUMN=GROUP, with which the other groups are compared
    favourable: str | None = None  # a value of the target, or a bound such as ">=10"

    @property
    def columns(self) -> list[str]:
        named = (self.target, self.time, self.event, *self.sensitive, *self.keys, *self.covariates)
        return [name for name in (*named, *self.protected, *self.explained_by) if name is not None]


@dataclass(frozen=True)
class Extent:
    """How much of the tables a metric is to use. None is all."""

    real_rows: int | None = None
    synthetic_rows: int | None = None
    columns: int | None = None
    halves: bool = False  # set one half of the real rows against the other


@dataclass
class _Slot:
    arguments: tuple[object, ...]  # kept alive, so that their ids are not reused
    lock: Lock = field(default_factory=Lock)
    result: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Comparison:
    """Tables with the same columns and the real table's schema."""

    real: Table  # the rows that the generator learned from
    synthetic: Table
    holdout: Table | None  # other real patients, whom it never saw
    roles: Roles
    seed: int
    extent: Extent = field(default_factory=Extent)
    _slots: dict[object, _Slot] = field(default_factory=dict, repr=False, compare=False)

    @property
    def is_control(self) -> bool:
        """Whether real rows stand in for the synthetic ones, so only the value is wanted."""
        return self.synthetic is self.holdout or self.extent.halves

    def once(self, build: Callable[..., Result], *arguments: object) -> Result:
        """`build(*arguments)`, computed once for all metrics, whichever thread asks first."""
        by_value = (int, str, Roles, Extent)
        key = (build, *(a if isinstance(a, by_value) else (id(a),) for a in arguments))
        slot = self._slots.setdefault(key, _Slot(arguments))
        with slot.lock:
            if not slot.result:
                slot.result.append(build(*arguments))
        return slot.result[0]
