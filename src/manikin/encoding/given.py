"""What is known of rows before they are drawn, such as their parents and their earlier visits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from manikin.encoding.alphabet import Alphabet
from manikin.encoding.variables import Symbols, SymbolSets
from manikin.runtime.arrays import Integers
from manikin.schema.dataset import TableSchema
from manikin.schema.values import Values


class Cells(Protocol):
    """As much of a table as encoding needs."""

    @property
    def schema(self) -> TableSchema: ...
    @property
    def values(self) -> Mapping[str, Values]: ...
    @property
    def patients(self) -> Integers | None: ...
    def __len__(self) -> int: ...


@dataclass(frozen=True)
class Setting:
    """Which columns will be given, and are there only for rules and links to refer to."""

    given: Sequence[str]
    # For a column, the given ones that it follows on from, as a visit does from the last.
    follows: Mapping[str, str] = field(default_factory=dict)
    # And those that it is likely to lie near, as a test's time does to the admission's.
    near: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Its own last value, from which it may move in small steps:
    lasts: Mapping[str, str] = field(default_factory=dict)
    # Protected already, from more rows than these:
    alphabets: Mapping[str, Alphabet] = field(default_factory=dict)


@dataclass(frozen=True)
class Given:
    """One entry a row in each."""

    context: Symbols  # variables by rows: the leading variables that the generator sees
    values: Mapping[str, Values] = field(default_factory=dict)
    symbols: Mapping[str, Integers] = field(default_factory=dict)  # of some of those columns
    pieces: Mapping[str, Integers] = field(default_factory=dict)  # of those that look-ups go by
    wishes: Mapping[str, SymbolSets] = field(default_factory=dict)  # symbols for some columns


def granted(allowed: SymbolSets | None, wish: SymbolSets | None) -> SymbolSets | None:
    """A wish gives way where the rules allow none of it."""
    if allowed is None or wish is None:
        return wish if allowed is None else allowed
    both = allowed & wish
    return np.where(both.any(axis=1, keepdims=True), both, allowed)
