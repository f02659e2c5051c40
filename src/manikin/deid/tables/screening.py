"""Finds the identifiers that were typed into a column of labels.

A label has no context, and is often jargon, so the tagger's word alone is not enough here.
"""

import re
from collections.abc import Mapping

from manikin.deid.identity import Identity
from manikin.deid.spans import Span, merged
from manikin.deid.text.finder import Finder, certain_spans
from manikin.deid.text.known import WORD, known_spans
from manikin.deid.text.lexicon import NAMED, load_lexicon
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.schema.kinds import AnyKind, Code
from manikin.schema.recognition.header import Header

# The labels of these columns may well look like names or places, and are none.
_VOCABULARY = (
    r"race|ethnic\w*|sex|gender|religion|language|nationality|country|state|region|status|colou?r"
    r"|drugs?|medications?|medicine|org|organism|test|units?|uom|label|title|concept|type"
)
_NEVER_CODES = ("date", "email", "url", "age")
_TITLED = re.compile(r"\b(?:[DM]rs?|Ms|Miss|Prof|St)\.? [A-Z]")
_PHRASE = re.compile(
    r"\b(?:from|for|by|with|about|at|[Rr]e:?) [A-Z]"
)  # it gives the tagger context
_FAMILIAR = 84  # the commonness of a name that is more than somebody's abbreviation


def is_coded(column: str, kind: AnyKind) -> bool:
    return isinstance(kind, Code) or Header.of(column).has(_VOCABULARY)


def stray_spans(holders: Mapping[str, int], finder: Finder, coded: bool) -> dict[str, list[Span]]:
    """For each label, given how many patients have it. One that many share is seldom a slip."""
    phrases = {c for c, count in holders.items() if count < MIN_PATIENTS and _PHRASE.search(c)}
    odd = [cell for cell in holders if _may_name(cell, coded, cell in phrases)]
    tagged = {
        cell: [s for s in found if _may_name(cell[s.start : s.end], coded, cell in phrases)]
        for cell, found in zip(odd, finder.find_all(odd, [()] * len(odd)), strict=True)
    }
    throughout = sum(map(bool, tagged.values())) > max(0.6 * len(holders), 1)
    spans = {}
    for cell, count in holders.items():
        rare = count < MIN_PATIENTS
        ruled = [s for s in certain_spans(cell) if s.sort in _NEVER_CODES or (rare and not coded)]
        spans[cell] = merged([*ruled, *(tagged.get(cell, ()) if rare or throughout else ())])
    return spans


def _may_name(text: str, coded: bool, in_phrase: bool) -> bool:
    words = WORD.findall(text)
    if in_phrase and any(_is_proper(word) or _is_strange(word) for word in words):
        return True
    return bool(_TITLED.search(text)) or sum(map(_is_proper, words)) > coded


def _is_strange(word: str) -> bool:
    return word.istitle() and len(word) > 4 and load_lexicon().is_unheard_of(word)


def _is_proper(word: str) -> bool:
    lexicon = load_lexicon()
    listed = lexicon.has(word, NAMED)
    familiar = len(word) > 3 and lexicon.commonness[lexicon.row(word), 1] >= _FAMILIAR
    return listed and bool(familiar) and not lexicon.is_ordinary(word)


def own_spans(cell: str, identity: Identity) -> list[Span]:
    """Those that the identity knows. Mrs White may be white, so ordinary words stay."""
    found = ((span, cell[span.start : span.end]) for span in known_spans(cell, identity.known))
    return [
        span
        for span, text in found
        if re.search(r"\d", text) or (span.sort == "name" and not load_lexicon().is_ordinary(text))
    ]
