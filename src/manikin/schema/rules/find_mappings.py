"""Finds columns that follow from one other: a code's label, or the band that a number falls in."""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.kinds.base import Learned
from manikin.schema.rules.evaluation import Evaluator, commonest_by
from manikin.schema.rules.evidence import Evidence, Proposal, surprise_needed
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import CALENDAR, column_text, columns_in, literal_text, parse

TOLERANCE = 0.01
_GLANCE = 1500
_MOST_BANDS = 40


def find_mappings(evidence: Evidence) -> list[Proposal]:
    names = [name for name, kind in evidence.kinds.items() if isinstance(kind, Learned)]
    filled = {name: ~evidence.values[name].has(None) for name in names}
    needed = 2 * surprise_needed(len(names) ** 2)
    proposals = list(_calendar_bands(evidence, names, needed))
    tied = {frozenset(columns_in(parse(proposal.rule.holds))) for proposal in proposals}
    determined: set[tuple[str, str]] = set()
    for source, result in _candidates(evidence, names, filled):
        both = filled[source] & filled[result]
        if frozenset((source, result)) in tied:
            continue
        if band := _band(evidence, source, result, both, needed):
            proposals.append(Proposal(Rule(band, f"Bands of {source}."), TOLERANCE))
        elif _determines(evidence, source, result, both, needed) and not any(
            {(source, middle), (middle, result)} <= determined and filled[middle][both].all()
            for middle in names
        ):
            determined.add((source, result))
            holds = f"determines({column_text(source)}, {column_text(result)})"
            proposals.append(Proposal(Rule(holds, f"Each {source} has one {result}."), TOLERANCE))
    return proposals


def _calendar_bands(evidence: Evidence, names: list[str], needed: float) -> Iterator[Proposal]:
    """Columns that give a date's weekday, month or season."""
    dates = [name for name, kind in evidence.measured.items() if kind.scale == "instant"]
    few = [name for name in names if evidence.cells[name].max() <= _MOST_BANDS] if dates else []
    for date, part in product(dates, CALENDAR):
        source = f"{part}({column_text(date)})"
        numbers = Evaluator(evidence.values, evidence.kinds).number(parse(source))
        for result in few:
            rows = np.flatnonzero(np.isfinite(numbers) & ~evidence.values[result].has(None))
            keys, results = numbers[rows].astype(int), evidence.cells[result][rows]
            sizes = np.bincount(results, minlength=1)
            if len(rows) - sizes.max() < needed + 12 or result == date:
                continue
            usual = commonest_by(keys, results)
            if (usual[keys] != results).sum() > TOLERANCE * (len(rows) - sizes.max()):
                continue
            parts: list[str] = []
            for key in np.unique(keys[sizes[usual[keys]] >= MIN_PATIENTS]):
                label = _cell_text(evidence, result, int(rows[results == usual[key]][0]))
                parts += [str(key), label] * (parts[-1:] != [label])
            if len(parts) > 2:
                holds = f"{column_text(result)} == band({source}, {', '.join(parts[1:])})"
                yield Proposal(Rule(holds, f"It follows the {part} of {date}."), TOLERANCE)


def _candidates(
    evidence: Evidence, names: list[str], filled: dict[str, Flags]
) -> Iterator[tuple[str, str]]:
    """Pairs in which the second column changes far less often once rows are sorted by the first."""
    if not names:
        return
    cells = np.array([np.where(filled[name], evidence.cells[name], -1) for name in names], np.int32)
    cells = np.ascontiguousarray(cells.T)

    def changes(rows: Integers) -> Integers:
        before, after = cells[rows[:-1]], cells[rows[1:]]
        return np.count_nonzero((before != after) & ((before | after) >= 0), axis=0)

    for place, source in enumerate(names):
        rows = np.flatnonzero(filled[source])[:_GLANCE]
        if not len(rows):
            continue
        keys = cells[rows, place]
        allowance = min(
            len(np.unique(keys)), _MOST_BANDS if source in evidence.measured else len(rows)
        )
        in_order, shuffled = changes(rows[np.argsort(keys)]), changes(rows)
        likely = (in_order <= allowance + 0.05 * shuffled + 8) & (shuffled > in_order)
        if source in evidence.measured:
            likely |= (in_order <= len(np.unique(keys)) + 8) & (shuffled > 2 * in_order)
        yield from ((source, names[other]) for other in np.flatnonzero(likely) if other != place)


