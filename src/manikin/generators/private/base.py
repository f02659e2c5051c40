"""What every private method is. It learns only through an accountant, from private alphabets."""

from dataclasses import dataclass

import numpy as np

from manikin.encoding.private.columns import Margin
from manikin.encoding.variables import Canvas, EncodedRows, Symbols, Variable
from manikin.generators.base import Fitted, Generator
from manikin.privacy.accountant import Accountant
from manikin.privacy.budget import check_budget
from manikin.runtime.errors import ManikinError


@dataclass(frozen=True)
class PrivateRows:
    names: list[str]
    variables: list[Variable]  # each has at least two symbols
    margins: list[Margin]
    symbols: Symbols  # variables by patients; not public, and nor is their number


class FittedPrivate(Fitted, frozen=True, kw_only=True):
    # For each variable of a canvas, its place in `draw`; or, below 0, its one symbol inverted.
    slots: tuple[int, ...] = ()

    def draw(self, rows: int, random: np.random.Generator) -> Symbols:
        """Variables by rows."""
        raise NotImplementedError

    def by_slot(self, rows: int, random: np.random.Generator) -> list[Symbols]:
        drawn = self.draw(rows, random)
        return [drawn[s] if s >= 0 else np.full(rows, ~s, np.uint8) for s in self.slots]

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        for symbols in self.by_slot(len(canvas), random):
            canvas.put(symbols[canvas.origins])


class PrivateGenerator(Generator, frozen=True, kw_only=True):
    epsilon: float | None = None
    delta: float | None = None

    def checked_epsilon(self) -> float:
        if self.epsilon is None:
            raise ManikinError(
                f"The method {self.name} is differentially private, and needs a budget. Give "
                "--epsilon; 1 is usual."
            )
        check_budget(self.epsilon, self.delta)
        return self.epsilon

    def fit(self, rows: EncodedRows, seed: int) -> Fitted:
        """Symbols that were chosen outside the budget would void the guarantee."""
        raise refusal(self)

    def learn(
        self, rows: PrivateRows, accountant: Accountant, random: np.random.Generator
    ) -> FittedPrivate:
        """Spends what is left of the budget. `random` is for work on what is public already."""
        raise NotImplementedError


def refusal(generator: Generator) -> ManikinError:
    return ManikinError(
        f"The guarantee of {generator.name} holds for one plain table, and not for linked tables "
        "or a code matrix. Join what you need into one row a patient, or use a method without "
        "--epsilon."
    )
