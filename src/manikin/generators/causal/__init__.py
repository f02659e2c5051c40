"""Generation along a causal graph, after DECAF. See docs/causal.md.

This package knows variables by number. `synthesis.causal` brings in the columns' names.
"""

from typing import Literal

import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows
from manikin.generators.base import Fitted, Generator
from manikin.generators.causal.graph import Graph
from manikin.generators.causal.mechanism import Mechanism, learn_mechanism
from manikin.generators.causal.scoring import Scorer
from manikin.generators.causal.search import Knowledge, edges_along
from manikin.runtime.errors import ManikinError
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import track
from manikin.runtime.randomness import derive_seed


class FittedCausal(Fitted, frozen=True, tag="causal"):
    mechanisms: list[Mechanism]

    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        for mechanism in self.mechanisms:
            mechanism.fill(canvas, random)


class Causal(Generator, frozen=True, kw_only=True, tag="causal"):
    graph: Graph | str = Graph()  # text is the path of a graph file, until that is read
    fairness: Literal["none", "unawareness", "parity", "conditional"] = "none"
    target: str = ""
    protected: tuple[str, ...] = ()
    explained_by: tuple[str, ...] = ()

    @property
    def levels(self) -> bool:
        """Whether the protected groups are to have equal outcomes."""
        return self.fairness in ("parity", "conditional")

    @property
    def strata(self) -> tuple[str, ...]:
        return self.explained_by if self.fairness == "conditional" else ()

    def fit(self, rows: EncodedRows, seed: int) -> FittedCausal:
        """Without names, as for linked tables, the graph is learned within the given order."""
        if self.graph != Graph() or self.fairness != "none":
            raise ManikinError("A graph file and fairness apply only to a lone table. Drop them.")
        size = len(rows.variables)
        edges = edges_along(Scorer(rows), Knowledge.none(size), list(range(size)))
        families = [(np.flatnonzero(edges[:, index]).tolist(), [index]) for index in rows.targets]
        return FittedCausal(learn_mechanisms(rows, families, seed))


def learn_mechanisms(
    rows: EncodedRows, families: list[tuple[list[int], list[int]]], seed: int
) -> list[Mechanism]:
    """A family is some causes and the variables that they give."""

    def learn(family: tuple[list[int], list[int]]) -> Mechanism:
        causes, effects = family
        return learn_mechanism(rows, causes, effects, derive_seed(seed, "causal", effects[0]))

    return list(track(parallel_map(learn, families), "Fitting", len(families)))
