"""Fitted weights as the formulas that a person would have written, plainest first."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations, product

import numpy as np

from manikin.runtime.arrays import Floats
from manikin.schema.rules.calendar import PARTS
from manikin.schema.rules.evidence import Evidence
from manikin.schema.rules.syntax import column_text, literal_text

_DIVISORS = (365.25, 365, 30.4375, 100, 1000, 1440)
_DIGITS = (1, 2, 3, 4, 5, 6)
_MOST_DATES = 40


def sum_texts(names: list[str], weights: Floats, inputs: Floats, result: Floats) -> Iterator[str]:
    size = float(np.median(np.abs(weights)))
    if alike := np.allclose(np.abs(weights), size, rtol=0.05):
        signs = np.sign(weights)
        weights = signs * size
        despite_gaps = (np.isfinite(result) & np.isnan(inputs).any(axis=0)).any()
        if len(names) > 1 and signs.min() > 0 and despite_gaps:
            listed = ", ".join(map(column_text, names))
            yield f"{'sum' if size > 0.75 else 'mean'}({listed})"
        total = f"({_sum(names, signs)})" if len(names) > 1 else _sum(names, signs)
        simple = (Fraction(size).limit_denominator(most) for most in (12, 64))
        ratios = [(1, divisor) for divisor in _DIVISORS] + [
            one.as_integer_ratio() for one in simple
        ]
        for top, bottom in dict.fromkeys(ratios):
            if bottom > 1 and abs(top / bottom / size - 1) < 0.01:
                text = f"{top} * {total} / {bottom:g}".removeprefix("1 * ")
                yield from _with_constant(text, result - signs @ inputs * top / bottom)
    precisions = _DIGITS if alike else _DIGITS[:3]
    for rounded in dict.fromkeys(tuple(_significant(w, n) for w in weights) for n in precisions):
        if np.allclose(rounded, weights, rtol=0.05):
            plain = np.array(rounded)
            yield from _with_constant(_sum(names, plain), result - plain @ inputs)


def product_texts(
    names: list[str], powers: Floats, inputs: Floats, result: Floats
) -> Iterator[str]:
    """`inputs` and `result` are logarithms."""
    halves = np.rint(powers * 2) / 2
    if np.abs(halves - powers).max() > 0.06 or not halves.all() or halves.tolist() == [1]:
        return
    factors = [
        (power > 0, column_text(name) + (f" ** {abs(power):g}" if abs(power) != 1 else ""))
        for power, name in sorted(zip(halves, names, strict=True), key=lambda pair: pair[0] < 0)
    ]
    terms = "".join(f" {'*' if above else '/'} {text}" for above, text in factors)
    constant = float(np.exp(np.nanmedian(result - halves @ inputs)))
    for rounded in dict.fromkeys(_significant(constant, digits) for digits in _DIGITS):
        yield (literal_text(rounded) + terms).removeprefix("1 * ")


def date_formulas(
    evidence: Evidence, glance: Floats
) -> Iterator[tuple[list[str], Floats, list[str]]]:
    """Inputs, roughly what they would give, and ways to write it."""
    columns = zip(evidence.measured.items(), glance, strict=True)
    dates = [(name, days) for (name, kind), days in columns if kind.scale == "instant"]
    for (name, days), (part, work_out) in product(dates, PARTS.items()):
        if (np.abs(work_out(days) - days) > 0).any():
            yield [name], work_out(days), [f"{part}({column_text(name)})"]
    for (first, start), (last, end) in permutations(dates[:_MOST_DATES], 2):
        born, seen = column_text(first), column_text(last)
        texts = [f"years({born}, {seen})", f"({seen} - {born}) / 365.25"]
        yield [first, last], (end - start) / 365.25 - 0.5, texts


def _sum(names: list[str], weights: Floats) -> str:
    terms = sorted(zip(weights, names, strict=True), key=lambda term: term[0] < 0)
    text = ""
    for weight, name in terms:
        factor = "" if abs(weight) == 1 else f"{literal_text(abs(weight))} * "
        text += f" {'+' if weight > 0 else '-'} {factor}{column_text(name)}"
    return text[3:] if terms[0][0] > 0 else "-" + text[3:]


def _with_constant(text: str, rest: Floats) -> Iterator[str]:
    yield text
    middle = float(np.nanmedian(rest))
    for constant in dict.fromkeys([round(middle), round(middle, 1), round(middle, 2)]):
        if constant:
            yield f"{text} {'+' if constant > 0 else '-'} {literal_text(abs(constant))}"


def _significant(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")
