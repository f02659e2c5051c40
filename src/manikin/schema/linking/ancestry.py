"""Which tables lie above and below which."""

from collections.abc import Mapping
from graphlib import TopologicalSorter
from typing import TypeAlias

from manikin.schema.structure import Relation

Relations: TypeAlias = Mapping[str, list[Relation]]  # by the child table


def descendants(start: set[str], relations: Relations, among: set[str]) -> set[str]:
    found = set(start)
    while more := {n for n in among - found if any(r.parent in found for r in relations[n])}:
        found |= more
    return found


def ancestors(start: set[str], relations: Relations) -> set[str]:
    found = set(start)
    while more := {r.parent for name in found for r in relations[name]} - found:
        found |= more
    return found


def parents_first(
    kept: set[str],
    events: set[str],
    root: str | None,
    relations: Relations,
    patients: Mapping[str, str],
) -> tuple[list[str], dict[str, list[Relation]], dict[str, list[str]]]:
    """Also the relations that can be followed in that order, and the columns of the others."""
    followed: dict[str, list[Relation]] = {name: [] for name in relations if name in kept}
    loose: dict[str, list[str]] = {}
    # Tables nearer to the patients choose first, so that a cycle is cut at its far end.
    for name in sorted(followed, key=lambda name: (name not in patients, name not in events)):
        for relation in sorted(relations[name], key=lambda relation: relation.parent != root):
            parent = relation.parent
            other_person = parent == root and relation.columns != (patients.get(name),)
            upwards = parent in events and (name == root or name not in events)
            if (
                parent not in kept
                or other_person
                or upwards
                or name in ancestors({parent}, followed)
            ):
                loose.setdefault(name, []).extend(relation.columns)
            else:
                followed[name].append(relation)
    graph = {name: [relation.parent for relation in found] for name, found in followed.items()}
    in_use = {n: {patients.get(n), *(c for r in followed[n] for c in r.columns)} for n in loose}
    loose = {name: [c for c in columns if c not in in_use[name]] for name, columns in loose.items()}
    return list(TopologicalSorter(graph).static_order()), followed, loose
