"""What is found in text: identifying spans, and identifiers that are known beforehand."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Sort = Literal[
    "name", "facility", "place", "address", "postcode", "date", "age", "phone", "email", "url",
    "number",
]  # fmt: skip


class Span(NamedTuple):
    start: int
    end: int
    sort: Sort


class Known(NamedTuple):
    """An identifier from a table or an image's header. A date is written as 1950-02-28."""

    sort: Sort
    value: str


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap joined under the sort of the first and longest."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return joined
