"""A column's name or a JSON key may hold a value: a date, a number, or somebody's name."""

import re
from collections.abc import Collection, Iterator

from manikin.deid.patients import Patients
from manikin.deid.spans import Known, Span, merged
from manikin.deid.text.known import EPONYMOUS, WORD, known_spans, name_words
from manikin.deid.text.lexicon import NAMED, UNKNOWN, Listed, load_lexicon
from manikin.deid.text.rules import ruled_spans

_CAPITALISED = re.compile(r"\b[^\W\da-z_][^\W\d_]+(?:,? [^\W\da-z_][^\W\d_]+){1,2}\b")
_TITLED = re.compile(r"\b(?:[DM]rs?|Ms|Miss|Prof)\.? ([A-Z][^\W_]*)(?: [A-Z]\S+)?")


def released_headings(headings: Collection[str], patients: Patients) -> dict[str, str]:
    """Each identifier in them becomes its pseudonym. No two come out alike."""
    # One surname among the headings is a score, such as Gleason. Many are a list of people.
    names = {heading: _patients_names(heading, patients) for heading in headings}
    is_list = len(set().union(*names.values())) > max(len(headings) / 8, 2)
    released: dict[str, str] = {}
    taken = set(headings)
    for heading in headings:
        known = [
            *patients.strays(heading),
            *(Known("name", word) for word in names[heading] if is_list),
        ]
        new = heading
        for start, end, _ in reversed(merged(_spans(heading, known))):
            new = new[:start] + patients.key.pseudonym(heading[start:end]) + new[end:]
        while new != heading and new in taken:
            new += "_"
        released[heading] = new
        taken.add(new)
    return released


def _patients_names(heading: str, patients: Patients) -> set[str]:
    words = patients.name_words.intersection(name_words(heading))
    return {word for word in words if len(word) > 3 and not load_lexicon().is_ordinary(word)}


def _spans(heading: str, known: list[Known]) -> Iterator[Span]:
    yield from known_spans(heading, known)
    yield from names_in(heading)
    for span in ruled_spans(heading):
        # A code in a heading, such as dx_250001, is no record number.
        if span.sort != "number" or span.end - span.start == len(heading):
            yield span


def names_in(heading: str) -> Iterator[Span]:
    """Those of strangers: after a title, or in two words that mean nothing else."""
    lexicon = load_lexicon()
    for found in _TITLED.finditer(heading):
        if lexicon.usual[lexicon.row(found[1])] or not lexicon.is_ordinary(found[1]):
            yield Span(*found.span(), "name")
    for found in _CAPITALISED.finditer(heading):
        words = [word for word in WORD.finditer(heading, *found.span()) if _may_be_name(word[0])]
        given = any(lexicon.has(word[0], Listed.FEMALE | Listed.MALE) for word in words)
        # Two familiar surnames, such as Epstein Barr, are an eponym.
        odd = len({lexicon.row(word[0]) == UNKNOWN for word in words}) > 1
        is_name = len(words) > 1 and (given or (odd and len(words) == len(WORD.findall(heading))))
        if is_name and not EPONYMOUS.match(heading, words[-1].end()):
            yield Span(words[0].start(), words[-1].end(), "name")


def _may_be_name(word: str) -> bool:
    lexicon = load_lexicon()
    if lexicon.row(word) == UNKNOWN:
        return word.istitle() and len(word) > 4  # shorter ones are abbreviations
    long_enough = len(word) > 2 + word.isupper()
    return long_enough and lexicon.has(word, NAMED) and not lexicon.is_ordinary(word)
