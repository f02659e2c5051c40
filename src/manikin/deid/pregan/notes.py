"""Labelled notes to train on and to test with, as one long run of tokens."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from manikin.deid.pregan.features import TOKEN, token_traits
from manikin.deid.text.training.notes import invent_notes
from manikin.files.text import decode, unpack
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.runtime.errors import ManikinError


class Mark(msgspec.Struct, frozen=True):
    start: int
    end: int


class Note(msgspec.Struct, frozen=True):
    text: str
    spans: list[Mark] = []


class Tokens(NamedTuple):
    traits: Integers
    labels: Floats
    is_word: Flags  # punctuation is learned from, and not scored


def read_notes(path: Path) -> list[Note]:
    try:
        lines = decode(unpack(path.read_bytes()), None).data.splitlines()
    except OSError as error:
        raise ManikinError(f"Cannot read {path}: {error.strerror}. Check the name.") from None
    notes = (
        _note(line, f"Line {n} of {path.name}") for n, line in enumerate(lines, 1) if line.strip()
    )
    return [note for note in notes if note.text.strip()]


def _note(line: bytes, place: str) -> Note:
    try:
        note = msgspec.json.decode(line, type=Note, strict=False)
    except (msgspec.MsgspecError, RecursionError):
        example = '{"text": "...", "spans": [{"start": 0, "end": 4}]}'
        raise ManikinError(f"{place} is no note. Write each as {example}.") from None
    if not all(0 <= span.start < span.end <= len(note.text) for span in note.spans):
        raise ManikinError(f"{place} has a span outside its text. Count characters from 0.")
    return note


def invented_notes(count: int, seed: int, clean: Sequence[Note]) -> Iterator[Note]:
    """Invented identifiers, among the sentences of any clean notes."""
    prose = [
        sentence for note in clean for sentence in re.split(r"(?<=[.?!])\s+", note.text) if sentence
    ]
    for text, spans in invent_notes(count, seed, prose):
        yield Note(text, [Mark(span.start, span.end) for span in spans])


def as_tokens(notes: Iterable[Note]) -> Tokens:
    return Tokens._make(map(np.concatenate, zip(*map(_tokens, notes), strict=True)))


def _tokens(note: Note) -> Tokens:
    marked = np.zeros(len(note.text), bool)
    for span in note.spans:
        marked[span.start : span.end] = True
    tokens = list(TOKEN.finditer(note.text))
    labels = np.array(
        [marked[token.start()] | marked[token.end() - 1] for token in tokens], np.float32
    )
    return Tokens(
        token_traits(tokens), labels, np.array([t.group().isalnum() for t in tokens], bool)
    )
