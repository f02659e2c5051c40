"""The graph as a file that people edit."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from manikin.generators.causal.graph import Edge, Graph, edge_text
from manikin.runtime.errors import ManikinError
from manikin.runtime.toml import read_toml

VERSION = 1
_ARROW = re.compile(r"-+>|→")
_NOTES = {
    "tiers": 'Lists of columns, earliest first: [["age", "sex"], ["drug"], ["died"]].\n'
    "No column causes one of an earlier tier. An edge that says so is turned round.",
    "required": 'Edges that must be there: ["age -> drug"].',
    "forbidden": "Edges that must not be there.",
    "edges": "The edges to generate along. Add, delete or reverse them.\n"
    "Delete the whole list to have them learned again, under what you set above.",
}
_PREFACE = """\
# A causal graph. A learned graph is an assumption: data alone cannot show what causes what.
# Edit it, then pass it with --method causal --set graph=FILE. See docs/causal.md.
"""


class _File(msgspec.Struct, forbid_unknown_fields=True):
    version: int = VERSION
    tiers: tuple[tuple[str, ...] | str, ...] = ()
    required: tuple[str | Edge, ...] = ()
    forbidden: tuple[str | Edge, ...] = ()
    edges: tuple[str | Edge, ...] | None = None


def read_graph(path: Path) -> Graph:
    file = read_toml(path, _File, "graph", VERSION)
    if not path.stat().st_size:
        raise ManikinError(f"{path} is empty. Write one with `manikin graph`, or leave it out.")
    tiers = tuple((tier,) if isinstance(tier, str) else tier for tier in file.tiers)
    for name, count in Counter(name for tier in tiers for name in tier).items():
        if count > 1:
            raise ManikinError(f"{path} has {name!r} in the tiers twice. Keep one.")
    graph = Graph(
        tiers=tiers,
        required=_edges(file.required, path),
        forbidden=_edges(file.forbidden, path),
        edges=None if file.edges is None else _edges(file.edges, path),
    )
    if both := sorted(set(graph.required) & set(graph.forbidden)):
        raise ManikinError(f"{path} both requires and forbids {edge_text(both[0])}. Choose one.")
    return graph


def graph_text(graph: Graph) -> str:
    import tomli_w

    lists = {
        "tiers": graph.tiers,
        "required": _spelt(graph.required),
        "forbidden": _spelt(graph.forbidden),
        "edges": _spelt(graph.edges or ()),
    }
    parts = [
        re.sub("(?m)^", "# ", _NOTES[key]) + "\n" + tomli_w.dumps({key: entries})
        for key, entries in lists.items()
    ]
    return "\n".join([f"{_PREFACE}version = {VERSION}\n", *parts])


def _edges(entries: Iterable[str | Edge], path: Path) -> tuple[Edge, ...]:
    edges = []
    for entry in entries:
        ends = [end.strip() for end in _ARROW.split(entry)] if isinstance(entry, str) else entry
        if len(ends) != 2 or ends[0] == ends[1]:
            raise ManikinError(f'{path}: {entry!r} is no edge. Write "cause -> effect".')
        edges.append((ends[0], ends[1]))
    return tuple(dict.fromkeys(edges))


def _spelt(edges: Iterable[Edge]) -> list[str | Edge]:
    """As a pair where a name would not survive beside an arrow."""
    return [
        edge if any(_ARROW.search(end) or end != end.strip() for end in edge) else edge_text(edge)
        for edge in edges
    ]
