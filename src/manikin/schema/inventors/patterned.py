"""Cells of a fixed form, drawn from a part of it that holds no real value.

A form gives the characters allowed at each place, so its cells can be numbered. The inventor keeps
a few remainders, modulo some number, that no real cell's number has, and uses only cells with
those. They are a small, random part of the free remainders: of any other cell they say nothing.
"""

import hashlib
import math
from typing import Literal, TypeAlias

import numpy as np
import polars as pl
from msgspec.structs import replace

from manikin.runtime.arrays import Integers
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import stream
from manikin.schema.inventors.base import Inventor
from manikin.schema.inventors.check_digits import add_luhn_digit, add_nhs_digit
from manikin.schema.inventors.real import Real, round_up
from manikin.schema.inventors.shuffle import draw_from, scramble, shuffle

Form: TypeAlias = tuple[str, ...]  # the characters allowed at each place
Check: TypeAlias = Literal["", "luhn", "nhs"]

DIGITS = "0123456789"
_MOST_NUMBERED = 2**56


class Patterned(Inventor, frozen=True, kw_only=True, tag="patterned"):
    forms: tuple[Form, ...]  # used up in turn; they differ only in their fixed characters
    check: Check  # a digit to add after the last place that varies
    modulus: int
    remainders: tuple[int, ...]
    pool: int

    def invent(self, positions: Integers, seed: int) -> pl.Series:
        draws = draw_from(self.pool, positions, seed)
        kinds = len(self.remainders)
        capacity = kinds * (size(self.forms[0]) // self.modulus)
        laps, draws_in_lap = np.divmod(draws, capacity)
        block, which = np.divmod(shuffle(draws_in_lap, capacity, seed), kinds)
        numbers = block * self.modulus + np.array(self.remainders)[which]
        cells = pl.repeat(None, len(draws), dtype=pl.String, eager=True)
        for turn, form in enumerate(self.forms):
            rows = np.flatnonzero(laps % len(self.forms) == turn)
            if len(rows):
                extra = laps[rows] // len(self.forms)
                cells = cells.scatter(rows, self._spell(form, numbers[rows], extra, seed))
        return cells

    def avoiding(self, cells: pl.Series) -> "Patterned":
        """For a model that has gone on to learn from these real cells."""
        free = np.setdiff1d(self.remainders, _taken(cells.drop_nulls(), self.forms) % self.modulus)
        if not len(free):
            raise ManikinError("The new identifiers leave none to invent. Fit a new model.")
        return replace(self, remainders=tuple(free.tolist()))

    def _spell(self, form: Form, numbers: Integers, laps: Integers, seed: int) -> pl.Series:
        end = _varying(form)[-1] + 1
        numbered, rest, places = _numbered(form), numbers, []
        for place in reversed(range(end)):
            allowed = np.frombuffer(form[place].encode(), np.uint8)
            if place in numbered:
                rest, choice = np.divmod(rest, len(allowed))
            elif len(form[place]) > 1:
                choice = scramble(numbers, seed, f"place {place}") % len(allowed)
            else:
                places += [np.full(len(numbers), byte) for byte in allowed[::-1]]
                continue
            places.append(allowed[choice])
        text = np.stack(places[::-1], axis=1)
        if self.check:
            text = add_nhs_digit(text) if self.check == "nhs" else add_luhn_digit(text)
        cells = pl.Series(np.ascontiguousarray(text).view(f"S{text.shape[1]}").ravel())
        return cells.cast(pl.String) + _lengthening(laps, form[end - 1]) + "".join(form[end:])


def patterned(
    real: Real, *forms: Form, check: Check = "", cells: pl.Series | None = None
) -> Patterned:
    """An inventor for the forms. `cells` are the real ones, where they need respelling to match."""
    cells = real.distinct if cells is None else cells
    modulus, remainders = _free_remainders(_taken(cells, forms), size(forms[0]), real)
    if not remainders:
        end = _varying(forms[0])[-1] + 1
        longer = [(*form[:end], form[end - 1], *form[end:]) for form in forms]
        return patterned(real, *longer, cells=cells)
    return Patterned(
        forms=forms, check=check, modulus=modulus, remainders=remainders, pool=real.pool
    )


def size(form: Form) -> int:
    """How many different cells the form can be relied on to give."""
    return math.prod(len(form[place]) for place in _numbered(form))


def fill(template: str, **alphabets: str) -> Form:
    """A form from text in which # is any digit, and each letter named stands for its alphabet."""
    return tuple({"#": DIGITS, **alphabets}.get(character, character) for character in template)


def _varying(form: Form) -> list[int]:
    return [place for place, allowed in enumerate(form) if len(allowed) > 1]


def _numbered(form: Form) -> list[int]:
    """The last places that vary, as many as a machine integer can count. Others are random."""
    places = _varying(form)
    while math.prod(len(form[place]) for place in places) > _MOST_NUMBERED:
        places.pop(0)
    return places


def _taken(cells: pl.Series, forms: tuple[Form, ...]) -> Integers:
    bare = cells.str.to_uppercase().str.replace_all("[^0-9A-Z]", "")
    return np.unique(np.concatenate([_numbers_of(bare, form) for form in forms]))


def _numbers_of(bare: pl.Series, form: Form) -> Integers:
    """The numbers of the cells that begin in this form, in any letter case and spacing."""
    places = [p for p, allowed in enumerate(form) if allowed.isascii() and allowed.isalnum()]
    places = [place for place in places if place <= _varying(form)[-1]]
    start = "".join(f"[{form[place].upper()}]" for place in places)
    matching = bare.filter(bare.str.contains(f"^{start}")).str.head(len(places))
    text = np.frombuffer(matching.str.join("").item().encode(), np.uint8).reshape(-1, len(places))
    numbers = np.zeros(len(text), np.int64)
    for place in _numbered(form):
        value = np.zeros(128, np.int64)
        value[list(form[place].upper().encode())] = range(len(form[place]))
        numbers = numbers * len(form[place]) + value[text[:, places.index(place)]]
    return numbers


def _free_remainders(taken: Integers, space: int, real: Real) -> tuple[int, tuple[int, ...]]:
    if not len(taken):
        return 1, (0,)
    count = round_up(len(real.distinct))
    modulus = 40 * max(count // 10, 100) + 1
    if space < 8 * modulus:
        modulus = space
    free = np.flatnonzero(np.bincount(taken % modulus, minlength=modulus) == 0)
    wanted = max(4 * count, min(space // 20, 10**9))
    kept = min(-(-wanted // (space // modulus)), round_up(len(free) // 4))
    # Whoever could replay this choice would learn which remainders it passed over.
    secret = hashlib.blake2b(taken.tobytes()).hexdigest()
    chosen = stream(real.seed, secret).choice(free, kept, replace=False)
    return modulus, tuple(np.sort(chosen).tolist())


def _lengthening(laps: Integers, alphabet: str) -> pl.Series:
    """Nothing until the form has run out, and then other characters each time it does again."""
    different, which = np.unique(laps, return_inverse=True)
    endings = []
    for lap in different.tolist():
        ending = ""
        while lap:
            lap, last = divmod(lap - 1, len(alphabet))
            ending = alphabet[last] + ending
        endings.append(ending)
    return pl.Series(endings, dtype=pl.String).gather(which)
