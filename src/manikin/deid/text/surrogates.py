"""Believable stand-ins, which follow from the key and the patient and not from the real value."""

import re
from collections.abc import Collection
from functools import cache
from string import ascii_uppercase

import numpy as np

from manikin.deid.identity import Identity
from manikin.deid.key import plain_number
from manikin.deid.text.dates import like
from manikin.deid.text.lexicon import Listed, folded, load_lexicon
from manikin.deid.text.tokens import LETTERS
from manikin.schema.inventors.words import TITLES
from manikin.schema.kinds.postcode import BRITISH

_NAME_WORD = re.compile(rf"(?:[OoDd]['\u2019])?{LETTERS}|\d+")
_KEPT_IN_NAMES = re.compile(rf"{TITLES}|drs|and")
_KIND = re.compile(
    r"\b(?:medical cent(?:er|re)|hospital|clinic|surgery|practice|infirmary|hospice|pharmacy"
    r"|(?:nursing|care) home|ward|school|college|university|cent(?:er|re))\b",
    re.IGNORECASE,
)
_STEMS = "Alder Ashen Brack Cald Corn Dray Elms Fenn Garth Hazel Kestrel Lark Marl Nor Orris Thorn"
_ENDINGS = "bourne brook combe dale field ford haven holt mere stead wick worth"
_TOWNS = [stem + ending for stem in _STEMS.split() for ending in _ENDINGS.split()]
_LISTS = (Listed.FEMALE, Listed.MALE)
_TRIES = 20


def surrogate_name(name: str, identity: Identity, taken: Collection[str]) -> str:
    """Word by word, so that "Mrs Roe", "Jane" and "ROE^JANE" still agree. None is in `taken`."""

    def swap(match: re.Match[str]) -> str:
        word = folded(match[0])
        if _KEPT_IN_NAMES.fullmatch(word) and len(name) > len(word):
            return match[0]
        if word.isdigit():
            return ""
        if len(word) == 1:
            others = ascii_uppercase.replace(word.upper(), "")
            return like(match[0], others[identity.choose(len(others), "initial", word)])
        pool = _pool(_list_of(word))
        drawn = (pool[identity.choose(len(pool), "name", word, str(n))] for n in range(_TRIES))
        free = (one for one in drawn if one[:2] != word[:2] and one not in taken)
        return like(match[0], next(free, None) or _town(word, identity))

    return _NAME_WORD.sub(swap, name)


@cache
def _pool(listed: Listed) -> list[str]:
    """Names that are familiar enough to pass, and mean nothing else."""
    lexicon = load_lexicon()
    lower, capital = lexicon.commonness.T
    fits = (lexicon.usual == listed.value) & (lexicon.lists < Listed.DICTIONARY.value)
    fits &= (capital >= 84) & (capital <= 120) & (lower < capital)
    return [word for row in np.flatnonzero(fits) if len(word := lexicon.words[row]) > 3]


def _list_of(word: str) -> Listed:
    lexicon = load_lexicon()
    on = (listed for listed in _LISTS if lexicon.has(word, listed))
    return Listed(int(lexicon.usual[lexicon.row(word)])) or next(on, Listed.SURNAME)


def _town(real: str, identity: Identity) -> str:
    return _TOWNS[identity.choose(len(_TOWNS), "town", plain_number(real))]


def surrogate(real: str, sort: str, identity: Identity) -> str:
    """For any sort but a name or a date. Contact details are from ranges kept for fiction."""
    if sort == "number":
        return identity.key.pseudonym(real)
    town, number = _town(real, identity), identity.choose(99, sort, plain_number(real)) + 1
    kind = _KIND.search(real)
    british = real.startswith(("0", "(0", "+44")) or BRITISH.fullmatch(real)
    made = {
        "facility": f"{town} {kind[0].title()}" if kind else town,
        "place": town,
        "address": f"{number} {town} Road",
        "postcode": f"ZZ{number} 9ZZ" if british else f"000{number:02}",
        "phone": f"07700 9000{number:02}" if british else f"202-555-01{number:02}",
        "email": f"{town.lower()}{number}@example.org",
        "url": f"192.0.2.{number}" if real[0].isdigit() else f"https://example.org/{number}",
        "age": "90+",
    }[sort]
    is_words = sort in ("facility", "place", "address")
    return (
        like(real, made)
        if is_words and (real.islower() or (" " in real and real.isupper()))
        else made
    )
