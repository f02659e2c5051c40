"""Finds columns worked out from others: sums, differences and means, products and ratios.

Both sorts are exact linear relations, the second after taking logarithms.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from manikin.privacy.rounding import round_steps
from manikin.runtime.arrays import Flags, Floats, Integers
from manikin.schema.rules.evaluation import Evaluator, numbers_of
from manikin.schema.rules.evidence import Evidence, Proposal
from manikin.schema.rules.formula_text import date_formulas, product_texts, sum_texts
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import column_text, columns_in, literal_text, parse

TOLERANCE = 0.02
_ROWS = 1500
_GLANCE = 200
_FEWEST_ROWS = 25
_MOST_TERMS = 40
_UNEXPLAINED = 0.02  # the most variance that rounding may leave
_EXACT = 1e-3  # a tolerance this small, in standard deviations, ranks as none
_FLOAT_ERROR = 1e-4
_LOOSEST = 0.03  # the widest tolerance, in standard deviations of the result


@dataclass(frozen=True)
class _Formula:
    result: str
    inputs: frozenset[str]
    holds: str
    rank: tuple[float, ...]  # the least is the most natural way round


def find_formulas(evidence: Evidence) -> list[Proposal]:
    columns = {
        name: numbers_of(evidence.values[name], kind) for name, kind in evidence.kinds.items()
    }
    columns = {name: numbers for name, numbers in columns.items() if _varies(numbers)}
    if len(columns) < 2:
        return []
    names, numbers = list(columns), np.array(list(columns.values()))
    results = [place for place, name in enumerate(names) if name in evidence.measured]
    dated = [
        name in evidence.measured and evidence.measured[name].scale != "number" for name in names
    ]
    logarithms = np.log(np.where((numbers > 0) & ~np.array(dated)[:, None], numbers, np.nan))
    found = [*_from_dates(evidence), *_sums_with_gaps(evidence)]
    for space, write in (numbers, sum_texts), (logarithms, product_texts):
        for result, inputs, weights in _relations(space, results):
            texts = write([names[i] for i in inputs], weights, space[inputs], space[result])
            # A small difference of large numbers magnifies their errors, so it is the last resort.
            subtracts = write is sum_texts and bool((weights < 0).any())
            form = _best_form(evidence, names[result], texts)
            if form and not (subtracts and result < inputs.max() and "floor(" not in form[1]):
                # A root hides the errors of its inputs, so it fits where the square is the rule.
                rooted = write is product_texts and bool((np.rint(weights * 2) % 2).any())
                rank = subtracts, rooted, form[0] > _EXACT, write is product_texts, -result
                sources = frozenset(names[i] for i in inputs)
                found.append(_Formula(names[result], sources, form[1], rank))
    reason = "A formula that the rows follow."
    return [Proposal(Rule(formula.holds, reason), TOLERANCE) for formula in _without_circles(found)]


def _from_dates(evidence: Evidence) -> Iterator[_Formula]:
    """Ages and the parts of dates, which are too coarse for a linear search to be sure of."""
    names, glance = list(evidence.measured), evidence.numbers[:, :_GLANCE]
    for inputs, guess, texts in date_formulas(evidence, glance):
        misses = np.abs(guess - glance)
        close = (misses < 0.6).sum(axis=1) > 0.9 * np.isfinite(misses).sum(axis=1)
        for name in (names[place] for place in np.flatnonzero(close)):
            if name not in inputs and (form := _best_form(evidence, name, iter(texts))):
                yield _Formula(name, frozenset(inputs), form[1], ())


def _sums_with_gaps(evidence: Evidence) -> Iterator[_Formula]:
    """Totals of parts that are so often empty that few rows have them all."""
    kinds = evidence.measured.items()
    names = [name for name, kind in kinds if kind.scale == "number"]
    numbers = np.array([evidence.values[name].numbers[:_ROWS] for name in names])
    if len(names) < 3 or not np.isnan(numbers).any():
        return
    # A total is at least as large as each of its parts, and is there whenever one is.
    zeroed = np.nan_to_num(numbers)
    for result, total in enumerate(zeroed):
        parts = np.flatnonzero((zeroed > total).mean(axis=1) <= TOLERANCE)
        if len(parts) < 3 or not np.isnan(numbers[parts]).any() or not _varies(numbers[result]):
            continue
        for _, inputs, weights in _relations(zeroed[parts], [parts.tolist().index(result)]):
            sources = [names[place] for place in parts[inputs]]
            texts = iter([f"sum({', '.join(map(column_text, sources))})"])
            plain = len(sources) > 1 and np.allclose(weights, 1, rtol=0.05)
            if plain and (form := _best_form(evidence, names[result], texts)):
                yield _Formula(names[result], frozenset(sources), form[1], (np.inf,))


def _varies(numbers: Floats) -> bool:
    known = numbers[np.isfinite(numbers)]
    return len(known) >= _FEWEST_ROWS and bool(known.min() < known.max())


def _relations(space: Floats, results: list[int]) -> Iterator[tuple[int, Integers, Floats]]:
    """Each result's inputs and weights: among the columns before it, and among them all."""
    known = np.isfinite(space)
    studied: dict[bytes, tuple[Integers, Floats, Floats, Floats]] = {}
    for result in results:
        rows = np.flatnonzero(known[result])[:_ROWS]
        if len(rows) < _FEWEST_ROWS:
            continue
        if (key := rows.tobytes()) not in studied:
            columns, complete = _complete_cases(known[:, rows])
            studied[key] = _robust_precision(space[np.ix_(columns, rows[complete])], columns)
        columns, spreads, correlations, precision = studied[key]
        for place in np.flatnonzero(columns == result).tolist():
            if precision[place, place] * _UNEXPLAINED < 1:
                continue
            before = np.linalg.inv(correlations[: place + 1, : place + 1])
            for inverse in before, precision:
                if inverse[place, place] * _UNEXPLAINED > 1:
                    inputs, weights = _fewest_terms(inverse, place)
                    if 0 < len(inputs) <= _MOST_TERMS:
                        yield result, columns[inputs], weights * spreads[place] / spreads[inputs]


