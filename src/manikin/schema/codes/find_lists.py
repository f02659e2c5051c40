"""Finds lists of codes: in numbered columns, or a row each. Three diagnoses are none."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import polars as pl

from manikin.schema.codes.sparse import read_counts
from manikin.schema.dataset import Table
from manikin.schema.hints import Hint
from manikin.schema.kinds import Category, Code, Number
from manikin.schema.kinds.base import Replaced
from manikin.schema.kinds.code_set import CodeSet, System
from manikin.schema.recognition.choice import choose_kind
from manikin.schema.recognition.column import Column, is_no_answer
from manikin.schema.recognition.header import DIAGNOSIS, MEASURE, Header
from manikin.schema.recognition.labels import code_system

_FEWEST_NUMBERED = 5
_FEWEST_CODES = 10
_MOST_GAPS = 0.05
CODE_WORDS = (
    rf"{DIAGNOSIS}|\w*codes?|px|pr|prcdr|rx|cpt|hcpcs|atc|ndc|ccs|snomed|concept|phecode|drugs?"
    r"|medications?|conditions?|problems?|diseases?|comorbidity|dgn|diagnose"
)
_SEQUENCE = r"seq\w*|order|rank|position|priority|line|index|idx|slot|no|num|number"
_COUNT = r"n|\w*counts?|times|freq\w*|occurrences|quantity|qty|cnt|value|present"


def find_numbered(frame: pl.DataFrame, apart: Collection[str]) -> dict[str, CodeSet]:
    """Runs such as dx01 to dx15, by their common name."""
    runs: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
    for name in frame.columns:
        if found := re.fullmatch(r"(.*\D)(\d{1,3})(\D*)", name):
            runs[found[1], found[3]].append((int(found[2]), name))
    sets = {}
    for stem, run in runs.items():
        numbers, names = zip(*sorted(run), strict=True)
        whole = numbers[0] <= 2 and numbers[-1] - numbers[0] == len(numbers) - 1
        if len(run) < _FEWEST_NUMBERED or not whole or any(name in apart for name in names):
            continue
        title = "".join(stem).strip("_-. ")
        if kind := _numbered(frame[list(names)], title):
            sets[title] = kind
    return sets


def _numbered(frame: pl.DataFrame, title: str) -> CodeSet | None:
    cells = pl.concat(frame.get_columns()).alias(title)
    header, system = Header.of(title), system_of(cells)
    if not system and (not header.ends(CODE_WORDS) or header.has(MEASURE)):
        return None
    absent = _blank_of(cells)
    filled = frame.select(pl.all().ne_missing(absent) & pl.all().is_not_null()).to_numpy()
    gaps = (filled[:, 1:] & ~filled[:, :-1]).any(axis=1)
    answers = cells.filter(filled.ravel("F"))
    if gaps.mean() > _MOST_GAPS or answers.n_unique() < _FEWEST_CODES:
        return None
    # Postcodes, barcodes and free text must be replaced, and not learned.
    if isinstance(choose_kind(Column(answers, Hint())), Replaced):
        return None
    return CodeSet(
        reason=f"{span_of(frame.columns)}: a list of codes, filled from the left",
        shape="numbered",
        system=system,
        absent=absent or "",
        columns=tuple(frame.columns),
    )


def _blank_of(cells: pl.Series) -> str | None:
    """What stands for no code: nothing, or the commonest cell if that is such as "?" or 0."""
    cell = cells.alias("cell").value_counts().sort("count", "cell")[-1, "cell"]
    return cell if cell is not None and (is_no_answer(cell) or not cell.strip("0.")) else None


def find_long(table: Table, apart: Collection[str]) -> CodeSet | None:
    """Rows that differ within a patient only in a code, and perhaps its number or its count."""
    if table.patients is None or table.schema.patient is None:
        return None
    frame, kinds = table.frame, table.schema.columns
    if frame[table.schema.patient].has_nulls():
        return None
    changes = varying_columns(frame, table.schema.patient)
    codes = [name for name in changes if isinstance(kinds[name], Code) and _is_code(table, name)]
    codes = codes or [name for name in changes if _is_code(table, name)]
    if len(codes) != 1 or any(name in apart for name in changes):
        return None
    roles: dict[str, str] = {}
    for name in (name for name in changes if name not in codes):
        role = _role(frame[name], frame[table.schema.patient])
        if role is None or roles.setdefault(role, name) != name:
            return None
    starts_at_zero = "sequence" in roles and (read_counts(frame[roles["sequence"]]) == 0).any()
    return CodeSet(
        reason="a row for each patient and code",
        shape="long",
        system=system_of(frame[codes[0]]),
        sequence=roles.get("sequence"),
        first=0 if starts_at_zero else 1,
        count=roles.get("count"),
        columns=(codes[0],),
    )


def varying_columns(frame: pl.DataFrame, patient: str) -> list[str]:
    """Those on which some patient's rows differ."""
    patients = frame[patient].n_unique()
    others = (name for name in frame.columns if name != patient)
    return [name for name in others if frame.n_unique([patient, name]) > patients]


def _is_code(table: Table, name: str) -> bool:
    kind, named = table.schema.columns[name], Header.of(name).has(CODE_WORDS)
    whole = isinstance(kind, Number) and not kind.decimals and Header.of(name).ends(CODE_WORDS)
    labelled = isinstance(kind, Code) or (isinstance(kind, Category) and named)
    return (whole or labelled) and table.frame[name].n_unique() >= _FEWEST_CODES


def _role(cells: pl.Series, patients: pl.Series) -> str | None:
    numbers, header = pl.Series(read_counts(cells), nan_to_null=True), Header.of(cells.name)
    if numbers.null_count() > _MOST_GAPS * len(cells) or (numbers != numbers.abs().floor()).any():
        return None
    each = pl.col("number")
    by_patient = (
        pl.DataFrame({"number": numbers, "patient": patients}).drop_nulls().group_by("patient")
    )
    in_turn = (each.min() <= 1) & (each.n_unique() == pl.len())
    in_turn &= each.max() - each.min() == pl.len() - 1
    if header.has(_SEQUENCE) and by_patient.agg(in_turn)["number"].to_numpy().mean() >= 0.9:
        return "sequence"
    return "count" if header.ends(_COUNT) and (numbers > 0).all() else None


def system_of(cells: pl.Series) -> System:
    found = code_system(Column(cells, Hint())) if cells.count() else None
    return found.system if found else ""


def span_of(names: Sequence[str]) -> str:
    return f"{len(names):,} columns, {names[0]} to {names[-1]}"
