"""Replaces what was found in texts, in the chosen style."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from itertools import chain
from typing import Literal, get_args

from manikin.deid.identity import Identity
from manikin.deid.profiles import OLDEST_AGE
from manikin.deid.spans import Known, Span
from manikin.deid.text.dates import MONTHS, Order, order_of, read_date
from manikin.deid.text.finder import Finder
from manikin.deid.text.surrogates import surrogate, surrogate_name
from manikin.runtime.cluster import spread
from manikin.runtime.progress import track

Style = Literal["surrogate", "tag", "mask"]
STYLES = get_args(Style)
UNREAD_DATE = "unread date"

_BATCH = 200_000  # characters that are tagged at once
_BIRTH = re.compile(r"(?:born|birth|dob|d\.o\.b)\W*(?:\w\w )?$", re.IGNORECASE)


@dataclass
class Rewriter:
    style: Style
    finder: Finder
    order: Order | None = None  # of day and month, where a text does not show it
    taken: Collection[str] = ()  # real names, which are never used as surrogates
    counts: Counter[str] = field(default_factory=Counter)

    def clean(self, texts: Sequence[str], identities: Sequence[Identity]) -> list[str]:
        batches = [(texts[b], [one.known for one in identities[b]]) for b in _batches(texts)]
        work = partial(_find, self.finder)
        found = spread(work, batches) if len(batches) > 1 else map(work, batches)
        spans = chain.from_iterable(track(found, "Cleaning text", len(batches)))
        return list(map(self.rewrite, texts, spans, identities))

    def rewrite(self, text: str, spans: Sequence[Span], identity: Identity) -> str:
        if not spans:
            return text
        order = (self.style == "surrogate" and order_of([text])) or self.order
        parts: list[str] = []
        done = 0
        for span in spans:
            parts += text[done : span.start], self._stand_in(text, span, identity, order)
            self.counts[span.sort] += 1
            done = span.end
        return "".join(parts) + text[done:]

    def _stand_in(self, text: str, span: Span, identity: Identity, order: Order | None) -> str:
        real, tag = text[span.start : span.end], f"[{span.sort.upper()}]"
        if self.style == "mask":
            return re.sub(r"[^\r\n]", "*", real)
        if self.style == "tag":
            return tag
        if span.sort == "name":
            return surrogate_name(real, identity, self.taken)
        if span.sort != "date":
            return surrogate(real, span.sort, identity)
        is_birth = bool(_BIRTH.search(text[max(span.start - 20, 0) : span.start]))
        moved = moved_date(real, identity, order, is_birth)
        self.counts[UNREAD_DATE] += moved is None
        return moved or tag


def moved_date(real: str, identity: Identity, order: Order | None, is_birth: bool) -> str | None:
    """None where it cannot be read with certainty, or would show an age over 89."""
    typed = read_date(real, order, [one.value for one in identity.known if one.sort == "date"])
    if typed is None or date.today().year - typed.day.year > OLDEST_AGE:
        return None
    day, kept = identity.move(typed.day), identity.profile.dates
    if kept == "shift":
        return typed.retyped(day)
    month = MONTHS[day.month - 1].title() if kept == "month" and not is_birth else ""
    return f"{month} {day.year if 'y' in typed.parts else ''}".strip() or None


def _find(
    finder: Finder, batch: tuple[Sequence[str], Sequence[Sequence[Known]]]
) -> list[list[Span]]:
    return finder.find_all(*batch)


def _batches(texts: Sequence[str]) -> Iterator[slice]:
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text) + 1
        if size >= _BATCH or end == len(texts):
            yield slice(start, end)
            start, size = end, 0
