"""JSON records as sheets. Every field is cleaned, and the records keep their order and shape."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import polars as pl

from manikin.files.limits import check_size
from manikin.runtime.errors import ManikinError
from manikin.schema.recognition.header import Header
from manikin.schema.recognition.identifiers import PATIENT_KEY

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
    gaps: Counter[int]  # the blank lines before each record
    count: int = 0
    fields: dict[str, list[Leaf]] = field(default_factory=lambda: defaultdict(list))
    paths: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the keys of each field
    keys: dict[str, str] = field(default_factory=dict)  # every key, and the name that it leaves by

    @classmethod
    def parse(cls, text: str) -> "Records":
        """Lines of JSON, or one document."""
        found = cls([], _LINES.match(text) is not None, Counter())
        for number, line in (
            enumerate(re.split(r"\r\n?|\n", text), 1) if found.is_lines else [(0, text)]
        ):
            if line.strip():
                found.records.append(_parsed(line, number))
            else:
                found.gaps[len(found.records)] += 1
        found._gather()
        return found

    def _gather(self) -> None:
        """Sorts the values by field."""
        for start, path in _starts(self.records, self.is_lines, self.keys):
            for keys, leaf in _leaves(start, path, self.keys):
                name = ".".join(keys) or "text"
                self.fields[name].append(leaf)
                self.paths[name] = keys
            self.count = max(self.count, start.record + 1)
        check_size(len(self.fields))

    def shown(self, name: str) -> str:
        """A field by the released names of its keys."""
        return ".".join(self.keys[key] for key in self.paths[name]) or name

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
        changed = any(old != new for old, new in self.keys.items())
        records = _renamed(self.records, self.keys) if changed else self.records
        lines = (json.dumps(record, ensure_ascii=False, indent=indent) for record in records)
        return "".join(
            "\n" * self.gaps[place] + line.translate(_LINE_BREAKS) + "\n"
            for place, line in enumerate(lines)
        )


def _starts(
    records: list[Any], is_lines: bool, keys: dict[str, str]
) -> Iterator[tuple[Leaf, tuple[str, ...]]]:
    """A document's records are its items, or the patients' objects that stand in it."""
    top = records[0] if len(records) == 1 else None
    if isinstance(top, dict) and _is_by_column(top):
        keys |= {key: key for key in (*top, *next(iter(top.values())))}
        for name, cells in top.items():
            yield from ((Leaf(place, cells, row), (name,)) for place, row in enumerate(cells))
        return
    if not isinstance(top, dict) or _has_patient(top):
        holder = top if isinstance(top, list) and not is_lines else records
        yield from ((Leaf(place, holder, place), ()) for place in range(len(holder)))
        return
    numbers = count(1)
    for key, value in top.items():
        keys[key] = key
        if isinstance(value, list) and len(value) > 1 and _has_patient(value[0], key):
            yield from ((Leaf(next(numbers), value, place), ()) for place in range(len(value)))
        elif isinstance(value, dict) and key[-1:].isdigit():  # an object under its number
            yield Leaf(next(numbers), top, key), ()
        else:
            yield Leaf(0, top, key), (key,)


def _is_by_column(top: dict[str, Any]) -> bool:
    """As pandas writes a frame: {"age": {"0": 71, "1": 64}, ...}."""
    first = next(iter(top.values()), None)
    rows = list(first) if isinstance(first, dict) else []
    alike = (isinstance(cells, dict) and list(cells) == rows for cells in top.values())
    return bool(rows) and all(map(str.isdigit, rows)) and all(alike)


def _has_patient(value: Any, listed_as: str = "") -> bool:
    return isinstance(value, dict) and (
        listed_as.lower() == "patients" or any(Header.of(key).ends(PATIENT_KEY) for key in value)
    )


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {names[key]: _renamed(below, names) for key, below in value.items()}
    return [_renamed(below, names) for below in value] if isinstance(value, list) else value


def _parsed(line: str, number: int) -> Any:
    try:
        # Half of a surrogate pair cannot be written again, so one other character takes its place.
        whole = _HALF.sub(lambda found: found[1] or r"\ufffd", line)
        return json.loads(whole, object_pairs_hook=lambda pairs: _object(pairs, number))
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        place = number or getattr(error, "lineno", 1)
        raise ManikinError(
            f"Line {place} is not whole JSON. Mend it, or export it again."
        ) from None


def _object(pairs: list[tuple[str, Any]], number: int) -> dict[str, Any]:
    """The message does not give the key, which may be a patient's name or number."""
    found = dict(pairs)
    if len(found) < len(pairs) and any(found[key] != value for key, value in pairs):
        place = f"Line {number}" if number else "An object"
        raise ManikinError(
            f"{place} has one key twice, so a value would be lost. Rename one, or make a list."
        )
    return found


def _leaves(
    at: Leaf, path: tuple[str, ...], keys: dict[str, str], depth: int = 0
) -> Iterator[tuple[tuple[str, ...], Leaf]]:
    value = at.holder[at.place]
    if depth > MAX_DEPTH:
        raise _too_deep()
    if isinstance(value, dict):
        for key in value:
            keys[key] = key
            yield from _leaves(Leaf(at.record, value, key), (*path, key), keys, depth + 1)
    elif isinstance(value, list):
        for place in range(len(value)):
            yield from _leaves(Leaf(at.record, value, place), path, keys, depth + 1)
    elif value not in (None, "") and not isinstance(value, bool):
        yield path, at


def _too_deep() -> ManikinError:
    return ManikinError(f"The JSON is nested more than {MAX_DEPTH} levels deep. Flatten it.")
