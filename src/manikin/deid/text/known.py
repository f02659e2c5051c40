"""Finds, in a text, the identifiers that a table or a header gave for its patient."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from manikin.deid.spans import Known, Sort, Span
from manikin.deid.text.lexicon import folded, load_lexicon
from manikin.deid.text.tokens import LETTERS
from manikin.schema.inventors.words import TITLES

WORD = re.compile(LETTERS)
_PIECE = re.compile(rf"{LETTERS}|\d+")
_NO_NAME = re.compile(rf"{TITLES}|jr|sr|ii+|md|rn|phd|the|and|of|baby|unknown")
EPONYMOUS = re.compile(
    r"(?:['\u2019]s?)? (?:disease|syndrome|catheter|sign|palsy|score|criteria|scale|lymphoma"
    r"|sarcoma|fracture|o?esophagus|procedure|man(?:oe|e)uv|reflex|cyst|thyroiditis"
    r"|chromosome|wort)",
    re.IGNORECASE,
)
_AFTER_A_NAME = re.compile(r"(?i)['\u2019]s\b| (?:is|was|has|had|says|said|reports|[a-z]+[^e]ed)\b")
_AFTER_A_VERB = re.compile(
    r" (?:I|you|be|need|review|see|continue|start|stop|follow|call|check|order|refer|return"
    r"|take|use|try|repeat|discuss|consider|monitor|arrange|obtain|resume)\b"
)
_SHORTEST = 4  # characters of a value: patient 12 is not every 12 in the note
_SHORTEST_MISSPELT = 5
# From this commonness up, a word such as "will" or "day" is a name only where it looks like one.
_EVERYDAY = 165


def name_words(name: str) -> list[str]:
    words = map(folded, WORD.findall(name))
    return [word for word in words if len(word) > 1 and not _NO_NAME.fullmatch(word)]


def known_spans(text: str, known: Sequence[Known]) -> Iterator[Span]:
    yield from _whole_values(text, list(_spellings(known)))
    names = {word for sort, value in known if sort == "name" for word in name_words(value)}
    yield from name_spans(text, names, misspelt=True)


def _whole_values(text: str, values: list[tuple[Sort, str]]) -> Iterator[Span]:
    """Whatever their case and spacing, as long as they begin and end with a word or a number."""
    squeezed = _squeezed(text) if values else ""
    if not (values := [(sort, value) for sort, value in values if value in squeezed]):
        return
    starts, ends, length = {}, {}, 0
    for piece in _PIECE.finditer(text):
        starts[length] = piece.start()
        length += len(folded(piece[0]))
        ends[length] = piece.end()
    for sort, value in values:
        place = squeezed.find(value)
        while place >= 0:
            if place in starts and place + len(value) in ends:
                span = Span(starts[place], ends[place + len(value)], sort)
                if _stands_for(text[span.start : span.end], sort):
                    yield span
            place = squeezed.find(value, place + 1)


def _squeezed(text: str) -> str:
    return folded("".join(_PIECE.findall(text)))


def _spellings(known: Sequence[Known]) -> Iterator[tuple[Sort, str]]:
    for sort, value in known:
        if sort == "date":
            year, month, day = value[:4], value[5:7], value[8:]
            forms = [year + month + day, day + month + year, month + day + year]
        elif sort == "name":
            forms = ["".join(name_words(value))] if len(name_words(value)) > 1 else []
        else:
            lines = [value, *value.split(",")] if sort == "address" else [value]
            forms = list(map(_squeezed, lines))
            forms.append(forms[0].lstrip("0"))
        yield from ((sort, form) for form in forms if len(form) >= _SHORTEST)


def _stands_for(found: str, sort: Sort) -> bool:
    """A town called Reading is not all reading, nor is patient 1208 a pressure of 120/8."""
    if found.isalpha():
        return not (found.islower() and load_lexicon().is_ordinary(found))
    return sort != "number" or len(found) > 6 or not re.search(r"[ .,/]", found)


def _is_slip(word: str, names: set[str]) -> bool:
    return any(
        word[0] == name[0]
        and len(name) >= _SHORTEST_MISSPELT
        and abs(len(word) - len(name)) <= 1
        and not load_lexicon().is_ordinary(word)
        and SequenceMatcher(None, word, name).ratio() >= 0.8
        for name in names
    )


def name_spans(text: str, names: set[str], misspelt: bool = False) -> Iterator[Span]:
    """Wherever one of these words stands as a name."""
    words = {spelling: folded(spelling) for spelling in set(WORD.findall(text) if names else ())}
    wanted = {
        s for s, word in words.items() if word in names or (misspelt and _is_slip(word, names))
    }
    hits = [hit for hit in WORD.finditer(text) if hit[0] in wanted] if wanted else []
    for first, second in pairwise(hits):
        if text[first.end() : second.start()] in (" ", ", ", ",", "-", "_", "^"):
            yield Span(first.start(), second.end(), "name")
    caseless = bool(hits) and (text.islower() or text.isupper())
    for hit in hits:
        if _is_name(hit, caseless) and not EPONYMOUS.match(text, hit.end()):
            yield Span(*hit.span(), "name")


def _is_name(hit: re.Match[str], caseless: bool) -> bool:
    lexicon = load_lexicon()
    if not lexicon.is_ordinary(hit[0]):
        return True
    everyday = lexicon.commonness[lexicon.row(hit[0]), 0] >= _EVERYDAY
    if hit[0].istitle():
        return not (everyday and _AFTER_A_VERB.match(hit.string, hit.end()))
    acts = _AFTER_A_NAME.match(hit.string, hit.end()) is not None
    return acts if everyday else caseless or hit[0].isupper()
