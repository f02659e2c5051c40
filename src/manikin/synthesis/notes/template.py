"""Reads a note template. It holds only text, column names and rules, so it can run nothing."""

import re
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from manikin.files.small_files import read_small_text
from manikin.runtime.errors import ManikinError

MAX_LENGTH, MAX_DEPTH = 20_000, 10
# A block's tag that stands alone on a line takes the line with it.
_TAG = re.compile(r"^[ \t]*\{\{?(#[^{}\n]*)\}\}?[ \t]*\n|\{\{?([^{}\n]*)\}\}?|[{}]", re.MULTILINE)
_DIVIDERS = {"if": "else", "either": "or", "each": None}


@dataclass(frozen=True)
class Tag:
    sort: str  # "field", or a key of _DIVIDERS
    argument: str
    offset: int
    line: int
    branches: list[list["Part"]] = field(default_factory=list)


Part: TypeAlias = str | Tag


@dataclass(frozen=True)
class Template:
    path: Path
    parts: list[Part]


class TagError(ManikinError):
    def __init__(self, path: Path, tag: Tag, cause: object) -> None:
        super().__init__(f"{path.name}, line {tag.line}: {cause}")
        self.offset = tag.offset


def read_template(path: str | PathLike[str] | None) -> Template | None:
    if path is None:
        return None
    path = Path(path)
    text = read_small_text(path, 1)
    if not text.strip() or len(text) > MAX_LENGTH:
        raise ManikinError(f"{path} is no note template. Give 1 to {MAX_LENGTH:,} characters.")
    opened, done = [Tag("whole", "", 0, 1, [[]])], 0
    for found in _TAG.finditer(text):
        opened[-1].branches[-1].append(text[done : found.start()])
        done, inside = found.end(), " ".join((found[1] or found[2] or "").split())
        sort, _, argument = (
            inside[1:].partition(" ") if inside[:1] == "#" else ("field", "", inside)
        )
        tag = Tag(
            sort.lower(), argument.strip(), done, text.count("\n", 0, found.start()) + 1, [[]]
        )
        if fault := _place(tag, opened):
            raise TagError(path, tag, fault)
    if len(opened) > 1:
        raise TagError(path, opened[-1], f"This {{#{opened[-1].sort}}} never ends. Add {{#end}}.")
    return Template(path, [*opened[0].branches[0], text[done:]])


def _place(tag: Tag, opened: list[Tag]) -> str | None:
    """Adds the tag to the block that is open, or says why it cannot stand there."""
    block = opened[-1]
    if tag.sort == "end" and len(opened) > 1:
        opened.pop()
    elif tag.sort == _DIVIDERS.get(block.sort) and not tag.argument:
        if block.sort == "if" and len(block.branches) > 1:
            return "An {#if} has one {#else}. Put another {#if} inside it."
        block.branches.append([])
    elif tag.sort not in ("field", *_DIVIDERS) or bool(tag.argument) == (tag.sort == "either"):
        return (
            "Cannot read these braces. Write {column}, {#if ...} {#else} {#end}, "
            "{#either} {#or} {#end} or {#each table} {#end}."
        )
    else:
        block.branches[-1].append(tag)
        opened += [tag] * (tag.sort != "field")
    return (
        f"Blocks nest more than {MAX_DEPTH} deep. Simplify."
        if len(opened) > MAX_DEPTH + 1
        else None
    )
