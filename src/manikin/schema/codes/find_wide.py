"""Finds the columns of a wide code matrix. A few flags, or a questionnaire, are none."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import polars as pl

from manikin.runtime.arrays import Flags
from manikin.schema.codes.find_lists import CODE_WORDS, span_of, system_of
from manikin.schema.codes.sparse import FEWEST_COLUMNS, SparseFrame
from manikin.schema.kinds.code_set import CodeSet, code_in
from manikin.schema.recognition.header import Header

VERY_WIDE = 200  # columns, from which a table is too wide to learn one column at a time
_FEWEST_UNNAMED = 50  # columns, where their names do not say that they are codes
_DENSEST = 1 / 3
_MOST_COUNT = 100_000
_FAMILY = 10  # columns whose names begin alike
_PERSON = r"sex|gender|male|female|age|race|ethnic\w*"


def find_wide(sparse: SparseFrame, apart: Collection[str]) -> CodeSet | None:
    """`apart` are columns that stay on their own."""
    counts, width = sparse.counts, len(sparse.names)

    def tally(cells: Flags) -> list[int]:
        return np.bincount(sparse.columns[cells], minlength=width).tolist()

    # A "no" among empty cells is an answer. One spelt unlike the rest is another kind of column.
    alike = sparse.texts.str.starts_with("0").fill_null(False).to_numpy()
    other_no = (counts == 0) & ~(alike & (sparse.filler or "").startswith("0"))
    odd = tally(other_no | (counts < 0) | (counts > np.floor(counts)) | (counts > _MOST_COUNT))
    whole = [n for n, wrong in zip(sparse.names, odd, strict=True) if not wrong and n not in apart]
    filled = dict(zip(sparse.names, tally(counts > 0), strict=True))
    empty = dict(zip(sparse.names, tally(np.isnan(counts)), strict=True))
    names = _without_dummies(_by_name(whole, filled, sparse.height), sparse)
    system = system_of(pl.Series("code", list(filter(None, map(code_in, names))), pl.String))
    said = system or 2 * sum(Header.of(name).has(CODE_WORDS) for name in names) > len(names)
    if not said and len(names) < VERY_WIDE:  # the gaps of a questionnaire are worth keeping
        names = [name for name in names if not empty[name]]
    if not said and sparse.filler is None:  # and so are its answers 1 and 2
        several = dict(zip(sparse.names, tally(counts > 1), strict=True))
        names = [name for name in names if not several[name]]
    entries = sum(filled[name] for name in names)
    if len(names) < (FEWEST_COLUMNS if said else _FEWEST_UNNAMED):
        return None
    if not 0 < entries <= _DENSEST * len(names) * sparse.height:
        return None
    inside = np.isin(sparse.names, names)[sparse.columns]
    ones = sparse.texts.filter(inside & (counts == 1)).mode().sort()
    what = "counts" if (counts[inside] > 1).any() else "yes and no"
    return CodeSet(
        reason=f"{span_of(names)}: a column of {what} for each code",
        shape="wide",
        system=system,
        absent=sparse.filler or "",
        present=ones[0] if len(ones) else "1",
        columns=tuple(names),
    )


def _by_name(names: list[str], filled: dict[str, int], height: int) -> list[str]:
    """Columns with names that are alike, and the other sparse ones if those are most of them."""
    shapes = {name: _beginning(name) for name in names}
    sizes, cells = Counter(shapes.values()), Counter[str]()
    for name in names:
        cells[shapes[name]] += filled[name]
    sparse = {shape for shape, size in sizes.items() if cells[shape] <= size * height / 2}
    families = {shape for shape in sparse if sizes[shape] >= _FAMILY or shape == "9"}
    alike = [name for name in names if shapes[name] in families]
    if len(alike) >= 0.8 * len(names):
        return alike
    common = {name for name in names if filled[name] > height / 2 or Header.of(name).reads(_PERSON)}
    common.difference_update(alike)
    return [name for name in names if name not in common]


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
