"""Applies the generator's masks to a note. Those of an image go to `images.finding.Search`."""

from itertools import groupby

from manikin.deid.pregan.features import TOKEN, token_traits
from manikin.deid.pregan.generator import MaskGenerator
from manikin.deid.pregan.proposals import token_chances
from manikin.deid.spans import Span


def vulnerable_spans(generator: MaskGenerator, text: str) -> list[Span]:
    """A mask has no sort, so a span with a digit counts as a number, and any other as a name."""
    tokens = list(TOKEN.finditer(text))
    labelled = zip(tokens, token_chances(generator, token_traits(tokens)) > 0.5, strict=True)
    spans = []
    for is_vulnerable, run in groupby(labelled, key=lambda pair: pair[1]):
        if is_vulnerable and (words := [token for token, _ in run if token.group().isalnum()]):
            start, end = words[0].start(), words[-1].end()
            spans.append(
                Span(start, end, "number" if any(map(str.isdigit, text[start:end])) else "name")
            )
    return spans
