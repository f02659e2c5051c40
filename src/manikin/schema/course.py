"""The parts that columns play in a table with several rows a patient.

`groups` numbers each row's patient, or its parent row, from 0.
"""

from collections.abc import Collection

import msgspec
import numpy as np

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats, Integers
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Labelled, Learned, Measured
from manikin.schema.recognition.header import Header
from manikin.schema.rules.forms import Dependence, dependence

BIRTH = r"dob|born|birth\w*"
DEATH = r"dod|died|death\w*|deceased"
ENDING = r"\w*end|end\w*|\w*stop\w*|disch\w*|out\w*|exit|until|to|last|store\w*|updated|futime"
TIMELY = (
    r"\w*times?|days?|weeks?|months?|years?|yrs?|hours?|minutes?|offset|visit\w*|wave|period|round"
    r"|occasion|session|cycle|seq\w*|\w*start|\w*stop|obs|t"
)
_TIME_ITSELF = (
    r"((study|visit|obs|follow up) )?(t|(obs)?time|days?|week|month|year|hour|visit|wave|period)"
    r"( (no|num|number|point))?"
)
_RESULT = r"\w*value\w*|\w*results?|reading|measurement|\w*(stresn|orres)|aval"
_RESULT_ITSELF = (
    rf"((lab|test|obs\w*|numeric|num|result|measure\w*|item|\w*chart) )*({_RESULT})"
    r"( as number| num\w*| val)?"
)
_ABOUT_RESULT = rf"{_RESULT}|flag|abnormal|interpretation|units?|\w*uom|range\w*|operator"
_SLIPS = 0.02
_STUDIED_ROWS = 100_000


class LongColumns(msgspec.Struct, frozen=True):
    test: str
    values: list[str]  # the number first, and then what is said of it


def constant_columns(table: Table, groups: Integers) -> list[str]:
    """Those that stay the same within a group, but for slips."""
    _, firsts, groups, sizes = np.unique(groups, True, True, True)
    found = []
    for cells in table.frame if (sizes > 1).sum() >= MIN_PATIENTS else ():
        differs = cells.ne_missing(cells.gather(firsts[groups])).to_numpy()
        varying = np.bincount(groups, differs) > 0
        # An event that few have varies in few groups, but then in all that have it.
        leading = cells.gather(firsts)
        unusual = leading.ne_missing(leading.mode().sort()[0]).to_numpy()
        telling = ((varying | unusual) & (sizes > 1)).sum()
        if varying.sum() <= _SLIPS * telling and (telling or not unusual.any()):
            found.append(cells.name)
    return found


def time_column(table: Table, groups: Integers, besides: Collection[str] = ()) -> str | None:
    """The column that puts a group's rows in order: a date, or a number that rises."""
    order = np.argsort(groups, kind="stable")[:_STUDIED_ROWS]
    same_group, scores = np.diff(groups[order]) == 0, {}
    owners = groups[order][1:][same_group]
    derived = {found.column for found in _dependences(table, "formula")}
    for place, (name, kind) in enumerate(table.schema.columns.items()):
        header = Header.of(name)
        if not isinstance(kind, Measured) or name in besides or header.has(BIRTH):
            continue
        numbers = table.values[name].numbers[order]
        steps = np.diff(numbers)[same_group]
        rises, falls, filled = (steps > 0).sum(), (steps < 0).sum(), np.isfinite(numbers).mean()
        timely = kind.scale != "number" or header.has(TIMELY)
        in_order = rises >= 2 * MIN_PATIENTS and falls <= _SLIPS / 2 * rises
        in_order |= timely and falls >= 2 * MIN_PATIENTS and not rises
        named = kind.scale != "number" or header.reads(_TIME_ITSELF)
        moving, able = (
            len(np.unique(owners[rows])) for rows in (np.abs(steps) > 0, ~np.isnan(steps))
        )
        if filled > 0.5 and (in_order or named) and (2 * moving > able or kind.scale == "instant"):
            scores[name] = (
                kind.scale == "instant",
                bool(in_order and kind.scale != "instant"),
                rises >= falls or kind.scale == "instant",
                timely or header.has("age") / 2,
                not header.has(f"{ENDING}|{DEATH}"),
                name not in derived,
                round(filled, 1),
                0 if kind.scale == "instant" else round(np.log2(len(np.unique(numbers)))),
                -place,
            )
    return max(scores, key=scores.__getitem__, default=None)


def long_columns(
    table: Table, groups: Integers, besides: Collection[str] = ()
) -> LongColumns | None:
    """A test and its result, where a row's number means nothing without its test."""
    rows = np.argsort(groups, kind="stable")[:_STUDIED_ROWS]
    kinds = {name: kind for name, kind in table.schema.columns.items() if name not in besides}
    numeric = [
        name
        for name, kind in kinds.items()
        if isinstance(kind, Measured) and kind.scale == "number"
    ]
    named = [name for name in numeric if Header.of(name).reads(_RESULT_ITSELF)]
    narrow = len(numeric) <= 2 and sum(isinstance(k, Learned) for k in kinds.values()) <= 4
    fits = {}
    for value in named or numeric * narrow:
        for test in (name for name, kind in kinds.items() if isinstance(kind, Labelled)):
            labels = table.values[test].labels[rows]
            share = _share_explained(labels, table.values[value].numbers[rows])
            changing = np.diff(labels)[np.diff(groups[rows]) == 0] != 0
            if changing.any() and (share > 0.05 if named else share > 0.5 < changing.mean()):
                # A unit tells much too, and a test's name as much as its code.
                fits[test, value] = (round(share, 2), -list(kinds).index(test))
    if not fits:
        return None
    test, value = max(fits, key=fits.__getitem__)
    settled = {found.column for found in _dependences(table, "lookup") if found.inputs == [test]}
    about = [
        name
        for name, kind in kinds.items()
        if isinstance(kind, Learned)
        and name not in {test, *settled}
        and (name in numeric or isinstance(kind, Labelled))
        and Header.of(name).has(_ABOUT_RESULT)
    ]
    return LongColumns(test, list(dict.fromkeys([value, *about])))


def _dependences(table: Table, form: str) -> list[Dependence]:
    found = filter(None, (dependence(rule.holds) for rule in table.schema.rules))
    return [one for one in found if one.form == form]


def _share_explained(labels: Integers, numbers: Floats) -> float:
    """Of the variance of the numbers' ranks, beyond what so many labels would by chance."""
    known = ~np.isnan(numbers)
    labels, ranks = labels[known], np.sort(numbers[known]).searchsorted(numbers[known]) * 1.0
    counts = np.bincount(labels)
    if not ranks.any() or len(ranks) < 2 * np.count_nonzero(counts):
        return 0
    within = ranks - (np.bincount(labels, ranks) / np.maximum(counts, 1))[labels]
    return 1 - (within**2).sum() / (len(ranks) - np.count_nonzero(counts)) / ranks.var(ddof=1)
