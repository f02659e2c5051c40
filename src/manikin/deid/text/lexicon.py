"""What is known of each word: the lists that it is on, how common it is, and what it is like.

`scripts/build_lexicon.py` makes the file from public word lists and word vectors.
"""

import re
import unicodedata
from bisect import bisect_left
from dataclasses import dataclass
from enum import IntFlag, auto
from functools import cache
from importlib.resources import files

import numpy as np

from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.errors import ManikinError

FORMAT_VERSION = 1
UNKNOWN = 0  # the row of every word that the lexicon lacks
_ACCENTS = re.compile("[\u0300-\u036f]")
_FAMILIAR = 105  # the commonness of about the 70,000th word


class Listed(IntFlag):
    FEMALE = auto()
    MALE = auto()
    SURNAME = auto()
    TOWN = auto()  # also two neighbouring words of a town's name, with a space between
    STARTS_TOWN = auto()  # the first of two such words
    DICTIONARY = auto()
    MEDICAL = auto()
    DRUG = auto()
    EPONYM = auto()


NAMED = Listed.FEMALE | Listed.MALE | Listed.SURNAME | Listed.TOWN
_CLINICAL = (Listed.DRUG | Listed.MEDICAL).value


@dataclass(frozen=True)
class Lexicon:
    words: list[str]  # in order, since a dictionary of so many would be slow to load
    lists: Integers
    usual: Integers  # the list of names on which the US census has it most often, or 0
    # In lower case and with a capital: from 0, never seen, to 255, on a logarithmic scale.
    commonness: Integers
    groups: Integers  # rows of `meanings`; 0 where there is none
    meanings: Floats  # the centre of each group of word vectors

    def row(self, word: str) -> int:
        wanted = folded(word)
        row = bisect_left(self.words, wanted, hi=len(self.words) - 1)
        return row if self.words[row] == wanted else UNKNOWN

    def has(self, word: str, lists: Listed) -> bool:
        return bool(self.lists[self.row(word)] & lists.value)

    def is_ordinary(self, word: str) -> bool:
        """Whether it is often something other than a name, as "will", "brown" and "pain" are."""
        row = self.row(word)
        lower, capital = self.commonness[row].tolist()
        if self.lists[row] & _CLINICAL and lower >= capital:
            return True
        return lower >= max(capital, _FAMILIAR)

    def is_unheard_of(self, word: str) -> bool:
        """Whether it is too rare to be a word of medicine, as Foley and Gleason are."""
        row = self.row(word)
        return not self.commonness[row].any() and self.lists[row] < Listed.DICTIONARY.value


def folded(word: str) -> str:
    """In lower case, and without accents."""
    if word.isascii():
        return word.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", word.casefold()))


def stored_arrays(name: str) -> dict[str, np.ndarray]:
    with files(__package__).joinpath(name).open("rb") as file:
        arrays = dict(np.load(file))
    if arrays.pop("version") != FORMAT_VERSION:
        raise ManikinError(f"{name} is from another version of Manikin. Install Manikin again.")
    return arrays


@cache
def load_lexicon() -> Lexicon:
    arrays = stored_arrays("lexicon.npz")
    return Lexicon(
        arrays["words"].tobytes().decode().split("\n"),
        arrays["lists"],
        arrays["usual"],
        arrays["commonness"].T,
        arrays["groups"],
        arrays["meanings"].astype(np.float32),
    )
