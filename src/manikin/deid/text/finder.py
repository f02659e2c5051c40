"""Find the identifying spans of a text."""

import re
from collections.abc import Sequence

from manikin.deid.spans import Known, Span, merged


def find_spans(text: str, known: Sequence[Known] = ()) -> list[Span]:
    """In order, and never overlapping."""
    words = ((w, one.sort) for one in known for w in re.findall(r"[^\W_]{2,}", one.value))
    return merged(
        Span(*match.span(), sort)
        for word, sort in words
        for match in re.finditer(rf"\b{word}\b", text, re.IGNORECASE)
    )
