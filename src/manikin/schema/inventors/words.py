"""Invented words, for names, streets and mailboxes.

Common names would match real patients' by chance, so these are built to be nobody's: they can be
pronounced, and hold no familiar name even as a part.
"""

import re
from string import ascii_lowercase

from manikin.schema.inventors.patterned import DIGITS, Form

TITLES = "dr|mr|mrs|ms|miss|mx|prof|professor|doctor|nurse|sister|sir|rev"
_WORD = ("dgjkqtvz", "ouy", "vxz", "ouy", "dkpqvz", "ouy", "fqvxz")
_TOKEN = re.compile(r"[^\W\d_]+(?:['\u2019][^\W\d_]+)?|\d|.", re.DOTALL)
_TITLE = re.compile(TITLES, re.IGNORECASE)


def word(case: str) -> Form:
    """One word in the letter case of "Aa", "AA" or "aa"."""
    first, *rest = _WORD
    return (_cased(first, case[0]), *(_cased(letters, case[1]) for letters in rest))


def outline(text: str) -> tuple[str, ...]:
    """What is left of a name without the name: "Dr J. SMITH" is Dr, A, AA and the gaps."""
    return tuple(map(_outline, _TOKEN.findall(text)))


def form_of(parts: tuple[str, ...]) -> Form:
    single = {"A": ascii_lowercase.upper(), "a": ascii_lowercase, "9": DIGITS}
    form: list[str] = []
    for part in parts:
        if part in ("Aa", "AA", "aa"):
            form += word(part)
        else:
            form += [single[part]] if part in single else part
    return tuple(form)


def case_of(text: str) -> str:
    return "AA" if text.isupper() else "aa" if text.islower() else "Aa"


def _outline(token: str) -> str:
    if token.isdigit():
        return "9"
    if not token[0].isalpha() or _TITLE.fullmatch(token):
        return token
    return case_of(token)[: len(token)]


def _cased(letters: str, case: str) -> str:
    return letters.upper() if case == "A" else letters
