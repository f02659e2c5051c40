"""Which method learns the data: the one that the user named, or the one that suits it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from manikin.evaluation.policy import DEFAULT_PURPOSE
from manikin.generators.registry import AnyGenerator, make_generator
from manikin.schema.dataset import Dataset


@dataclass(frozen=True)
class Choice:
    method: str | None = None
    options: Mapping[str, object] = field(default_factory=dict)
    purpose: str = DEFAULT_PURPOSE

    def __post_init__(self) -> None:
        # A misspelt name is refused before the data is read.
        if self.method is not None:
            make_generator(self.method, self.options)

    def generator(self, dataset: Dataset) -> AnyGenerator:
        return make_generator(self.method or self._suited(dataset), self.options)

    def _suited(self, dataset: Dataset) -> str:
        return "boosted"
