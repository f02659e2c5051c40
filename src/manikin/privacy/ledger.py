"""What a private model spent its budget on. Every figure in it may be published."""

import math

import msgspec

from manikin.privacy.budget import WEAK_EPSILON, best_accuracy


class Entry(msgspec.Struct, frozen=True):
    purpose: str
    mechanism: str
    uses: int = 0
    rho: float = 0.0
    delta: float = 0.0


class Ledger(msgspec.Struct, frozen=True, kw_only=True):
    epsilon: float
    delta: float
    rho: float  # all that there was to spend
    order: float  # of the Rényi divergence in which it was counted
    entries: tuple[Entry, ...]

    @property
    def spent(self) -> float:
        return sum(entry.rho for entry in self.entries)

    @property
    def claim(self) -> str:
        return f"ε = {self.epsilon:g}, δ = {self.delta:.3g}"

    @property
    def meaning(self) -> str:
        chance = best_accuracy(self.epsilon, self.delta)
        if self.epsilon > WEAK_EPSILON:
            return f"An ε above {WEAK_EPSILON} promises next to nothing."
        return (
            "An attacker who knows every other row, and has even odds that a patient was in the "
            f"data, is right at most {math.ceil(chance * 1000) / 10:g}% of the time."
        )

    def table(self) -> tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]:
        """A header and rows, for people to read."""
        rows = [
            (e.purpose, e.mechanism, f"{e.uses:,}", f"{e.rho:.3g}", f"{e.rho / self.rho:.1%}",
             f"{e.delta:.2g}")
            for e in self.entries
        ]  # fmt: skip
        rest = self.delta - sum(entry.delta for entry in self.entries)
        rows.append((f"Conversion to ε = {self.epsilon:g}", "", "", "", "", f"{rest:.2g}"))
        header = "Spent on", "Mechanism", "Uses", "Rho", "Share", "δ"
        return header, tuple(rows)
