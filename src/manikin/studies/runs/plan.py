"""The study file, and the steps that it comes to once its grids are spelt out."""

import math
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PurePath
from typing import Annotated, TypeAlias

import msgspec

from manikin.runtime.atomic import atomic_file
from manikin.runtime.errors import ManikinError, unknown
from manikin.runtime.toml import read_toml

VERSION = 1
MOST_STEPS = 10_000
RECORD, LOG = "step.json", "log.txt"  # beside each step's output
_LONGEST_LABEL = 60
_REFERENCE = re.compile(r"(?P<option>\w+=)?@(?P<step>[\w-]+)(?P<inside>/.*)?")
_PREFACE = "# Repeat it with `manikin run`. It holds the seed, so keep it with the real data.\n"
_SET_BY_THE_STUDY = ("output", "o", "force", "cluster", "save-study")

Plain: TypeAlias = str | int | float | bool
Value: TypeAlias = Plain | list[Plain]


class Entry(
    msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True
):
    name: str
    command: str
    inputs: list[str] = []
    output: str = "out"  # a name inside the step's folder
    options: dict[str, Value] = {}  # the command's flags, without their dashes
    grid: dict[str, Annotated[list[Value], msgspec.Meta(min_length=1)]] = {}


class StudyFile(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int = VERSION
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0  # of every step that names none
    steps: Annotated[list[Entry], msgspec.Meta(min_length=1)]


@dataclass(frozen=True)
class Step:
    name: str
    command: str
    inputs: tuple[str, ...]
    options: tuple[tuple[str, Plain], ...]
    output: str
    seed: int
    needs: tuple[str, ...]

    def arguments(self, folder: PurePath) -> list[str]:
        flags = [
            f"--{flag}" if value is True else f"--{flag}={value}"
            for flag, value in self.options
            if value is not False
        ]
        return [self.command, *flags, f"--output={folder / self.output}", "--", *self.inputs]


def read_study(path: Path, results: PurePath) -> list[Step]:
    """`results` is where the steps' folders will be, as their commands see it."""
    study = read_toml(path, StudyFile, "study", VERSION)
    made: dict[str, list[Step]] = {}
    for entry in study.steps:
        _check(entry, made)
        made[entry.name] = list(_steps(entry, made, study.seed, results))
    steps = [step for group in made.values() for step in group]
    if len({step.name.casefold() for step in steps}) < len(steps):
        raise ManikinError(
            "Two steps would share a folder. Rename one, or remove a repeat from a grid."
        )
    return steps


def write_study(entry: Entry, path: Path) -> None:
    import tomli_w

    contents = {"version": VERSION, "steps": [msgspec.to_builtins(entry)]}
    with atomic_file(path) as scratch:
        scratch.write_text(_PREFACE + tomli_w.dumps(contents), encoding="utf-8")


def _check(entry: Entry, made: Mapping[str, list[Step]]) -> None:
    if not re.fullmatch(r"\w[\w-]{0,59}", entry.name):
        raise ManikinError(
            f"{entry.name!r} cannot name a step. Use up to 60 letters, digits, - and _."
        )
    if entry.name in made:
        raise ManikinError(f"Two steps are named {entry.name!r}. Rename one.")
    if entry.command in ("run", "ui"):
        raise ManikinError(f"The step {entry.name!r} cannot be `{entry.command}`. Choose another.")
    if not re.fullmatch(r"[^./\\][^/\\]*", entry.output) or entry.output in (RECORD, LOG):
        raise ManikinError(f"The output of {entry.name!r} must be a plain name, such as rows.csv.")
    for flag in (*entry.options, *entry.grid):
        if flag in _SET_BY_THE_STUDY:
            raise ManikinError(f"The study sets `{flag}` itself. Remove it from {entry.name!r}.")
    for name in _referred(entry):
        if name not in made:
            raise unknown(f"earlier step, for {entry.name!r},", name, made)
    sizes = [*map(len, entry.grid.values()), *(len(made[name]) for name in _referred(entry))]
    if math.prod(sizes) + sum(map(len, made.values())) > MOST_STEPS:
        raise ManikinError(f"The study has more than the limit of {MOST_STEPS:,} steps. Split it.")


def _listed(value: Value) -> list[Plain]:
    return value if isinstance(value, list) else [value]


def _referred(entry: Entry) -> list[str]:
    values = [*entry.options.values(), *(value for axis in entry.grid.values() for value in axis)]
    texts = [*entry.inputs, *(str(one) for value in values for one in _listed(value))]
    found = filter(None, map(_REFERENCE.fullmatch, texts))
    return list(dict.fromkeys(reference["step"] for reference in found))


def _steps(
    entry: Entry, made: Mapping[str, list[Step]], seed: int, results: PurePath
) -> Iterator[Step]:
    """One for each cell of its grid, and again for each step of a grid that it reads."""
    for sources in product(*(made[name] for name in _referred(entry))):
        by_name = dict(zip(_referred(entry), sources, strict=True))
        if not _agree(sources):
            continue
        inherited = dict.fromkeys(label for step in sources for label in step.name.split(".")[1:])
        for cell in product(*entry.grid.values()):
            options = entry.options | dict(zip(entry.grid, cell, strict=True))
            labels = [
                f"{flag}-{_label(value)}" for flag, value in zip(entry.grid, cell, strict=True)
            ]
            needs = (name for source in sources for name in (*source.needs, source.name))
            yield Step(
                name=".".join([entry.name, *inherited, *labels]),
                command=entry.command,
                inputs=tuple(str(_resolved(text, by_name, results)) for text in entry.inputs),
                options=tuple(
                    (flag, _resolved(one, by_name, results))
                    for flag, value in options.items()
                    for one in _listed(value)
                ),
                output=entry.output,
                seed=seed,
                needs=tuple(dict.fromkeys(needs)),
            )


def _agree(sources: tuple[Step, ...]) -> bool:
    """Steps that come from different cells of one grid do not belong together."""
    names = {name for source in sources for name in (source.name, *source.needs)}
    return len({name.partition(".")[0] for name in names}) == len(names)


def _label(value: Value) -> str:
    """A long one is cut between words, and a checksum tells it from others that start alike."""
    whole = "+".join(map(str, _listed(value)))
    label = re.sub(r"[^\w=+-]", "_", whole)
    if len(label) <= _LONGEST_LABEL:
        return label
    checksum = f"-{zlib.crc32(whole.encode()):08x}"
    start = label[: _LONGEST_LABEL - len(checksum)]
    return (start.rpartition("+")[0] or start) + checksum


def _resolved(value: Plain, sources: Mapping[str, Step], results: PurePath) -> Plain:
    if not (isinstance(value, str) and (found := _REFERENCE.fullmatch(value))):
        return value
    option, step, inside = found.groups("")
    return f"{option}{results / sources[step].name / sources[step].output}{inside}"
