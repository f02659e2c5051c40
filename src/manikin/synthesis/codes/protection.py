"""Value protection for codes and their counts, whichever method then learns them."""

from dataclasses import replace

import msgspec
import numpy as np
import polars as pl

from manikin.encoding.labels import protect_labels
from manikin.privacy.small_counts import MIN_PATIENTS, count_patients
from manikin.runtime.arrays import Flags, Integers
from manikin.schema.codes.lists import Lists, unpack
from manikin.schema.kinds import Code
from manikin.schema.kinds.code_set import CodeSet
from manikin.schema.values import Values

FEW = f"fewer than {MIN_PATIENTS} patients"


class Vocabulary(msgspec.Struct, frozen=True):
    """A symbol for each of the `codes`. The next ones stand for a first pooled column, a second
    and so on, so the model knows nothing of any one of those columns."""

    codes: list[str]
    pooled: list[str]

    def spell(self, lists: Lists, random: np.random.Generator) -> pl.Series:
        codes, known = lists.codes.copy(), len(self.codes)
        if self.pooled:
            entries = np.flatnonzero(codes >= known)
            turns = np.resize(random.permutation(len(self.pooled)), len(entries))
            codes[entries] = known + turns
        return replace(lists, codes=codes).packed([*self.codes, *self.pooled])


def protect_codes(
    name: str, cells: pl.Series, kind: CodeSet, people: Integers
) -> tuple[Lists, Vocabulary, list[str]]:
    """The lists as symbols, and what was done in words. `people` has each row's patient."""
    lists, names = unpack(cells)
    if kind.shape == "wide":
        safe, vocabulary = _pool(lists, names, kind, people)
        said = [f"In {name}, the columns that {FEW} have share one rate."] * bool(vocabulary.pooled)
    else:
        safe, vocabulary = _fall_back(lists, names, kind, people)
        way = "fell back to a broader code or " * bool(kind.system)
        said = [f"In {name}, codes that {FEW} have {way}were left out."]
        said *= bool(set(names) - set(vocabulary.codes))
    counts = _safe_counts(safe, people)
    said += [f"In {name}, counts that {FEW} reach were lowered."] * bool(any(counts != safe.counts))
    return replace(safe, counts=counts), vocabulary, said


def _pool(
    lists: Lists, names: list[str], kind: CodeSet, people: Integers
) -> tuple[Lists, Vocabulary]:
    is_common = _are_common(lists.codes, lists, people, lists.size)
    common = [name for name, kept in zip(names, is_common, strict=True) if kept]
    # Columns that nobody has are pooled too, or the output would tell none from one.
    pooled = sorted({kind.written(column) for column in kind.columns} - set(common))
    symbols = (np.cumsum(is_common) - 1)[lists.codes]
    rare = np.flatnonzero(~is_common[lists.codes])
    turns = np.arange(len(rare)) - np.searchsorted(lists.owners[rare], lists.owners[rare])
    kept = int(_are_common(turns, lists.entries(rare), people, 0).sum())
    symbols[rare] = np.where(turns < kept, len(common) + turns, -1)
    return lists.renamed(symbols, len(common) + kept), Vocabulary(common, pooled)


def _fall_back(
    lists: Lists, names: list[str], kind: CodeSet, people: Integers
) -> tuple[Lists, Vocabulary]:
    values = Values.of_labels(lists.codes, tuple(names))
    values = protect_labels(values, Code(system=kind.system), people[lists.owners])
    codes = [level for level in values.levels if level is not None]
    return lists.renamed(values.labels.astype(np.int64), len(codes)), Vocabulary(codes, [])


def _are_common(groups: Integers, lists: Lists, people: Integers, size: int) -> Flags:
    return count_patients(groups, size, people[lists.owners]) >= MIN_PATIENTS


def _safe_counts(lists: Lists, people: Integers) -> Integers:
    """At most what five patients reach for that code, and then a number that five patients have."""
    if not (lists.counts > 1).any():
        return lists.counts
    each = replace(lists, owners=people[lists.owners]).renamed(lists.codes, lists.size)
    falling = each.counts[np.lexsort((-each.counts, each.codes))]
    caps = falling[np.cumsum(each.holders) - each.holders + MIN_PATIENTS - 1]
    levels, places = np.unique(np.minimum(lists.counts, caps[lists.codes]), return_inverse=True)
    is_common = _are_common(places, lists, people, len(levels))
    return np.maximum.accumulate(np.where(is_common, levels, 1))[places]
