"""Lines up another tool's file with the real table, and says what was matched and left out."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import polars as pl
from msgspec import structs

from manikin.evaluation.wording import listed
from manikin.files import respelling
from manikin.files.source import Source, Storage
from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import Table
from manikin.schema.respelling import respell
from manikin.schema.rules.syntax import columns_in, parse

_INDEX_NAME = re.compile(r"unnamed: ?\d+|index|level_0|row[._ ]?names|x|\.\.\.1", re.IGNORECASE)
_STAND_IN_NAME = re.compile(r"(v|x|col|column_?)?\d+", re.IGNORECASE)
_MOST_NAMED = 20


@dataclass(frozen=True)
class Match:
    source: Source
    names: dict[str, str]  # for each real column that has a counterpart, its name there
    unmatched: list[str]  # columns of the file that the real table lacks, row numbers apart
    notes: list[str]

    def table(self, real: Table) -> Table:
        """With the real table's columns, in its order and spelling."""
        names = {self.names[name]: name for name in real.frame.columns if name in self.names}
        storage = self.source.storage
        stored = {names[old]: column for old, column in storage.columns.items() if old in names}
        frame = self.source.frame[list(names)].rename(names)
        source = replace(self.source, frame=frame, storage=structs.replace(storage, columns=stored))
        # The patient column may be absent, and then each row is a patient.
        absent = [pl.lit(None, pl.String).alias(n) for n in real.frame.columns if n not in frame]
        frame = respell(respelling.respell(source, real), real)
        return Table(frame.with_columns(absent)[real.frame.columns], real.schema)


def match_columns(real: Table, real_storage: Storage, source: Source, what: str) -> Match:
    ours = [c.name for c in real.frame if not _numbers_rows(c, real_storage)]
    theirs = [c.name for c in source.frame if not _numbers_rows(c, source.storage)]
    names = by_name(ours, theirs)
    renamed = [f"{name} ({names[name]})" for name in names if names[name] != name]
    notes = [f"Matched under another spelling in the {what}: {_all(renamed)}."] if renamed else []
    nameless = any(all(map(_STAND_IN_NAME.fullmatch, side)) for side in (ours, theirs))
    if nameless and len(ours) == len(theirs) and len(names) < len(ours):
        names = dict(zip(ours, theirs, strict=True))
        notes = [f"The columns of the {what} were matched by position, for want of names."]
    if not names:
        raise ManikinError(
            f"The {what} has none of the real table's columns. Give both the same column names."
        )
    unmatched = [name for name in theirs if name not in names.values()]
    left_out = {
        f"only the real table has them, not the {what}": [n for n in ours if n not in names],
        f"only the {what} has them": unmatched,
        f"they number the rows of the {what}": [n for n in source.frame.columns if n not in theirs],
    }
    notes += [f"Left out, as {why}: {_all(which)}." for why, which in left_out.items() if which]
    return Match(source, names, unmatched, notes)


def keep_columns(real: Table, names: list[str]) -> Table:
    """The table with those columns, its patient column, and the rules that need no others."""
    schema = real.schema
    kinds = {n: kind for n, kind in schema.columns.items() if n in names or n == schema.patient}
    if len(kinds) == len(schema.columns):
        return real
    rules = tuple(r for r in schema.rules if set(columns_in(parse(r.holds))) <= set(kinds))
    return Table(real.frame[list(kinds)], structs.replace(schema, columns=kinds, rules=rules))


def _all(names: list[str]) -> str:
    return listed(names, _MOST_NAMED)


def by_name(ours: list[str], theirs: list[str]) -> dict[str, str]:
    """The same name, or else the only one that is the same but for case and punctuation."""
    counts = Counter(map(_folded, ours)), Counter(map(_folded, theirs))
    alike = {_folded(name): name for name in theirs}
    return {
        name: name if name in theirs else alike[_folded(name)]
        for name in ours
        if name in theirs or all(count[_folded(name)] == 1 for count in counts)
    }


def _folded(name: str) -> str:
    # R puts an X before a name that starts with a digit.
    return re.sub(r"^x(?=\d)|[\W_]", "", name.casefold())


def _numbers_rows(cells: pl.Series, storage: Storage) -> bool:
    """An index that pandas or R saved, perhaps of rows that were shuffled or split since."""
    if cells.name not in storage.layout.unnamed and not _INDEX_NAME.fullmatch(cells.name):
        return False
    numbers = cells.cast(pl.UInt32, strict=False)
    small = not numbers.has_nulls() and (numbers <= 20 * len(cells)).all()
    return small and numbers.n_unique() == len(cells)