def _determines(evidence: Evidence, source: str, result: str, both: Flags, needed: float) -> bool:
    keys, results = evidence.cells[source][both], evidence.cells[result][both]
    if not len(keys):
        return False
    sizes = np.bincount(keys)
    # Numbers that few patients share are not kept, so they cannot stand in a look-up.
    for name, cells in (source, keys), (result, results):
        rare = np.bincount(cells)[cells] < MIN_PATIENTS
        # A label's rare number is lost with the label, and no other is touched.
        if {source, name} <= evidence.measured.keys() and rare.sum() >= MIN_PATIENTS:
            return False
    wrong = commonest_by(keys, results)[keys] != results
    repeats = len(keys) - np.count_nonzero(sizes)
    by_chance = repeats * (1 - np.bincount(results).max() / len(results))
    if wrong.sum() > TOLERANCE * len(keys) or by_chance < needed + 40 * wrong.sum():
        return False
    groups = np.unique(np.stack([keys[wrong], results[wrong]]), axis=1, return_counts=True)[1]
    return bool(groups.max(initial=0) < MIN_PATIENTS)


def _band(evidence: Evidence, source: str, result: str, both: Flags, needed: float) -> str | None:
    rows = np.flatnonzero(both & np.isfinite(evidence.values[source].numbers))
    numbers, bands = evidence.values[source].numbers[rows], evidence.cells[result][rows]
    sizes = np.bincount(bands)
    common = np.flatnonzero(sizes >= MIN_PATIENTS)
    if not 2 <= len(common) <= _MOST_BANDS or len(np.unique(numbers)) < 2 * len(common) + 2:
        return None
    if len(rows) - sizes.max() < needed:
        return None
    order = sorted(common, key=lambda band: np.median(numbers[bands == band]))
    gaps = [_gap(numbers[bands == low], numbers[bands == high]) for low, high in pairwise(order)]
    placed = np.array(order)[np.searchsorted(sorted(above for _, above in gaps), numbers, "right")]
    wrong = (placed != bands) & np.isin(bands, common)
    if wrong.sum() > TOLERANCE * 2 * (len(rows) - sizes.max()) or not np.isin(placed, common).all():
        return None
    if (sizes[bands] < MIN_PATIENTS).mean() > TOLERANCE:
        return None
    labels = [_cell_text(evidence, result, int(rows[bands == band][0])) for band in order]
    cuts = [evidence.cut_between(source, *gap) for gap in gaps]
    parts = [labels[0], *(text for pair in zip(cuts, labels[1:], strict=True) for text in pair)]
    return f"{column_text(result)} == band({column_text(source)}, {', '.join(parts)})"


def _gap(lower: Floats, upper: Floats) -> tuple[float, float]:
    """The two neighbouring numbers between which a cut misplaces the fewest rows."""
    numbers = np.unique(np.concatenate([lower, upper]))
    errors = np.searchsorted(np.sort(upper), numbers) - np.searchsorted(np.sort(lower), numbers)
    best = max(int(errors.argmin()), 1) if len(numbers) > 1 else 0
    return numbers[best - 1], numbers[best]


def _cell_text(evidence: Evidence, name: str, row: int) -> str:
    cells = evidence.values[name]
    if np.isnan(cells.numbers[row]):
        return literal_text(str(cells.levels[cells.labels[row]]))
    return evidence.literal(name, float(cells.numbers[row]))
