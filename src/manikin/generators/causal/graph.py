"""A causal graph as the user edits it. See docs/causal.md."""

from collections.abc import Iterable
from typing import TypeAlias

import msgspec

Edge: TypeAlias = tuple[str, str]  # cause, effect


class Graph(msgspec.Struct, frozen=True, kw_only=True):
    tiers: tuple[tuple[str, ...], ...] = ()  # no column causes one of an earlier tier
    required: tuple[Edge, ...] = ()
    forbidden: tuple[Edge, ...] = ()
    edges: tuple[Edge, ...] | None = None  # None where they are yet to be learned

    def __str__(self) -> str:
        source = "learned from the data" if self.edges is None else "given by its owner"
        return (
            f"{source}; tiers: {len(self.tiers)}, required edges: {len(self.required)}, "
            f"forbidden edges: {len(self.forbidden)}"
        )

    @property
    def columns(self) -> list[str]:
        groups = *self.tiers, *self.required, *self.forbidden, *(self.edges or ())
        return [name for group in groups for name in group]


def edge_text(edge: Iterable[str]) -> str:
    return " -> ".join(edge)
