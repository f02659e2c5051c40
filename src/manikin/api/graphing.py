"""`learn_graph`."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from manikin.api.arguments import as_names
from manikin.evaluation.comparison import Roles
from manikin.runtime.randomness import choose_seed
from manikin.studies.choosing import Choice
from manikin.studies.graphing import CausalGraph, run_graph


def learn_graph(
    data: Any,
    *,
    graph: str | PathLike[str] | None = None,
    fairness: str = "none",
    target: str | None = None,
    protected: str | Sequence[str] = (),
    explained_by: str | Sequence[str] = (),
    seed: int = 0,
    **reading: Any,
) -> CausalGraph:
    """A causal graph of `data`, with `.edges` and `.save(path)`. It is an assumption.

    `graph` is a file of tiers and edges to keep to. `fairness` (unawareness, parity or
    conditional) shows which edges that would remove. `reading` is as for `fit`.
    """
    roles = Roles(target, protected=as_names(protected), explained_by=as_names(explained_by))
    options = {"fairness": fairness} | ({} if graph is None else {"graph": graph})
    return run_graph(data, Choice("causal", options, roles=roles), choose_seed(seed), reading)
