"""Which method learns the data: the one that the user named, or the one that suits it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from manikin.evaluation.comparison import Roles
from manikin.evaluation.policy import DEFAULT_PURPOSE
from manikin.generators.ladder import lowest_method
from manikin.generators.registry import AnyGenerator, make_generator
from manikin.schema.codes.unpacking import has_codes
from manikin.schema.dataset import Dataset
from manikin.studies.aiming import aimed
from manikin.studies.private import private_generator


@dataclass(frozen=True)
class Choice:
    method: str | None = None
    options: Mapping[str, object] = field(default_factory=dict)
    purpose: str = DEFAULT_PURPOSE
    epsilon: float | None = None
    delta: float | None = None
    roles: Roles = field(default_factory=Roles, kw_only=True)

    def __post_init__(self) -> None:
        # A misspelt name is refused before the data is read.
        if self._private() is None and self.method is not None:
            make_generator(self.method, self.options)

    @property
    def files(self) -> list[Path]:
        """Those that the options name, which must not be written over."""
        graph = self.options.get("graph")
        return [Path(graph)] if isinstance(graph, str | PathLike) else []

    def generator(self, dataset: Dataset) -> AnyGenerator:
        method = self.method or self._suited(dataset)
        return aimed(self._private() or make_generator(method, self.options), self.roles)

    @property
    def fixed(self) -> str | None:
        """The method's name, if it does not depend on the data."""
        return private.name if (private := self._private()) else self.method

    def _private(self) -> AnyGenerator | None:
        return private_generator(self.method, self.options, self.epsilon, self.delta)

    def _suited(self, dataset: Dataset) -> str:
        if has_codes(dataset):
            return "independent" if self.purpose in ("structure", "testing") else "code-chain"
        return lowest_method(self.purpose)
