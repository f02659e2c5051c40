"""Finds the identifying spans of texts: those known, those that rules find and those tagged."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from manikin.deid.spans import Known, Span, merged
from manikin.deid.text.known import EPONYMOUS, known_spans, name_spans, name_words
from manikin.deid.text.lexicon import load_lexicon
from manikin.deid.text.rules import ruled_spans
from manikin.deid.text.tagger import load_tagger
from manikin.schema.inventors.words import TITLES

Model = Callable[[Sequence[str]], list[list[Span]]]

_TITLE = re.compile(rf"(?:(?:{TITLES}|drs|master|i)\b\W*)+", re.IGNORECASE)
_CORE = re.compile(r"[^\W_](?:.*[^\W_])?[\u0300-\u036f]*", re.DOTALL)
_EDGES = re.compile(r"(?:(?:and|of|at|on|in) )?(.+?)(?: (?:and|of|at|on|in))?", re.DOTALL)
_WORDED = ("name", "facility", "place", "address")
_JOINTS = (" ", "-", "'", "\u2019", ". ", ".")


@dataclass(frozen=True)
class Finder:
    added: tuple[Model, ...] = ()  # models that look beside the tagger

    def find_all(self, texts: Sequence[str], known: Sequence[Sequence[Known]]) -> list[list[Span]]:
        """For each text, spans that are in order and never overlap."""
        guesses = (model(texts) for model in (load_tagger().spans, *self.added))
        return [
            _combined(text, its_known, [span for some in guessed for span in some])
            for text, its_known, *guessed in zip(texts, known, *guesses, strict=True)
        ]

    def find(self, text: str, known: Sequence[Known] = ()) -> list[Span]:
        return self.find_all([text], [known])[0]


def certain_spans(text: str, known: Sequence[Known] = ()) -> list[Span]:
    """Those that need no model."""
    return merged([*ruled_spans(text), *known_spans(text, known)])


def _combined(text: str, known: Sequence[Known], guessed: list[Span]) -> list[Span]:
    guessed = [whole for span in guessed if (whole := _whole_words(text, span))]
    guessed += _said_again(text, guessed)
    certain = certain_spans(text, known)
    # A name grows to take in all that was found of it. Any other form is kept apart from guesses,
    # so that it can be replaced in its own way.
    exact = [span for span in certain if span.sort not in _WORDED]
    loose = merged([*(span for span in certain if span.sort in _WORDED), *guessed])
    return _joined(text, sorted([*exact, *_outside(text, loose, exact)]))


def _whole_words(text: str, span: Span) -> Span | None:
    """Without punctuation at its ends, and in whole words. An eponym or a title is none."""
    if (core := _CORE.search(text, span.start, span.end)) is None:
        return None
    start, end = core.span()
    while start and text[start - 1].isalnum():
        start -= 1
    while text[end : end + 1].isalnum():
        end += 1
    if edges := _EDGES.fullmatch(text, start, end):
        start, end = edges.span(1)
    is_eponym = text[start:end].isalpha() and EPONYMOUS.match(text, end)
    return None if is_eponym or _TITLE.fullmatch(text, start, end) else Span(start, end, span.sort)


def _said_again(text: str, spans: list[Span]) -> list[Span]:
    """A word that was a name once is one throughout the text, unless it is an everyday word."""
    names = {
        word
        for span in spans
        if span.sort == "name"
        for word in name_words(text[span.start : span.end])
        if len(word) > 2 and not load_lexicon().is_ordinary(word)
    }
    return list(name_spans(text, names))


def _outside(text: str, spans: list[Span], holes: list[Span]) -> Iterator[Span]:
    """The parts of the spans that no hole covers. Both come in order."""
    first = 0
    for start, end, sort in spans:
        while first < len(holes) and holes[first].end <= start:
            first += 1
        place = first
        while start < end:
            hole = holes[place] if place < len(holes) else Span(end, end, sort)
            if core := _CORE.search(text, start, min(hole.start, end)):
                yield Span(*core.span(), sort)
            start, place = hole.end, place + 1


def _joined(text: str, spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        is_word = span.sort in _WORDED
        if last and is_word and last.sort == span.sort and text[last.end : span.start] in _JOINTS:
            joined[-1] = last._replace(end=span.end)
        else:
            joined.append(span)
    return joined
