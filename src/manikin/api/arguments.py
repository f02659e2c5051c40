"""Arguments that may be given in more than one way."""

from collections.abc import Sequence


def as_names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
