"""Expands the templates of this folder into text with labelled spans.

A line `[slot]` or `[slot: label]` begins a slot. One of its lines is drawn, and then one of that
line's alternatives, which `|` divides. Inside them:

    {a|b}                  one or the other
    <slot>                 another slot; <^slot> begins with a capital and <_slot> without one
    <n1-31> <z1-31>        a number in that range, without or with a leading zero
    <d6> <A2>              six digits, two capitals
    \\n \\t ¦                a new line, a tab, a bar
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from random import Random
from string import ascii_uppercase, digits
from typing import NamedTuple, TypeAlias

_FILES = ("identifiers.txt", "terms.txt", "sentences.txt")
_HEADING = re.compile(r"\[(\w+)(?:: (\w+))?\]")
_PIECE = re.compile(r"<[\^_]?[A-Za-z_]+[\d-]*>|[{|}]|[^<{|}]+|<")
_DRAWN = re.compile(r"([nzdA])(\d+)(?:-(\d+))?")


class Reference(NamedTuple):
    slot: str
    first_letter: str  # "^", "_" or ""


Choice: TypeAlias = list[list["str | Reference | Choice"]]
Piece: TypeAlias = tuple[str, str]  # text, and its label or ""


class Slot(NamedTuple):
    label: str
    lines: list[Choice]


@cache
def load_slots() -> dict[str, Slot]:
    slots: dict[str, Slot] = {}
    for name in _FILES:
        for line in files(__package__).joinpath(name).read_text("utf-8").splitlines():
            if heading := _HEADING.fullmatch(line):
                slot = slots[heading[1]] = Slot(heading[2] or "", [])
            elif line and not line.startswith(";"):
                slot.lines.append(_parse(iter(_PIECE.findall(line))))
    return slots


def _parse(pieces: Iterator[str]) -> Choice:
    choice: Choice = [[]]
    for piece in pieces:
        if piece == "}":
            break
        if piece == "|":
            choice.append([])
        elif piece == "{":
            choice[-1].append(_parse(pieces))
        elif piece.startswith("<") and len(piece) > 1:
            mark = piece[1] if piece[1] in "^_" else ""
            choice[-1].append(Reference(piece[1 + len(mark) : -1], mark))
        else:
            choice[-1].append(piece.replace(r"\n", "\n").replace(r"\t", "\t").replace("¦", "|"))
    return choice


@dataclass
class Writer:
    random: Random
    drawn: Mapping[str, Callable[[], str]]  # the slots that are filled from word lists
    pieces: list[Piece] = field(default_factory=list)

    def write(self, slot: str) -> list[Piece]:
        self.pieces = []
        self._fill(Reference(slot, ""), "")
        return self.pieces

    def _fill(self, reference: Reference, label: str) -> None:
        start = len(self.pieces)
        if slot := load_slots().get(reference.slot):
            self._choose(self.random.choice(slot.lines), label or slot.label)
        elif draw := self.drawn.get(reference.slot):
            self.pieces.append((draw(), label))
        else:
            self.pieces.append((self._characters(reference.slot), label))
        if reference.first_letter and len(self.pieces) > start:
            text, label = self.pieces[start]
            first = text[0].upper() if reference.first_letter == "^" else text[0].lower()
            self.pieces[start] = first + text[1:], label

    def _choose(self, choice: Choice, label: str) -> None:
        for part in self.random.choice(choice):
            if isinstance(part, str):
                self.pieces.append((part, label))
            elif isinstance(part, Reference):
                self._fill(part, label)
            else:
                self._choose(part, label)

    def _characters(self, slot: str) -> str:
        ((sort, low, high),) = _DRAWN.findall(slot)
        if high:
            return str(self.random.randint(int(low), int(high))).zfill(2 if sort == "z" else 0)
        return "".join(self.random.choices(digits if sort == "d" else ascii_uppercase, k=int(low)))
