"""JSON records as sheets. Every field is cleaned, and the records keep their order and shape."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from manikin.files.limits import check_size
from manikin.runtime.errors import ManikinError

MAX_DEPTH = 32
_HALF = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}  # to some readers
_LINES = re.compile(r'\s*(?:\{[^\r\n]*\}[ \t]*(?:[\r\n]|$)|"|$)')  # the first is whole
_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")


class Leaf(NamedTuple):
    record: int
    holder: Any  # the object or list that it is in
    place: str | int

    @property
    def cell(self) -> str:
        return str(self.holder[self.place])


@dataclass
class Records:
    records: list[Any]
    is_lines: bool
    count: int = 0
    fields: dict[str, list[Leaf]] = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def parse(cls, text: str) -> "Records":
        """Lines of JSON, or one document, whose records are its items if it is a list."""
        is_lines = _LINES.match(text) is not None
        lines = enumerate(re.split(r"\r\n?|\n", text), 1) if is_lines else [(0, text)]
        records = [_parsed(line, number) for number, line in lines if line.strip()]
        return cls(records, is_lines)

    def gather(self, heading: Callable[[str], str]) -> None:
        """Sorts the values by field. `heading` gives each key the name that it may keep."""
        listed = not self.is_lines and isinstance(self.records[0], list)
        holder = self.records[0] if listed else self.records
        for record in range(len(holder)):
            for path, leaf in _leaves(Leaf(record, holder, record), (), heading):
                self.fields[".".join(path) or "text"].append(leaf)
        self.count = len(holder)
        check_size(len(self.fields))

    def frames(self) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
        """One row a record for the fields that come once, and a column for each of the others."""
        single, repeated = [], {}
        for name, leaves in self.fields.items():
            cells = pl.Series(name, [leaf.cell for leaf in leaves], pl.String)
            rows = self.rows(name)
            if len(set(rows)) == len(rows):
                single.append(cells.clear(self.count).scatter(rows, cells))
            else:
                repeated[name] = cells.to_frame()
        return pl.DataFrame(single), repeated

    def rows(self, name: str) -> list[int]:
        return [leaf.record for leaf in self.fields[name]]

    def put(self, cleaned: Mapping[str, pl.Series]) -> None:
        """Each field's cells, in the order of its values."""
        for name, cells in cleaned.items():
            for leaf, cell in zip(self.fields[name], cells.to_list(), strict=True):
                if cell != leaf.cell:
                    was_number = not isinstance(leaf.holder[leaf.place], str)
                    is_number = was_number and cell is not None and _NUMBER.fullmatch(cell)
                    leaf.holder[leaf.place] = json.loads(cell) if is_number else cell

    def text(self) -> str:
        indent = None if self.is_lines else 2
        lines = (json.dumps(record, ensure_ascii=False, indent=indent) for record in self.records)
        return "".join(line.translate(_LINE_BREAKS) + "\n" for line in lines)


def _parsed(line: str, number: int) -> Any:
    try:
        # Half of a surrogate pair cannot be written again, so one other character takes its place.
        return json.loads(_HALF.sub(lambda found: found[1] or r"\ufffd", line))
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        place = number or getattr(error, "lineno", 1)
        raise ManikinError(
            f"Line {place} is not whole JSON. Mend it, or export it again."
        ) from None


def _leaves(
    at: Leaf, path: tuple[str, ...], heading: Callable[[str], str], depth: int = 0
) -> Iterator[tuple[tuple[str, ...], Leaf]]:
    value = at.holder[at.place]
    if depth > MAX_DEPTH:
        raise _too_deep()
    if isinstance(value, dict):
        value = at.holder[at.place] = {heading(key): below for key, below in value.items()}
        for key in value:
            yield from _leaves(Leaf(at.record, value, key), (*path, key), heading, depth + 1)
    elif isinstance(value, list):
        for place in range(len(value)):
            yield from _leaves(Leaf(at.record, value, place), path, heading, depth + 1)
    elif value not in (None, "") and not isinstance(value, bool):
        yield path, at


def _too_deep() -> ManikinError:
    return ManikinError(f"The JSON is nested more than {MAX_DEPTH} levels deep. Flatten it.")
