"""Check digits, on text held as one row of bytes a cell."""

import numpy as np

from manikin.runtime.arrays import Integers

_ZERO = ord("0")
_DOUBLED = np.array([0, 2, 4, 6, 8, 1, 3, 5, 7, 9])


def as_bytes(cells: list[str]) -> Integers:
    """Cells of one length, in ASCII."""
    return np.frombuffer("".join(cells).encode(), np.uint8).reshape(len(cells), -1)


def nhs_digit(text: Integers) -> Integers:
    """The modulus 11 check of nine digits. Where it is 10 no number has them."""
    return -(_digits(text) @ np.arange(10, 1, -1)) % 11


def luhn_digit(text: Integers) -> Integers:
    backwards = _digits(text)[:, ::-1]
    return -(_DOUBLED[backwards[:, ::2]].sum(axis=1) + backwards[:, 1::2].sum(axis=1)) % 10


def add_nhs_digit(text: Integers) -> Integers:
    """The ninth digit must not be 9: that is kept to replace one that allows no check."""
    text = text.copy()
    text[nhs_digit(text) == 10, -1] = ord("9")
    return _append(text, nhs_digit(text))


def add_luhn_digit(text: Integers) -> Integers:
    return _append(text, luhn_digit(text))


def _digits(text: Integers) -> Integers:
    places = (text[0] >= _ZERO) & (text[0] <= ord("9"))
    return text[:, places].astype(np.int64) - _ZERO


def _append(text: Integers, digits: Integers) -> Integers:
    return np.column_stack([text, (digits + _ZERO).astype(np.uint8)])
