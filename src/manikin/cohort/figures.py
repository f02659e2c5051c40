"""Figures as papers print them, and the chance that each gives to every value of a feature."""

import re
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from manikin.cohort.entries import NUMBER, choose, folded, read_number, split_list
from manikin.runtime.arrays import Floats
from manikin.runtime.errors import ManikinError

YES_NO = ("no", "yes")
_LEEWAY = 10  # points by which published shares may miss 100, through rounding and gaps
_QUARTILE = 0.6744897501960817  # of the standard normal curve
_N = f"({NUMBER})"
_QUARTILES = re.compile(rf"(?:median:? ?)?{_N} ?[(\[](?:iqr:? ?)?{_N} ?(?:-|to|, |;) ?{_N} ?[)\]]")
_SPREAD = re.compile(rf"(?:mean:? ?)?{_N}[,;]? ?\(?(?:±|\+/?-|sd:?) ?{_N}\)?;?")


@dataclass(frozen=True)
class Quartiles:
    lower: float
    median: float
    upper: float

    @property
    def reach(self) -> float:
        return self.upper + 8 * (self.upper - self.median)

    def below(self, edges: Floats) -> Floats:
        """Half a normal curve on either side, with the tails squeezed inside the outer edges."""
        from scipy.special import ndtr

        if not edges[0] < self.lower <= self.upper < edges[-1]:
            raise _outside("quartiles do", edges)
        sides = np.where(edges < self.median, self.median - self.lower, self.upper - self.median)
        shares = ndtr((edges - self.median) / np.maximum(sides, 1e-9) * _QUARTILE)
        return np.interp(shares, [shares[0], 0.25, 0.75, shares[-1]], [0, 0.25, 0.75, 1])


@dataclass(frozen=True)
class Spread:
    mean: float
    deviation: float

    @property
    def reach(self) -> float:
        return self.mean + 12 * self.deviation

    def below(self, edges: Floats) -> Floats:
        """A beta curve, which keeps both figures however near an edge the mean lies."""
        from scipy.special import betainc

        width = edges[-1] - edges[0]
        middle, variance = (self.mean - edges[0]) / width, (self.deviation / width) ** 2
        if variance >= middle * (1 - middle):
            raise _outside("mean and standard deviation do", edges)
        if not variance:
            return (edges > self.mean) * 1.0
        weight = middle * (1 - middle) / variance - 1
        return betainc(middle * weight, (1 - middle) * weight, (edges - edges[0]) / width)


Curve: TypeAlias = Quartiles | Spread


def _outside(subject: str, edges: Floats) -> ManikinError:
    low, high = edges[:2].mean(), edges[-2:].mean()
    return ManikinError(
        f"The {subject} not fit between {low:g} and {high:g}, which is what the feature's limits "
        "and the rules allow. Correct the figure, or widen those."
    )


def curve_chances(curve: Curve, values: Floats, step: float) -> Floats:
    """The chance of each of these evenly spaced values."""
    return np.diff(curve.below(np.append(values, values[-1] + step) - step / 2)).clip(0)


def read_curve(text: str) -> Curve:
    plain = re.sub("[\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}]", "-", folded(text))
    if found := _QUARTILES.fullmatch(plain):
        median, lower, upper = map(read_number, found.groups())
        if not lower <= median <= upper:
            raise ManikinError("The median lies outside its quartiles. Correct one of them.")
        return Quartiles(lower, median, upper)
    if found := _SPREAD.fullmatch(plain):
        return Spread(read_number(found[1]), abs(read_number(found[2])))
    if re.fullmatch(NUMBER, plain):
        return Spread(read_number(plain), 0)
    raise ManikinError(
        f"Cannot read {text[:40]!r}. Write a median and quartiles as 37 (29-46), or a mean and "
        "standard deviation as 39 ± 16."
    )


def read_shares(text: str, levels: tuple[str, ...]) -> Floats:
    """One level alone means all patients. Of two levels, one that is left out gets the rest."""
    if levels == YES_NO and re.fullmatch(rf"{NUMBER}\s*%?", text):
        if 0 < (number := read_number(text)) <= 1 and "%" not in text:
            raise ManikinError(
                f"{text} could mean {number:g}% or {number:.0%}. Write `yes {number:g}` or "
                f"`yes {number * 100:g}`."
            )
        text = f"yes {number:f}"
    if folded(text) in map(folded, levels):
        text += " 100;"
    percents = _percents(text, levels)
    if len(levels) == 2 and len(percents) == 1:
        percents = dict.fromkeys(levels, max(100 - sum(percents.values()), 0)) | percents
    return as_shares(np.array([percents.get(level, 0) for level in levels]))


def _percents(text: str, levels: tuple[str, ...]) -> dict[str, float]:
    percents = {}
    for part in split_list(text):
        name, *number = re.sub(r"[:=]?\s*([\d.,]{1,40})\s*%?$", r" \1", part[:500]).rsplit(" ", 1)
        if not name or not number or not re.fullmatch(NUMBER, number[0]):
            example = f"{levels[0]} 60; {levels[-1]} 40"
            raise ManikinError(f"Cannot read {part[:40]!r}. Write percentages as: {example}")
        if (level := choose(name, "level", levels)) in percents:
            raise ManikinError(f"{level!r} is given twice. Remove one.")
        if not 0 <= (percent := read_number(number[0])) <= 100:
            raise ManikinError(f"{percent:g} is not a percentage. Give 0 to 100.")
        percents[level] = percent
    return percents


def as_shares(percents: Floats, leeway: float = _LEEWAY) -> Floats:
    if abs((total := percents.sum()) - 100) > leeway:
        raise ManikinError(f"The percentages add up to {total:g}. Make them add up to 100.")
    return percents / total
