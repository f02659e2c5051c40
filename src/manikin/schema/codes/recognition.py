"""Finds the columns that together are a code matrix. A few flags or diagnoses are none."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from manikin.runtime.arrays import Flags
from manikin.schema.codes.sparse import FEWEST_COLUMNS, SparseFrame
from manikin.schema.dataset import Table
from manikin.schema.hints import Hint
from manikin.schema.kinds import Category, Code, Number
from manikin.schema.kinds.code_set import CodeSet, code_in
from manikin.schema.recognition.column import Column, is_no_answer
from manikin.schema.recognition.header import DIAGNOSIS, MEASURE, Header
from manikin.schema.recognition.labels import code_system

VERY_WIDE = 200  # columns, from which a table is too wide to learn one column at a time
_FEWEST_UNNAMED = 50  # columns, where their names do not say that they are codes
_DENSEST = 1 / 3
_FAMILY = 10  # columns whose names begin alike
_FEWEST_NUMBERED = 5
_FEWEST_CODES = 10
_MOST_GAPS = 0.05
_CODES = (
    rf"{DIAGNOSIS}|\w*codes?|px|pr|prcdr|rx|cpt|hcpcs|atc|ndc|ccs|snomed|concept|phecode|drugs?"
    r"|medications?|conditions?|problems?|diseases?|comorbidity|dgn|diagnose"
)
_PERSON = r"sex|gender|male|female|age|race|ethnic\w*"
_SEQUENCE = r"seq\w*|order|rank|position|priority|line|index|idx|slot|no|num|number"
_COUNT = r"n|\w*counts?|times|freq\w*|occurrences|quantity|qty|cnt|value|present"


def find_wide(sparse: SparseFrame, apart: Collection[str]) -> CodeSet | None:
    """`apart` are columns that stay on their own."""
    counts, width = sparse.counts, len(sparse.names)

    def tally(cells: Flags) -> list[int]:
        return np.bincount(sparse.columns[cells], minlength=width).tolist()

    odd = tally((counts < 0) | (counts > np.floor(counts)) | np.isinf(counts))
    whole = [n for n, wrong in zip(sparse.names, odd, strict=True) if not wrong and n not in apart]
    filled = dict(zip(sparse.names, tally(counts > 0), strict=True))
    empty = dict(zip(sparse.names, tally(np.isnan(counts)), strict=True))
    names = _without_dummies(_by_name(whole, filled, sparse.height), sparse)
    system = _system(pl.Series("code", list(filter(None, map(code_in, names))), pl.String))
    said = system or 2 * sum(Header.of(name).has(_CODES) for name in names) > len(names)
    if not said and len(names) < VERY_WIDE:  # the gaps of a questionnaire are worth keeping
        names = [name for name in names if not empty[name]]
    entries = sum(filled[name] for name in names)
    if len(names) < (FEWEST_COLUMNS if said else _FEWEST_UNNAMED):
        return None
    if not 0 < entries <= _DENSEST * len(names) * sparse.height:
        return None
    inside = np.isin(sparse.names, names)[sparse.columns]
    ones = sparse.texts.filter(inside & (counts == 1)).mode().sort()
    what = "counts" if (counts[inside] > 1).any() else "yes and no"
    return CodeSet(
        reason=f"{_span(names)}: a column of {what} for each code",
        shape="wide",
        system=system,
        absent=sparse.filler or "",
        present=ones[0] if len(ones) else "1",
        columns=tuple(names),
    )


def _by_name(names: list[str], filled: dict[str, int], height: int) -> list[str]:
    """Columns with names that are alike, and the other sparse ones if those are most of them."""
    shapes = {name: _beginning(name) for name in names}
    sizes = Counter(shapes.values())
    alike = [name for name in names if sizes[shapes[name]] >= _FAMILY or shapes[name] == "9"]
    if len(alike) >= 0.8 * len(names):
        return alike
    common = {name for name in names if filled[name] > height / 2 or Header.of(name).reads(_PERSON)}
    return [name for name in names if name not in common.difference(alike)]


def _beginning(name: str) -> str:
    if code_in(name) == name:
        return "9"
    return re.split(r"[\W_\d]", name, maxsplit=1)[0].casefold() or "9"


def _without_dummies(names: list[str], sparse: SparseFrame) -> list[str]:
    """A family of which no row has two is one category, spelt out as zeros and ones."""
    numbers: dict[str, int] = {}
    stems = [re.sub(r"(?<=[_=])[^_=]*$", "", name) for name in sparse.names]
    family = np.array([numbers.setdefault(stem, len(numbers)) for stem in stems])
    cells = sparse.counts > 0
    keys, sizes = np.unique(
        family[sparse.columns[cells]] * sparse.height + sparse.rows[cells], return_counts=True
    )
    is_dummy = np.bincount(family) > 1
    is_dummy &= np.bincount(keys // sparse.height, minlength=len(numbers)) > sparse.height / 5
    is_dummy[keys[sizes > 1] // sparse.height] = False
    dummies = {name for name, own in zip(sparse.names, family, strict=True) if is_dummy[own]}
    return names if len(names) >= VERY_WIDE else [name for name in names if name not in dummies]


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
    header, system = Header.of(title), _system(cells)
    if not system and (not header.ends(_CODES) or header.has(MEASURE)):
        return None
    absent = blank_of(cells)
    filled = frame.select(pl.all().ne_missing(absent) & pl.all().is_not_null()).to_numpy()
    gaps = (filled[:, 1:] & ~filled[:, :-1]).any(axis=1)
    answers = cells.filter(filled.ravel("F"))
    # Free text hardly ever repeats.
    if gaps.mean() > _MOST_GAPS or not _FEWEST_CODES <= answers.n_unique() <= 0.9 * len(answers):
        return None
    if not system and answers.n_unique() > 0.3 * len(answers):
        return None
    return CodeSet(
        reason=f"{_span(frame.columns)}: a list of codes, filled from the left",
        shape="numbered",
        system=system,
        absent=absent or "",
        columns=tuple(frame.columns),
    )


def blank_of(cells: pl.Series) -> str | None:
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
    starts_at_zero = "sequence" in roles and (frame[roles["sequence"]] == "0").any()
    return CodeSet(
        reason="a row for each patient and code",
        shape="long",
        system=_system(frame[codes[0]]),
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
    kind, named = table.schema.columns[name], Header.of(name).has(_CODES)
    whole = isinstance(kind, Number) and not kind.decimals and Header.of(name).ends(_CODES)
    labelled = isinstance(kind, Code) or (isinstance(kind, Category) and named)
    return (whole or labelled) and table.frame[name].n_unique() >= _FEWEST_CODES


def _role(cells: pl.Series, patients: pl.Series) -> str | None:
    numbers, header = cells.cast(pl.UInt32, strict=False), Header.of(cells.name)
    if numbers.has_nulls():
        return None
    each = pl.col("number")
    by_patient = pl.DataFrame({"number": numbers, "patient": patients}).group_by("patient")
    in_turn = (each.min() <= 1) & (each.n_unique() == pl.len())
    in_turn &= each.max() - each.min() == pl.len() - 1
    if header.has(_SEQUENCE) and by_patient.agg(in_turn)["number"].to_numpy().mean() >= 0.9:
        return "sequence"
    return "count" if header.ends(_COUNT) and (numbers > 0).all() else None


def _system(cells: pl.Series) -> str:
    found = code_system(Column(cells, Hint())) if cells.count() else None
    return found.system if found else ""


def _span(names: Sequence[str]) -> str:
    return f"{len(names):,} columns, {names[0]} to {names[-1]}"
