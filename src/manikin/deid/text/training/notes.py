"""Invented notes, written in the many ways that people type."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby
from random import Random
from typing import cast

import numpy as np

from manikin.deid.spans import Sort, Span
from manikin.deid.text.lexicon import Listed, load_lexicon
from manikin.deid.text.training.grammar import Piece, Writer
from manikin.runtime.arrays import Flags

_LONG_WORD = re.compile(r"\b[a-z]{5,}\b")
_UNLISTED = 0.08  # the share of names and towns that are on no list


def invent_notes(
    count: int, seed: int, prose: Sequence[str] = ()
) -> Iterator[tuple[str, list[Span]]]:
    """`prose` is sentences without identifiers to mix in, which widen the vocabulary."""
    random = Random(seed)
    writer = Writer(random, _word_lists(random, prose))
    for _ in range(count):
        pieces = _retyped(writer.write("note"), random, writer.drawn["word"])
        spans, start = [], 0
        for label, run in groupby(pieces, key=lambda piece: piece[1]):
            end = start + sum(len(text) for text, _ in run)
            if label:
                spans.append(Span(start, end, cast(Sort, label)))
            start = end
        yield "".join(text for text, _ in pieces), spans


def _retyped(pieces: list[Piece], random: Random, any_word: Callable[[], str]) -> list[Piece]:
    """With slips, other words and other habits of letter case."""

    def vary(match: re.Match[str]) -> str:
        word, chance = match[0], random.random()
        if chance < 0.012:
            cut = random.randrange(1, len(word) - 1)
            return word[:cut] + random.choice(("", word[cut + 1], "e", "a")) + word[cut + 1 :]
        return any_word() if chance < 0.05 else word.title() if chance < 0.06 else word

    pieces = [(text if label else _LONG_WORD.sub(vary, text), label) for text, label in pieces]
    habit = random.random()
    if habit < 0.17:
        return [(text.lower(), label) for text, label in pieces]
    if habit < 0.22:
        return [(text.upper(), label) for text, label in pieces]
    if habit < 0.26:
        return [(text.lower() if label else text, label) for text, label in pieces]
    if habit < 0.28:
        return [(text.upper() if label else text, label) for text, label in pieces]
    if habit < 0.30:
        return [(text.upper(), label) for text, label in pieces[:-4]] + pieces[-4:]
    return pieces


def _word_lists(random: Random, prose: Sequence[str]) -> dict[str, Callable[[], str]]:
    lexicon = load_lexicon()
    words = np.array(lexicon.words, object)
    lower, capital = lexicon.commonness.T.astype(float)

    def on(lists: Listed) -> Flags:
        return lexicon.lists & lists.value != 0

    def drawing(chosen: Flags, weights: np.ndarray) -> Callable[[], str]:
        pool, totals = words[chosen].tolist(), list(accumulate(weights[chosen].tolist()))
        return lambda: random.choices(pool, cum_weights=totals)[0]

    # As in life, common names come more often, and names that are everyday words less.
    proper = np.exp(np.maximum(capital, 70) / 14 - np.maximum(lower - capital + 4, 0) / 5)
    plain = np.exp(np.maximum(lower, 70) / 18)
    ordinary = on(Listed.DICTIONARY) & (lower > capital)
    given, surname, town = (
        drawing(on(lists), proper)
        for lists in (Listed.FEMALE | Listed.MALE, Listed.SURNAME, Listed.TOWN)
    )
    word = drawing(ordinary, plain)
    term = drawing(on(Listed.MEDICAL) & (lower >= capital) & (lower < 115), np.ones(len(words)))
    eponym = drawing(on(Listed.EPONYM), np.ones(len(words)))

    def coined(draw: Callable[[], str]) -> str:
        return (draw()[:4] + draw()[-4:]).replace(" ", "").title()

    def named(draw: Callable[[], str]) -> Callable[[], str]:
        return lambda: coined(draw) if random.random() < _UNLISTED else draw().title()

    def sentence() -> str:
        text = random.choice(prose) if prose else " ".join(word() for _ in range(6))
        return text[0].upper() + text[1:].rstrip(".")

    phrases = [text[0].lower() + text[1:].rstrip(".") for text in prose if text.count(" ") < 4]
    lists = {
        "given": named(given),
        "surname": named(surname),
        "town": named(town),
        "word": word,
        "Word": lambda: word().title(),
        "verb": drawing(ordinary & np.array([w.endswith("ed") for w in words]), plain),
        "term": term,
        "listed_drug": drawing(on(Listed.DRUG), np.ones(len(words))),
        "listed_eponym": lambda: eponym().title(),
        "coined": lambda: coined(random.choice((term, surname)))[: random.randint(4, 7)],
        "prose": sentence,
        "phrase": lambda: random.choice(phrases) if phrases else term(),
    }
    return lists | {name.upper(): _shouted(lists[name]) for name in ("given", "surname", "word")}


def _shouted(draw: Callable[[], str]) -> Callable[[], str]:
    return lambda: draw().upper()
