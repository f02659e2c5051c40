"""A profile as TOML, to and from entries."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from manikin.cohort.entries import SECTIONS, Entry, Sections, choose, folded, split_list
from manikin.runtime.errors import ManikinError

# Sections written as `name = ...`. The other fields of a feature form a table.
_NAMED = ("sources", "groups", "features", "states")
SHARED_BY_FIGURES = ("diagnosis", "when", "source", "note")
_LISTS = ("levels", "diagnoses")
_NUMBERS = ("patients", "percent", "low", "high", "decimals", "value")


def read_toml(text: str, file: str) -> Sections:
    try:
        contents = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ManikinError(f"{file} is not valid TOML: {error}. Correct that line.") from None
    except (RecursionError, ValueError):
        raise ManikinError(f"{file} is not a profile. Start from `manikin profile -o`.") from None
    sections: Sections = {name: [] for name in SECTIONS}
    for key, value in contents.items():
        place = f"{file}, {key}"
        if not isinstance(value, dict | list):
            sections["about"].append(_entry("about", {"setting": key, "value": value}, place))
            continue
        with Entry({}, {key: place}).reading(key, needed=False):
            name = choose(key, "section", SECTIONS)
        for section, entry in _entries(name, value, file):
            sections[section].append(entry)
    return sections


def _entries(section: str, value: Any, file: str) -> Iterator[tuple[str, Entry]]:
    if section in _NAMED and isinstance(value, dict):
        for name, rest in value.items():
            fields = rest if isinstance(rest, dict) else {SECTIONS[section][1]: rest}
            place = f"{file}, [{section}] {name}"
            yield section, _entry(section, {"name": name, **fields}, place, keyed=True)
        return
    if not isinstance(value, list) or not all(isinstance(block, dict) for block in value):
        raise ManikinError(f"{file}, {section}: Start each entry with a line [[{section}]].")
    for number, block in enumerate(value, 1):
        about = block.get("diagnosis") or block.get("name") or block.get("from")
        place = f"{file}, [[{section}]] number {number}" + (f" ({about})" if about else "")
        if section == "figures":
            yield from ((section, entry) for entry in _figures(block, place))
            continue
        if section == "studies" and isinstance(block.get("percent"), dict):
            for diagnosis, percent in block.pop("percent").items():
                fields = {"study": block.get("name", ""), "diagnosis": diagnosis}
                within = f"{place}, {diagnosis}"
                yield "prevalences", _entry("prevalences", fields | {"percent": percent}, within)
        yield section, _entry(section, block, place, keyed=True)


def _figures(block: dict[str, Any], place: str) -> Iterator[Entry]:
    shared = {key: block.pop(key) for key in list(block) if folded(key) in SHARED_BY_FIGURES}
    for feature, figure in block.items():
        entry = _entry("figures", shared | {"feature": feature, "figure": figure}, place, True)
        own = dict.fromkeys(("feature", "figure"), f"{place}, {feature}")
        yield Entry(entry.cells, {**entry.places, **own})


def _entry(section: str, fields: Mapping[str, Any], place: str, keyed: bool = False) -> Entry:
    cells = {}
    for key, value in fields.items():
        with Entry({}, {key: place}).reading(key, needed=False):
            cells[choose(key, "key", SECTIONS[section])] = _text(value)
    return Entry(cells, {key: f"{place}, {key}" if keyed else place for key in SECTIONS[section]})


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_text, value)) + ";" * (len(value) == 1)
    if isinstance(value, dict):
        return _text([f"{key} {_text(part)}" for key, part in value.items()])
    return ("no", "yes")[value] if isinstance(value, bool) else str(value).strip()


def toml_text(sections: Sections) -> str:
    blocks = ["".join(_line(e["setting"], _value(e, "value")) for e in sections["about"])]
    for section, entries in sections.items():
        if section in _NAMED and entries:
            blocks.append(f"[{section}]\n" + "".join(_named(section, e) for e in entries))
        elif section == "figures":
            blocks += _figure_blocks(entries)
        elif section not in (*_NAMED, "about", "prevalences"):
            for entry in entries:
                blocks.append(f"[[{section}]]\n" + _lines(entry, SECTIONS[section]))
                if section == "studies":
                    blocks.append(_prevalences(entry["name"], sections["prevalences"]))
    return "\n".join(blocks)


def _named(section: str, entry: Entry) -> str:
    fields = SECTIONS[section][1:]
    if len(fields) == 1:
        return _line(entry["name"], _value(entry, fields[0]))
    pairs = (f"{field} = {_value(entry, field)}" for field in fields if entry[field])
    return _line(entry["name"], f"{{ {', '.join(pairs)} }}")


def _prevalences(study: str, entries: list[Entry]) -> str:
    own = (entry for entry in entries if folded(entry["study"]) == folded(study))
    return "[studies.percent]\n" + "".join(_line(e["diagnosis"], _value(e, "percent")) for e in own)


def _figure_blocks(entries: list[Entry]) -> Iterator[str]:
    for _, alike in groupby(entries, lambda entry: [entry[key] for key in SHARED_BY_FIGURES]):
        run = list(alike)
        figures = "".join(_line(entry["feature"], _value(entry, "figure")) for entry in run)
        yield "[[figures]]\n" + _lines(run[0], SHARED_BY_FIGURES) + figures


def _lines(entry: Entry, fields: tuple[str, ...]) -> str:
    return "".join(_line(field, _value(entry, field)) for field in fields if entry[field])


def _line(key: str, value: str) -> str:
    return f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _quoted(key)} = {value}\n"


def _value(entry: Entry, field: str) -> str:
    if field in _LISTS:
        return f"[{', '.join(map(_quoted, split_list(entry[field])))}]"
    plain = re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]{0,3}[1-9])?", entry[field])
    return entry[field] if plain and field in (*_NUMBERS, "figure") else _quoted(entry[field])


def _quoted(text: str) -> str:
    import tomli_w

    # In single quotes, a rule's own double quotes need no backslashes.
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return tomli_w.dumps({"_": text}).removeprefix("_ = ").rstrip()
