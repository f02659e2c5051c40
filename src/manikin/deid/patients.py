"""Who the patients of one input are, and what is known to identify each."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, permutations

from manikin.deid.identity import Identity
from manikin.deid.key import Key, plain_number
from manikin.deid.profiles import Profile
from manikin.deid.spans import Known
from manikin.deid.text.known import name_words
from manikin.deid.text.lexicon import load_lexicon

_NUMBER = re.compile(r"\b\d{3} \d{3} \d{4}\b|(?<![^\W_])(?:[A-Za-z]{1,8}-?)?\d[^\W_]*(?:-[^\W_]+)*")
TELLING_LENGTH = 6  # a shorter number may be anything: a year, a dose, a count
_TELLING_CODE = 4  # characters, where there are letters among them
_MOST_KNOWN = 200
_MOST_MENTIONED = 8


@dataclass
class Patients:
    """A patient is called by the plain form of their main record number."""

    key: Key
    profile: Profile
    by_number: dict[str, str] = field(default_factory=dict, repr=False)
    name_words: set[str] = field(default_factory=set, repr=False)
    _by_name: dict[tuple[str, ...], set[str]] = field(default_factory=lambda: defaultdict(set))
    _known: dict[str, dict[Known, None]] = field(default_factory=lambda: defaultdict(dict))

    def learn(self, patient: str, known: Iterable[Known]) -> None:
        """Of a patient with thousands of events, only the first dates and numbers are kept."""
        theirs = self._known[patient]
        for one in known:
            if len(theirs) < _MOST_KNOWN or one.sort not in ("date", "number"):
                theirs[one] = None
            if one.sort == "name":
                self.name_words.update(name_words(one.value))

    def call(self, patient: str, name: str) -> None:
        """Note the patient's own full name, by which a note may be traced to them."""
        for pair in permutations(name_words(name)[:4], 2):
            self._by_name[pair].add(patient)

    def identity(self, patient: str, others: Sequence[str] = ()) -> Identity:
        """It also knows the identifiers of the `others`, whom the same text mentions."""
        everyone = list(dict.fromkeys([patient, *others]))[:_MOST_MENTIONED]
        known = tuple(one for someone in everyone for one in self._known.get(someone, ()))
        return Identity(self.key, patient, known, self.profile)

    def reading(self, text: str, identity: Identity) -> Identity:
        """The identity, knowing also what the text holds of anyone else."""
        strays = tuple(self.strays(text))
        return replace(identity, known=identity.known + strays) if strays else identity

    def strays(self, text: str) -> Iterator[Known]:
        """Record numbers, full names and rare names from the tables, whoever's they are."""
        yield from (Known("number", n) for n in self._telling_numbers(text) if self.numbered(n))
        words = name_words(text) if self.name_words else []
        yield from (Known("name", " ".join(pair)) for pair in self._full_names(words, text))
        for word in sorted(self.name_words.intersection(words)):
            if len(word) > 3 and load_lexicon().is_unheard_of(word):
                yield Known("name", word)

    def numbered(self, number: str) -> str | None:
        return self.by_number.get(plain_number(number))

    def mentioned(self, text: str) -> list[str]:
        """Those whose record number or full name is in the text, the surest first."""
        return [*filter(None, map(self.numbered, self._telling_numbers(text))), *self.named(text)]

    def named(self, text: str) -> Iterator[str]:
        """A name that two patients share points to neither."""
        for pair in self._full_names(name_words(text) if self._by_name else [], text):
            if len(self._by_name[pair]) == 1:
                yield from self._by_name[pair]

    def called(self, name: str) -> str | None:
        """The one patient whom every word of this name fits."""
        fits = [self._by_name.get(pair, set()) for pair in pairwise(name_words(name)[:4])]
        found = set.intersection(*fits) if fits else set()
        return found.pop() if len(found) == 1 else None

    def _telling_numbers(self, text: str) -> Iterator[str]:
        for number in numbers_in(text) if self.by_number else ():
            is_code = number[:1].isalpha() and len(number) >= _TELLING_CODE
            if is_code or len(number) >= TELLING_LENGTH:
                yield number

    def _full_names(self, words: Sequence[str], text: str) -> Iterator[tuple[str, str]]:
        for pair in filter(self._by_name.__contains__, pairwise(words)):
            if not (all(map(load_lexicon().is_ordinary, pair)) and " ".join(pair) in text):
                yield pair


def numbers_in(text: str) -> Iterator[str]:
    """Each word with a digit, and also its parts, since "MRN-1234" may be record 1234."""
    for number in _NUMBER.findall(text):
        yield from dict.fromkeys([number, *number.split("-"), re.sub(r"^\D+", "", number)])
