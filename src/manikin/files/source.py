"""A table as it was read, and what it takes to write another like it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import msgspec
import polars as pl

from manikin.schema.hints import Hint


class Storage(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    format: str = "csv"
    suffix: str = ".csv"

    def keeping(self, levels: Mapping[str, Collection[str]]) -> "Storage":
        return self


@dataclass(frozen=True)
class Source:
    frame: pl.DataFrame
    storage: Storage
    hints: dict[str, Hint] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
