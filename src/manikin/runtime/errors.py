"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class ManikinError(Exception):
    """Bad input or usage. The message is one line: cause, then remedy, and no patient's value."""


class NoRows(ManikinError):
    """An empty table, which among several is no reason to stop."""


def unknown(what: str, name: str, known: Iterable[str]) -> ManikinError:
    """The error for a misspelt column, method or option."""
    names = list(known)
    by_folded = {candidate.casefold(): candidate for candidate in names}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        remedy = f"Did you mean {by_folded[close[0]]!r}?"
    elif names:
        remedy = f"Choose from {', '.join(names[:12])}{', ...' if len(names) > 12 else '.'}"
    else:
        remedy = "Leave it out."
    return ManikinError(f"There is no {what} {name!r}. {remedy}")
