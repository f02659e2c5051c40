"""Record numbers of any make: hospital numbers, serial keys, UUIDs."""

import re
from collections import Counter
from string import ascii_lowercase, ascii_uppercase

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.schema.inventors.base import Inventor
from manikin.schema.inventors.check_digits import as_bytes, luhn_digit
from manikin.schema.inventors.patterned import DIGITS, Form, patterned, size
from manikin.schema.inventors.real import Real, usual
from manikin.schema.inventors.serial import serial
from manikin.schema.kinds.base import Replaced

_ALPHABETS = (
    DIGITS,
    "89ab",  # the variant of a UUID
    "89AB",
    ascii_uppercase,
    ascii_lowercase,
    DIGITS + "abcdef",
    DIGITS + "ABCDEF",
    DIGITS + ascii_lowercase,
    DIGITS + ascii_uppercase,
)
_CHARACTER = re.compile(r"[^\W_]")
_LONGEST = 200
_ROOMY = 10**6


class Identifier(Replaced, frozen=True, kw_only=True, tag="identifier"):
    def _imitate(self, real: Real) -> Inventor:
        return serial(real) or imitate_shape(real)


def imitate_shape(real: Real) -> Inventor:
    """Follow the commonest shape, place by place."""
    cells = [cell for cell in dict.fromkeys(real.examples) if len(cell) <= _LONGEST]
    shapes = [_CHARACTER.sub("x", cell) for cell in cells]
    shape = usual(shapes, "")
    cells = [cell for cell, own in zip(cells, shapes, strict=True) if own == shape]
    if "x" not in shape:
        return patterned(real, (DIGITS[1:], *[DIGITS] * 7))
    form = tuple(_allowed(Counter(place), shape) for place in zip(*cells, strict=True))
    if form[0] == DIGITS and not any(cell.startswith("0") for cell in cells):
        form = (DIGITS[1:], *form[1:])
    if _has_luhn_digit(cells):
        return patterned(real, _with_room(form[:-1], real), check="luhn")
    return patterned(real, _with_room(form, real))


def _allowed(seen: Counter[str], shape: str) -> str:
    """The one character that nearly all have at a place, or else the alphabet they draw on."""
    character, count = seen.most_common(1)[0]
    if count >= max(MIN_PATIENTS, 0.95 * seen.total()):
        return character
    if len(shape) >= 32 and set(seen) <= set(_ALPHABETS[5]) and not set(seen) <= set("89ab"):
        return _ALPHABETS[5]
    strays = min(MIN_PATIENTS - 1, seen.total() // 5)
    for alphabet in _ALPHABETS:
        if sum(n for character, n in seen.items() if character not in alphabet) <= strays:
            return alphabet
    return _ALPHABETS[-1]


def _with_room(form: Form, real: Real) -> Form:
    """Let fixed digits vary, from the right, until there is room. Add digits if there is none."""
    places = list(form)
    for place in reversed(range(len(places))):
        roomy = size(tuple(places)) >= max(_ROOMY, 100 * len(real.distinct))
        if not roomy and places[place] in set(DIGITS) and places[place - 1] != ".":
            places[place] = DIGITS if place or places[0] == "0" else DIGITS[1:]
    while size(tuple(places)) < max(10, 4 * len(real.distinct)):
        places.insert(len(places) - 2 * (places[-2:] == [".", "0"]), DIGITS)
    return tuple(places)


def _has_luhn_digit(cells: list[str]) -> bool:
    if len(cells[0]) < 8 or not all(re.fullmatch("[0-9 -]+[0-9]", cell) for cell in cells):
        return False
    text = as_bytes(cells)
    return bool((luhn_digit(text[:, :-1]) == text[:, -1] - ord("0")).mean() >= 0.9)