def _complete_cases(known: Flags) -> tuple[Integers, Flags]:
    """As many columns as leave enough rows with no gap, fullest first."""
    order = np.argsort(-known.sum(axis=1), kind="stable")
    complete = np.logical_and.accumulate(known[order])
    least = np.maximum(1.5 * np.arange(len(order)) + _FEWEST_ROWS - 5, 0.2 * known.shape[1])
    count = max(int((complete.sum(axis=1) >= least).sum()), 1)
    return np.sort(order[:count]), complete[count - 1]


def _robust_precision(
    numbers: Floats, columns: Integers
) -> tuple[Integers, Floats, Floats, Floats]:
    """The columns that vary, their spreads, their correlations and the inverse of those.

    The most outlying rows, as typing errors are, are left out.
    """
    for last in False, False, True:
        spreads = numbers.std(axis=1)
        varied = spreads > 1e-12 * np.abs(numbers).max(axis=1)
        standard = (numbers - numbers.mean(axis=1, keepdims=True))[varied] / spreads[varied, None]
        correlations = standard @ standard.T / numbers.shape[1] + 1e-10 * np.eye(len(standard))
        precision = np.linalg.inv(correlations)
        if not last:
            distances = (precision @ standard * standard).sum(axis=0)
            numbers = numbers[:, distances <= np.quantile(distances, 1 - TOLERANCE)]
    return columns[varied], spreads[varied], correlations, precision


def _fewest_terms(precision: Floats, result: int) -> tuple[Integers, Floats]:
    """Drops the most needless input again and again, while the fit stays about as exact."""
    precision, inputs = precision.copy(), np.delete(np.arange(len(precision)), result)
    least = precision[result, result] / 4
    while len(inputs):
        losses = precision[result, inputs] ** 2 / np.diag(precision)[inputs]
        weakest = inputs[losses.argmin()]
        left = precision[result, result] - losses.min()
        if left < least and left < 1e7:
            break
        precision -= np.outer(precision[weakest], precision[weakest] / precision[weakest, weakest])
        inputs = inputs[inputs != weakest]
    return inputs, -precision[result, inputs] / precision[result, result]


def _best_form(evidence: Evidence, name: str, texts: Iterator[str]) -> tuple[float, str] | None:
    """The rule that fits most exactly, and the tolerance that it needs."""
    evaluator, column = Evaluator(evidence.values, evidence.kinds), column_text(name)
    kind = evidence.measured[name]
    numbers, step = evidence.values[name].numbers, kind.step
    forms = []
    for text in texts:
        errors = numbers - evaluator.number(parse(text))
        known = np.isfinite(errors)
        # A column that is nearly always one number fits many a formula.
        telling = (numbers[known] != np.median(numbers[known])).sum() if known.any() else 0
        if telling < _FEWEST_ROWS - 5:
            continue
        worst = np.sort(np.abs(errors[known]))[-1 - int(TOLERANCE * telling)] / step
        if worst <= 0.5 + 1e-6:
            return 0, f"{column} == {text}"
        if step == 1 and (np.floor(1e-9 - errors[known]) != 0).sum() <= TOLERANCE * telling:
            return 0, f"{column} == floor({text})"
        if worst * step > _LOOSEST * numbers[known].std():
            continue
        limits = round_steps(step, worst * step)
        limit, spread = (
            float(limits[limits >= (worst - 1e-6) * step].min(initial=np.inf)),
            numbers[known].std(),
        )
        rounded = limit <= min(_LOOSEST * spread, 2 * _rounding_error(evidence, text) + step)
        if kind.scale == "number" and (rounded or limit <= _FLOAT_ERROR * spread):
            forms.append((limit / spread, f"near({column}, {text}, {literal_text(limit)})"))
    return min(forms, key=lambda form: form[0], default=None)


def _rounding_error(evidence: Evidence, text: str) -> float:
    """How far the rounding of its inputs can move a formula's result."""
    tree, total = parse(text), np.zeros(evidence.rows)
    exact = Evaluator(evidence.values, evidence.kinds).number(tree)
    for name in set(columns_in(tree)) & evidence.measured.keys():
        cells = evidence.values[name]
        moved = replace(cells, numbers=cells.numbers + evidence.measured[name].step / 2)
        evaluator = Evaluator({**evidence.values, name: moved}, evidence.kinds)
        total += np.abs(evaluator.number(tree) - exact)
    return float(np.nanquantile(total, 1 - TOLERANCE))


def _without_circles(found: list[_Formula]) -> list[_Formula]:
    kept: dict[str, _Formula] = {}

    def sources(names: frozenset[str]) -> frozenset[str]:
        return names.union(*(sources(kept[name].inputs) for name in names if name in kept))

    for formula in sorted(found, key=lambda formula: formula.rank):
        members = formula.inputs | {formula.result}
        restated = any(members == other.inputs | {other.result} for other in kept.values())
        if not (restated or formula.result in kept or formula.result in sources(formula.inputs)):
            kept[formula.result] = formula
    return list(kept.values())
