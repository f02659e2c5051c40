"""Learns a table's causal graph, to look at and to edit."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import structs

from manikin.generators.causal import Causal
from manikin.generators.causal.graph import Edge, Graph
from manikin.report.graph_picture import draw_graph
from manikin.runtime.atomic import atomic_file, check_output_file
from manikin.runtime.errors import ManikinError
from manikin.runtime.wording import counted
from manikin.studies.choosing import Choice
from manikin.studies.inputs import open_input
from manikin.studies.roles import check_roles
from manikin.synthesis.causal.discovery import Structure, discover
from manikin.synthesis.causal.graph_file import graph_text


@dataclass(frozen=True, repr=False)
class CausalGraph:
    """In a notebook it shows as its picture."""

    given: Graph
    structure: Structure
    inputs: tuple[Path, ...]

    @property
    def edges(self) -> list[Edge]:
        """As (cause, effect), with those in `removed`."""
        return list(self.structure.edges)

    @property
    def removed(self) -> list[Edge]:
        """The edges that the fairness asked for takes away."""
        return list(self.structure.removed)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the graph as TOML, and its picture beside it as SVG."""
        check_graph_output(Path(path), True, self.inputs)
        text = graph_text(structs.replace(self.given, edges=tuple(self.edges)))
        for file, content in (Path(path), text), (picture_path(Path(path)), self._repr_svg_()):
            with atomic_file(file) as scratch:
                scratch.write_text(content, encoding="utf-8")

    def __repr__(self) -> str:
        causes = {name: self.structure.causes(name) for name in self.structure.order}
        lines = [f"  {name} <- {', '.join(found)}" for name, found in causes.items() if found]
        edges = len(self.edges) - len(self.removed)
        size = f"{counted(len(causes), 'column')}, {counted(edges, 'edge')}"
        return "\n".join([f"{size} (effect <- its causes)", *lines, *self.structure.notes])

    def _repr_svg_(self) -> str:
        structure = self.structure
        return draw_graph(structure.order, self.edges, self.given.required, self.removed)


def run_graph(data: Any, choice: Choice, seed: int, reading: Mapping[str, Any]) -> CausalGraph:
    opened = open_input(data, **reading, method=choice.fixed)
    if opened.dataset.places:
        raise ManikinError("A causal graph is of one table. Give that table's file.")
    check_roles(choice.roles, opened.dataset)
    settings = choice.generator(opened.dataset)
    assert isinstance(settings, Causal) and isinstance(settings.graph, Graph)
    structure = discover(opened.dataset.table, settings, seed)
    return CausalGraph(settings.graph, structure, (*opened.files, *choice.files))


def check_graph_output(path: Path, force: bool, inputs: tuple[Path, ...]) -> None:
    if path.suffix.lower() != ".toml":
        raise ManikinError(f"{path} is no name for a graph file. End it with .toml.")
    for file in path, picture_path(path):
        check_output_file(file, force=force, inputs=inputs)


def picture_path(path: Path) -> Path:
    return path.with_suffix(".svg")
