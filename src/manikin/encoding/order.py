"""The order in which columns are drawn."""

from collections.abc import Mapping

from manikin.encoding.alphabet import Alphabet


def drawing_order(alphabets: Mapping[str, Alphabet], needs: Mapping[str, list[str]]) -> list[str]:
    """Each column comes after those it needs. In a circle of needs, the last one is ignored."""
    order: dict[str, None] = {}
    entered: set[str] = set()
    for name in _preferred(alphabets):
        path = [name]
        while path:
            entered.add(path[-1])
            if waiting := [need for need in needs.get(path[-1], []) if need not in entered]:
                path.append(waiting[0])
            else:
                order[path.pop()] = None
    return list(order)


def _preferred(alphabets: Mapping[str, Alphabet]) -> list[str]:
    return list(alphabets)
