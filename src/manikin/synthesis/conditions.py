"""What `where` and `balance` ask of the rows, as expressions in the language of rules."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace

from manikin.encoding.alphabet import Alphabet
from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.kinds.base import Kind, Labelled, Learned, Measured
from manikin.schema.kinds.date import Date
from manikin.schema.rules.evaluation import read_literal
from manikin.schema.rules.syntax import column_text, literal_text

# Text as on the command line ("age=40..65"), or by column a value, a list or a (low, high) tuple.
Where: TypeAlias = Mapping[str, object] | list[str] | tuple[str, ...] | str
Conditions: TypeAlias = dict[str, list[str]]

MOST_CLASSES = 200
_SIGN = r"(<=|>=|!=|==|=|<|>)"


class ConditionReader:
    def __init__(self, kinds: Mapping[str, Kind], alphabets: Mapping[str, Alphabet]) -> None:
        self._kinds, self._alphabets = kinds, alphabets

    def groups(self, where: Where, balance: str | None) -> list[Conditions]:
        """The conditions of each group of rows that is to have an equal share."""
        conditions = self.where(where)
        if balance in conditions:
            raise ManikinError(f"{balance!r} is both balanced and chosen by. Do one or the other.")
        return [conditions | one for one in self.classes(balance)] if balance else [conditions]

    def where(self, where: Where) -> Conditions:
        """Several values for one column are alternatives. Everything else must all hold."""
        choices: dict[str, list[str]] = {}
        conditions: Conditions = {}
        for name, sign, value in self.parts(where):
            if not isinstance(self._kinds.get(name), Learned):
                raise self._not_learned(name)
            if sign in ("=", "=="):
                choices.setdefault(name, []).append(self._choice(name, value))
            elif sign == "!=":
                other = f"not ({self._choice(name, value)})"
                spare = f" or empty({column_text(name)})" if value else ""
                conditions.setdefault(name, []).append(other + spare)
            else:
                conditions.setdefault(name, []).append(self._bound(name, sign, value))
        for name, alternatives in choices.items():
            conditions.setdefault(name, []).append(" or ".join(alternatives))
        return conditions

    def classes(self, name: str) -> list[Conditions]:
        """One condition for each value of the column."""
        if not isinstance(self._kinds.get(name), Learned):
            raise self._not_learned(name)
        alphabet = self._alphabets[name]
        values: list[str | float] = [level for level in alphabet.levels if level is not None]
        values += alphabet.lows[len(alphabet.levels) :].tolist()
        if (alphabet.points > 1).any() or not 2 <= len(values) <= MOST_CLASSES:
            raise ManikinError(
                f"{name!r} is not a column of 2 to {MOST_CLASSES} classes. Balance another one."
            )
        return [{name: [f"{column_text(name)} == {literal_text(value)}"]} for value in values]

    def parts(self, where: Where) -> list[tuple[str, str, str]]:
        if not isinstance(where, Mapping):
            return [self._split(text) for text in ([where] if isinstance(where, str) else where)]
        parts = []
        for name, wanted in where.items():
            if isinstance(wanted, tuple) and len(wanted) == 2:
                ends = zip((">=", "<="), wanted, strict=True)
                parts += [(name, sign, str(end)) for sign, end in ends if end is not None]
            else:
                if isinstance(wanted, str) or not isinstance(wanted, Iterable):
                    values: list[object] = [wanted]
                elif not (values := list(wanted)):
                    raise ManikinError(f"The list of values for {name!r} is empty. Give one.")
                parts += [(name, "=", "" if value is None else str(value)) for value in values]
        return parts

    def _split(self, text: str) -> tuple[str, str, str]:
        # A known name is tried first, since a name may itself hold a sign.
        names = "|".join(map(re.escape, sorted(self._kinds, key=len, reverse=True)))
        if not (found := re.fullmatch(rf"\s*({names}|.+?)\s*{_SIGN}\s*(.*?)\s*", text, re.DOTALL)):
            raise ManikinError(
                f"Cannot read the condition {text!r}. Write COLUMN=VALUE or COLUMN=LOW..HIGH."
            )
        return found[1], found[2], found[3]

    def _choice(self, name: str, value: str) -> str:
        column, levels = column_text(name), self._alphabets[name].levels
        if not value:
            return f"empty({column})"
        like = [level for level in levels if level and level.casefold() == value.casefold()]
        if value in levels or len(like) == 1:
            return f"{column} == {literal_text(value if value in levels else like[0])}"
        if ".." in value.strip(".") or (value.count(".") < len(value) and ".." in value):
            ends = zip((">=", "<="), map(str.strip, value.split("..", 1)), strict=True)
            return "(" + " and ".join(self._bound(name, *end) for end in ends if end[1]) + ")"
        if isinstance(self._kinds[name], Measured):
            return self._bound(name, "==", value)
        raise unknown(f"{name} value (that 5 patients have)", value, filter(None, levels))

    def _bound(self, name: str, sign: str, value: str) -> str:
        kind, levels = self._kinds[name], self._alphabets[name].levels
        if isinstance(kind, Labelled) and kind.ordered:
            if value not in levels:
                raise unknown(f"{name} grade", value, filter(None, levels))
            return f"{column_text(name)} {sign} {literal_text(value)}"
        if period := _period(value, kind):
            return _within(column_text(name), sign, *period)
        number = read_literal(value, kind)
        if np.isnan(number) and re.fullmatch(r"-?\d+(\.\d+)?", value):
            is_date = isinstance(kind, Measured) and kind.scale != "number"
            number = np.nan if is_date else float(value)
        if np.isnan(number):
            raise ManikinError(
                f"{value!r} is no place on the scale of {name!r}. Give a number, date or grade "
                "as the column writes it."
            )
        return f"{column_text(name)} {sign} {number!r}"

    def _not_learned(self, name: str) -> ManikinError:
        if name not in self._kinds:
            return unknown("column", name, self._kinds)
        return ManikinError(f"The values of {name!r} are invented. Choose by another column.")


def _period(value: str, kind: Kind) -> tuple[float, float] | None:
    """Where a year, a month or a day with no time starts, and where the next one does."""
    if not isinstance(kind, Date):
        return None
    if re.fullmatch(r"\d{4}(-(0[1-9]|1[0-2]))?", value):
        start = np.datetime64(value)
        first, last = np.array([start, start + 1]).astype("datetime64[D]").astype(float).tolist()
        return first, last
    if kind.step < 1 and ":" not in value:
        days = replace(kind, spelling=re.split(r"[ T]*%-?[HI]", kind.spelling)[0])
        if (day := read_literal(value, days)).is_integer():
            return day, day + 1
    return None


def _within(column: str, sign: str, start: float, stop: float) -> str:
    return {
        "==": f"({start} <= {column} < {stop})",
        "<": f"{column} < {start}",
        ">=": f"{column} >= {start}",
        "<=": f"{column} < {stop}",
        ">": f"{column} >= {stop}",
    }[sign]
