"""Texts cut into tokens, and what the tagger sees of each."""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from manikin.deid.text.lexicon import UNKNOWN, Listed, folded, load_lexicon
from manikin.runtime.arrays import Flags, Floats, Integers

AFFIXES = 4096
LETTERS = r"[^\W\d_]+(?:[\u0300-\u036f]+[^\W\d_]*)*"
# A token takes the space before it along, so the lengths alone give the offsets.
_TOKEN = re.compile(rf"[^\S\n]*+(?:{LETTERS}|\d+|\n|\S)")
_VOWEL = re.compile("[aeiouy]")
_SAME_MARK = {
    "\u2019": "'",
    "\u2018": "'",
    "\u2013": "-",
    "\u2014": "-",
    "\u201c": '"',
    "\u201d": '"',
}


@dataclass(frozen=True)
class Tokens:
    """Of several texts, end to end. A form is a token's spelling, with the space before it."""

    forms: list[str]
    words: list[str]  # of each form, folded
    form: Integers
    text: Integers  # which one each token is from
    start: Integers
    end: Integers
    caseless: Flags  # whether its text has capitals throughout, or none

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Tokens":
        texts = [lowered(text) if text.isupper() else text for text in texts]
        by_text = [_TOKEN.findall(text.rstrip()) for text in texts]
        pieces = list(chain.from_iterable(by_text))
        numbers = {form: number for number, form in enumerate(dict.fromkeys(pieces))}
        form = np.fromiter(map(numbers.__getitem__, pieces), np.int64, len(pieces))
        forms = list(numbers)
        bare = [form[-1:] if form[-1:] == "\n" else form.lstrip() for form in forms]
        counts = np.array([len(some) for some in by_text], int)
        text = np.repeat(np.arange(len(texts)), counts)
        ends = np.concatenate([[0], np.array(list(map(len, forms)), int)[form].cumsum()])
        end = ends[1:] - ends[counts.cumsum() - counts][text]
        start = end - np.array(list(map(len, bare)), int)[form]
        caseless = np.array([text.islower() for text in texts], bool)[text]
        words = [_SAME_MARK.get(word) or folded(word) for word in bare]
        return cls(forms, words, form, text, start, end, caseless)

    def descriptions(self) -> Floats:
        """Of each form: its meaning, its lists, its commonness and its shape."""
        lexicon, rows = load_lexicon(), self._rows
        lower, capital = lexicon.commonness[rows].T.astype(np.float32)
        floor = np.float32(72)  # about the commonness of the rarest known word
        lead = np.clip((np.maximum(capital, floor) - np.maximum(lower, floor)) / 16, -2, 2)
        lists = lexicon.lists[rows, None] >> np.arange(len(Listed)) & 1
        shapes = np.array(list(map(_shape, self.forms, self.words)), np.float32)
        parts = [lexicon.meanings[lexicon.groups[rows]] / 2, lists, lower / 100, capital / 100]
        return np.column_stack([*parts, lead, rows == UNKNOWN, shapes]).astype(np.float32)

    def symbols(self, vocabulary: Mapping[str, int]) -> Integers:
        """Of each form: the rows of the learned vectors for its word, its start and its end."""
        first = len(vocabulary)
        return np.array(
            [
                (
                    vocabulary.get(word, 0),
                    first + _hashed(word[:3] + "-"),
                    first + _hashed(word[-3:]),
                )
                if word.isalpha()
                else (vocabulary.get(word, 0), first, first)
                for word in self.words
            ]
        )

    def settings(self) -> Floats:
        """Of each token: whether its text is caseless, and it is half of a town's name."""
        lexicon = load_lexicon()
        starts = lexicon.lists[self._rows] & Listed.STARTS_TOWN.value != 0
        tried = np.flatnonzero(starts[self.form[:-1]] & (self.text[:-1] == self.text[1:]))
        pairs = zip(self.form[tried].tolist(), self.form[tried + 1].tolist(), strict=True)
        found = tried[
            [lexicon.row(f"{self.words[a]} {self.words[b]}") != UNKNOWN for a, b in pairs]
        ]
        settings = np.zeros((len(self.form), 2), np.float32)
        settings[:, 0] = self.caseless
        settings[found, 1] = settings[found + 1, 1] = 1
        return settings

    @cached_property
    def _rows(self) -> Integers:
        return np.array(list(map(load_lexicon().row, self.words)), int)


def lowered(text: str) -> str:
    """In lower case, and as long as it was: Python makes two characters of a dotted capital I."""
    return text.replace("\u0130", "I").lower()


def _hashed(affix: str) -> int:
    return zlib.crc32(affix.encode()) % AFFIXES


def _shape(form: str, word: str) -> tuple[float, ...]:
    bare, length = form.lstrip(), len(word)
    letters, digits = word.isalpha(), word.isdecimal()
    value = int(word) if digits and length <= 4 else -1
    return (
        letters,
        bare.istitle(),
        bare.isupper() and length > 1,
        letters and not (bare.istitle() or bare.isupper() or bare.islower()),
        letters and length == 1,
        letters and length <= 3,
        letters and not _VOWEL.search(word),
        min(length, 14) / 7,
        len(form) > len(bare),
        len(form) > len(bare) + 1 or form[:1] == "\t",
        digits,
        *(digits and length >= least for least in (2, 3, 4, 5, 7)),
        digits and word[0] == "0",
        digits and word.endswith("00"),
        1 <= value <= 12,
        1 <= value <= 31,
        1900 <= value <= 2050,
    )
