"""The order in which columns are drawn."""

from collections.abc import Mapping

from manikin.encoding.alphabet import Alphabet


def drawing_order(alphabets: Mapping[str, Alphabet], needs: Mapping[str, list[str]]) -> list[str]:
    """Each column comes after those it needs. In a circle of needs, the last one is ignored."""
    order: dict[str, None] = {}
    entered: set[str] = set()
    preferred = {name: place for place, name in enumerate(_preferred(alphabets))}
    # Of two columns that need each other, the preferred one goes first.
    needs = {
        name: [n for n in needed if name not in needs[n] or preferred[n] < preferred[name]]
        for name, needed in needs.items()
    }
    for name in preferred:
        path = [name]
        while path:
            entered.add(path[-1])
            if waiting := [need for need in needs.get(path[-1], []) if need not in entered]:
                path.append(waiting[0])
            else:
                order[path.pop()] = None
    return list(order)


def _preferred(alphabets: Mapping[str, Alphabet]) -> list[str]:
    import os

    import numpy as np

    mode = os.environ.get("ORDER", "")

    def entropy(n):
        s = alphabets[n].shares
        return -(s * np.log(s)).sum()

    if mode == "low":
        return sorted(alphabets, key=entropy)
    if mode == "high":
        return sorted(alphabets, key=entropy)[::-1]
    if mode == "rev":
        return list(alphabets)[::-1]
    return list(alphabets)
