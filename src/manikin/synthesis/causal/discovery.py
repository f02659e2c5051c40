"""Settles a table's graph from the user's knowledge, the rules, the data and the fairness asked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, product

import numpy as np
from msgspec import structs

from manikin.encoding.encoder import encode
from manikin.encoding.learning import Encoding, learn_encoding
from manikin.encoding.order import drawing_order
from manikin.generators.causal import Causal
from manikin.generators.causal.graph import Edge, Graph, edge_text
from manikin.generators.causal.scoring import Scorer
from manikin.generators.causal.search import Knowledge, edges_along, search_order
from manikin.runtime.errors import ManikinError, unknown
from manikin.runtime.randomness import stream
from manikin.schema.dataset import Table
from manikin.schema.rules.forms import dependence
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import columns_in, parse
from manikin.synthesis.causal.debiasing import unfair_edges

MOST_COLUMNS = 150
ASSUMPTION = (
    "The causal graph is an assumption. Data alone cannot show which way an edge points, nor "
    "reveal a cause that was not recorded."
)


@dataclass(frozen=True)
class Structure:
    order: list[str]
    edges: list[Edge]  # all of them, with those that fairness removes
    removed: list[Edge]
    rules: tuple[Rule, ...]  # those that can still be kept
    notes: list[str]

    def causes(self, name: str) -> list[str]:
        return [edge[0] for edge in self.edges if edge[1] == name and edge not in self.removed]


def discover(table: Table, settings: Causal, seed: int) -> Structure:
    graph = settings.graph
    assert isinstance(graph, Graph)
    _check(table, graph)
    encoding = learn_encoding(table, seed)
    names = [codec.name for codec in encoding.codecs]
    unlinked = Encoding([structs.replace(c, links=[]) for c in encoding.codecs], encoding.values)
    scorer = Scorer(encode(table, unlinked, stream(seed, "graph")))
    knowledge = _knowledge(table, settings, graph, names)
    places = search_order(scorer, knowledge) if graph.edges is None else knowledge.order()
    order = _drawable(table, encoding, [names[place] for place in places], graph)
    if graph.edges is None:
        found = edges_along(scorer, knowledge, [names.index(name) for name in order])
        wanted = [(names[cause], names[effect]) for cause, effect in np.argwhere(found)]
    else:
        wanted = [edge for edge in (*graph.required, *graph.edges) if edge not in graph.forbidden]
    ruled = [edge for rule in table.schema.rules for edge in _rule_edges(rule, order)]
    edges = _along([*wanted, *ruled], order, graph.forbidden)
    removed = unfair_edges(edges, settings, scorer, names)
    if settings.levels:
        order = [*(name for name in order if name != settings.target), settings.target]
    kept = set(edges) - set(removed)
    rules = tuple(rule for rule in table.schema.rules if _can_keep(rule, order, kept, settings))
    changes = {
        "Turned round, for the tiers or the rules": [e for e in wanted if e[::-1] in edges],
        "Added, to keep a rule": [e for e in edges if graph.edges and not {e, e[::-1]} & {*wanted}],
        f"Removed for fairness ({settings.fairness})": removed,
    }
    return Structure(order, edges, removed, rules, _notes(changes, table, rules, settings))


def arranged(table: Table, order: Sequence[str], rules: tuple[Rule, ...]) -> Table:
    columns = {name: table.schema.columns[name] for name in order}
    return Table(table.frame, structs.replace(table.schema, columns=columns, rules=rules))


def _check(table: Table, graph: Graph) -> None:
    kinds = table.schema.columns
    if len(kinds) > MOST_COLUMNS:
        raise ManikinError(f"A causal graph has at most {MOST_COLUMNS} columns. Leave some out.")
    for name in graph.columns:
        if name not in kinds:
            raise unknown("column, as the graph has it,", name, kinds)
    sorter = TopologicalSorter[str]()
    for cause, effect in set(graph.edges or ()) - set(graph.forbidden):
        sorter.add(effect, cause)
    try:
        sorter.prepare()
    except CycleError as error:
        circle = edge_text(error.args[1])
        raise ManikinError(f"The edges go in a circle: {circle}. Delete one of them.") from None


def _knowledge(table: Table, settings: Causal, graph: Graph, names: list[str]) -> Knowledge:
    """Where two claims on the order conflict, the one made first here stands."""
    knowledge, place = Knowledge.none(len(names)), {name: i for i, name in enumerate(names)}

    def put_before(pairs: Iterable[tuple[str, ...]]) -> list[tuple[str, ...]]:
        return [pair for pair in pairs if not knowledge.put_before(*map(place.__getitem__, pair))]

    put_before(pair for tiers in pairwise(filter(None, graph.tiers)) for pair in product(*tiers))
    if refused := put_before(graph.required):
        raise ManikinError(
            f"The required edge {edge_text(refused[0])} goes against the tiers, or closes a circle."
            " Remove it, or change them."
        )
    for matrix, edges in (
        (knowledge.required, graph.required),
        (knowledge.forbidden, graph.forbidden),
    ):
        for cause, effect in edges:
            matrix[place[cause], place[effect]] = True
    for found in (dependence(rule.holds) for rule in table.schema.rules):
        if found and found.form in ("formula", "calendar"):
            put_before(product(found.inputs, [found.column]))
    if graph.edges is not None:
        put_before(edge for edge in graph.edges if edge not in graph.forbidden)
    elif settings.fairness != "none":
        put_before(product(settings.protected, (n for n in names if n not in settings.protected)))
        put_before(product(names, [settings.target]))
    return knowledge


def _drawable(table: Table, encoding: Encoding, order: list[str], graph: Graph) -> list[str]:
    """The order once each column follows those that a rule works it out from."""
    rules = {rule.holds: dependence(rule.holds) for rule in table.schema.rules}
    alphabets = {codec.name: codec.alphabet for codec in encoding.codecs}
    order = drawing_order(
        arranged(table, order, table.schema.rules), rules, {name: alphabets[name] for name in order}
    )
    tiered = (pair for tiers in pairwise(filter(None, graph.tiers)) for pair in product(*tiers))
    for first, second in *graph.required, *tiered:
        if order.index(first) > order.index(second):
            raise ManikinError(
                f"The graph puts {first!r} before {second!r}, and a rule needs them the other way "
                "round. Change the graph, or remove that rule from the schema."
            )
    return order


def _rule_edges(rule: Rule, order: list[str]) -> list[Edge]:
    *others, last = sorted(columns_in(parse(rule.holds)), key=order.index)
    return [(other, last) for other in others]


def _along(edges: list[Edge], order: list[str], forbidden: Sequence[Edge]) -> list[Edge]:
    """Each edge once, pointing down the order, and listed by effect."""
    places = {tuple(sorted(map(order.index, edge), reverse=True)) for edge in edges}
    turned = [(order[cause], order[effect]) for effect, cause in sorted(places)]
    return [edge for edge in turned if edge not in forbidden]


def _can_keep(rule: Rule, order: list[str], edges: set[Edge], settings: Causal) -> bool:
    """A rule on the target would tie the hands of the levelling."""
    binding = settings.levels and settings.target in columns_in(parse(rule.holds))
    return not binding and edges.issuperset(_rule_edges(rule, order))


def _notes(
    changes: dict[str, list[Edge]], table: Table, kept: tuple[Rule, ...], settings: Causal
) -> list[str]:
    notes = [ASSUMPTION]
    notes += [
        f"{what}: {', '.join(map(edge_text, edges))}." for what, edges in changes.items() if edges
    ]
    if settings.levels:
        alike = f" among patients alike in {', '.join(settings.explained_by)}"
        notes.append(
            f"What gap was left in {settings.target} by {', '.join(settings.protected)} was "
            f"levelled{alike * (settings.fairness == 'conditional')}. The rows differ from "
            "the real ones on purpose."
        )
    lost = (columns_in(parse(rule.holds)) for rule in table.schema.rules if rule not in kept)
    if between := "; ".join(dict.fromkeys(map(" and ".join, lost))):
        notes.append(f"Rules that go against the graph are not kept, between: {between}.")
    return notes
