"""All that a generator sees: variables whose values are small whole numbers, called symbols."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from manikin.runtime.arrays import Flags, Floats, Integers

Symbols: TypeAlias = NDArray[np.uint8]
# One set of symbols a row, as bits in 64-bit words.
SymbolSets: TypeAlias = NDArray[np.uint64]


class Variable(msgspec.Struct, frozen=True):
    # Where each symbol lies on the variable's scale, rising. NaN for a symbol outside any order.
    positions: Floats

    @property
    def size(self) -> int:
        return len(self.positions)

    @property
    def ordered(self) -> Flags:
        return ~np.isnan(self.positions)


@dataclass(frozen=True)
class EncodedRows:
    """What a generator learns from. It draws each variable given those before it."""

    variables: list[Variable]
    symbols: Symbols  # variables by rows
    allowed: list[SymbolSets | None]  # what the rules leave open in each row; None for anything
    patients: Integers | None  # None where every row is another person
    context: int = 0  # this many leading variables will be given, and are not to be drawn

    def __len__(self) -> int:
        return self.symbols.shape[1]

    @property
    def targets(self) -> range:
        return range(self.context, len(self.variables))

    @cached_property
    def rows_per_patient(self) -> float:
        return 1 if self.patients is None else len(self) / len(np.unique(self.patients))

    @cached_property
    def counts(self) -> list[Integers]:
        sizes = (variable.size for variable in self.variables)
        return [np.bincount(row, minlength=n) for row, n in zip(self.symbols, sizes, strict=True)]


class Canvas(Protocol):
    """New rows, which a generator fills one variable at a time, in order.

    Rows may be dropped at each `put`. What a generator keeps by row, it looks up by `origins`.
    """

    symbols: Symbols  # variables by rows, filled as far as the last `put`
    origins: Integers  # where each row stood before any was dropped
    wanted: int  # the size of the whole sample, of which these rows may be a part
    representative: bool  # whether they stand for all patients, and not for a chosen group

    def __len__(self) -> int: ...

    def allowed(self) -> SymbolSets | None:
        """What the rules leave open for the next variable."""

    def put(self, symbols: Symbols) -> None:
        """Set the next variable. A symbol that is not allowed is replaced."""


def as_sets(members: Flags) -> SymbolSets:
    padded = np.zeros((len(members), -(-members.shape[1] // 64) * 64), bool)
    padded[:, : members.shape[1]] = members
    return np.packbits(padded, axis=1, bitorder="little").view(np.uint64)


def as_flags(sets: SymbolSets, size: int) -> Flags:
    octets = np.ascontiguousarray(sets).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=size, bitorder="little").view(bool)


def only(symbols: Integers, size: int) -> SymbolSets:
    return as_sets(np.eye(size, dtype=bool)).take(symbols, axis=0)


def overlap(first: SymbolSets, second: SymbolSets) -> Flags:
    shared = first & second
    return shared[:, 0] != 0 if shared.shape[1] == 1 else np.asarray(shared.any(axis=1))


def draw_symbols(
    weights: Floats, allowed: SymbolSets | None, rows: int, random: np.random.Generator
) -> Symbols:
    """One symbol a row, in proportion to the weights of those allowed."""
    if allowed is None:
        return random.choice(len(weights), rows, p=weights / weights.sum()).astype(np.uint8)
    # The floor gives a chance to allowed symbols where none of them has any weight.
    sums = np.cumsum(as_flags(allowed, len(weights)) * (weights + 1e-9), axis=1, dtype=np.float32)
    spots = random.random((rows, 1), np.float32) * sums[:, -1:]
    return np.minimum((sums <= spots).sum(axis=1), len(weights) - 1).astype(np.uint8)
