"""The order in which columns are drawn."""

from collections.abc import Mapping

from manikin.encoding.alphabet import Alphabet
from manikin.encoding.given import Cells
from manikin.schema.kinds.base import Measured
from manikin.schema.rules.forms import Dependence, orderings


def drawing_order(
    table: Cells, rules: Mapping[str, Dependence | None], alphabets: Mapping[str, Alphabet]
) -> list[str]:
    """The table's own order, except that a column comes after those it needs.

    People put who the patient is before what happened to them, and orders by entropy did worse.
    In a circle of needs, the one that closes it is passed over.
    """
    needs = _needs(list(filter(None, rules.values())), alphabets)
    order: dict[str, None] = {}
    entered: set[str] = set()
    for name in _fuller_first(table, list(rules)):
        path = [name]
        while path:
            entered.add(path[-1])
            if waiting := [need for need in needs[path[-1]] if need not in entered]:
                path.append(waiting[0])
            else:
                order[path.pop()] = None
    return list(order)


def _fuller_first(table: Cells, rules: list[str]) -> list[str]:
    """The columns, with a date that few have, such as a death's, after those that it follows."""
    names = list(table.schema.columns)
    for earlier, later in (pair for rule in rules for pair in orderings(rule)):
        kind = table.schema.columns[later]
        sparse = isinstance(kind, Measured) and kind.scale == "instant"
        emptier = table.values[later].has(None).sum() - table.values[earlier].has(None).sum()
        if sparse and emptier > len(table) / 2:
            place = max(names.index(earlier), names.index(later))
            names.remove(later)
            names.insert(place, later)
    return names


def _needs(found: list[Dependence], alphabets: Mapping[str, Alphabet]) -> dict[str, list[str]]:
    """The columns that must come before each. Where symbols settle a rule, either order does."""
    computed = {one.column for one in found if one.form == "formula"}
    needs: dict[str, list[str]] = {name: [] for name in alphabets}
    for one in found:
        exact = all(alphabets[name].is_exact for name in (one.column, *one.inputs))
        by_piece = one.form == "lookup" and not exact
        if one.form in ("formula", "calendar") or by_piece or computed.intersection(one.inputs):
            needs[one.column] += one.inputs
    # Of two columns that determine each other, the table's first goes first.
    place = {name: position for position, name in enumerate(alphabets)}
    return {
        name: [one for one in needed if name not in needs[one] or place[one] < place[name]]
        for name, needed in needs.items()
    }
