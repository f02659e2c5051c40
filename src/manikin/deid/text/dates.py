"""Reads a date as someone typed it, and writes another in the same way."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal

Order = Literal["dmy", "mdy"]

MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_PART = re.compile(r"(\d+)(st|nd|rd|th)?|([^\W\d_]+)", re.IGNORECASE)
_NUMERIC = re.compile(r"\b(\d\d?)[-/.](\d\d?)[-/.](?:\d\d|\d{4})\b")
_LEAP_YEAR = 2000  # stands in where there is no year
_MID_MONTH = 15


@dataclass(frozen=True)
class Typed:
    text: str
    parts: dict[str, re.Match[str]]  # by role: "d", "m" and "y"
    day: date

    def retyped(self, day: date) -> str:
        text = self.text
        for role, part in sorted(self.parts.items(), key=lambda item: -item[1].start()):
            text = text[: part.start()] + self._spell(role, part, day) + text[part.end() :]
        return text

    def _spell(self, role: str, part: re.Match[str], day: date) -> str:
        number = {"d": day.day, "m": day.month, "y": day.year}[role]
        if part[3]:
            full = part[3].lower() in MONTHS and not re.search(r"-|\d[a-zA-Z]{3}", self.text)
            return like(part[3], MONTHS[number - 1][: None if full else 3])
        if role == "y":
            return f"{number:04}"[-len(part[1]) :]
        if part[2]:
            ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if 10 < number < 20 else number % 10, "th")
            return f"{number}{like(part[2], ending)}"
        numeric = all(one[1] and len(one[1]) > 1 for one in self.parts.values())
        return str(number).zfill(2 if numeric or part[1].startswith("0") else 1)


def like(model: str, word: str) -> str:
    """The word in the model's letter case."""
    if model.isupper() and len(model) > 1:
        return word.upper()
    return word.lower() if model.islower() else word.title()


def readings(text: str) -> dict[Order | None, Typed]:
    """Under None where the order of day and month is beyond doubt. Empty where it is no date."""
    parts = [part for part in _PART.finditer(text) if part[0].lower() not in ("of", "the")]
    named = [part for part in parts if part[3]]
    if (
        len(parts) > 3
        or len(named) > 1
        or any(not re.fullmatch(MONTH, p[0].lower()) for p in named)
    ):
        return {}
    if named:
        numbers = [part for part in parts if part[1]]
        is_year = [
            len(p[1]) > 2 or text[p.start() - 1 : p.start()] in ("'", "\u2019") for p in numbers
        ]
        roles = "" if not numbers else ("yd" if is_year[0] else "dy")[: len(numbers)]
        layouts: dict[Order | None, str] = {None: "m" + roles}
        parts = named + numbers
    elif len(parts) > 1 and len(parts[0][1]) == 4:
        layouts = {None: "ymd"}
    elif len(parts) == 2 and len(parts[1][1]) == 4:
        layouts = {None: "my"}
    else:
        layouts = {"dmy": "dmy", "mdy": "mdy"} if len(parts) > 1 else {}
    tried = {
        order: _typed(text, dict(zip(roles, parts, strict=False)))
        for order, roles in layouts.items()
    }
    found = {order: typed for order, typed in tried.items() if typed}
    return {None: next(iter(found.values()))} if len(found) == 1 else found


def _typed(text: str, parts: dict[str, re.Match[str]]) -> Typed | None:
    month, year = parts["m"][0].lower(), parts["y"][1] if "y" in parts else str(_LEAP_YEAR)
    if len(year) not in (2, 4):
        return None
    try:
        day = date(
            int(year) + (0 if len(year) == 4 else 2000 if int(year) < 40 else 1900),
            int(month) if month.isdigit() else [name[:3] for name in MONTHS].index(month[:3]) + 1,
            int(parts["d"][1]) if "d" in parts else _MID_MONTH,
        )
    except (ValueError, OverflowError):
        return None
    return Typed(text, parts, day)


def read_date(text: str, order: Order | None, known: Collection[str] = ()) -> Typed | None:
    """`known` are the patient's dates from the tables, which settle a doubt before `order`."""
    found = readings(text)
    recorded = [typed for typed in found.values() if typed.day.isoformat() in known]
    return recorded[0] if len(recorded) == 1 else found.get(None) or found.get(order)


def order_of(texts: Iterable[str]) -> Order | None:
    """The order that the dates with a day above 12 have, if nearly all agree."""
    votes: Counter[Order] = Counter()
    for text in texts:
        for first, second in (map(int, match) for match in _NUMERIC.findall(text)):
            if (first > 12) != (second > 12):
                votes["dmy" if first > 12 else "mdy"] += 1
    return next((order for order, count in votes.items() if count >= 0.9 * votes.total()), None)
