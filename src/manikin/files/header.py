"""Tell a row of column names from a row of data. A patient's row must never name the columns."""

import re
from collections.abc import Sequence
from itertools import filterfalse, pairwise

Row = Sequence[str | None]

_NUMBER = re.compile(r"[-+<>]?\s?\d[\d.,:/ T-]*(e[-+]?\d+)?|[-+]?[.,]\d+", re.IGNORECASE)
_STAND_IN = re.compile(r"n/?a|nan|null|none|unknown|missing|true|false|#.+[!?]|#n/a|[?.]+", re.I)
_PERSONAL = re.compile(r"\w@\w+\.|\d{7}")
_HEADINGS = re.compile(
    r"(?<![a-z])(id|\w*name|age|sex|gender|date|dob|code|number|patient|subject|address|postcode"
    r"|city|e-?mail|phone|notes?|comments?|text|diagnosis|type|status|group|value)(?![a-z])"
)
_STRONG, _WEAK = 2, 1


def is_header(row: Row, below: Sequence[Row]) -> bool:
    """Each cell votes by how it compares with the cells under it. In doubt, the row is data."""
    votes = _votes(row, below)
    words = [vote for cell, vote in zip(row, votes, strict=True) if cell and not cell.isdecimal()]
    if min(words, default=1) > 0 and _counts_up([c for c in row if c and c.isdecimal()]):
        return True
    if total := sum(votes):
        return total > 0
    names = [cell for cell in row if cell]
    return all(re.fullmatch(r"[a-z_][a-z0-9_.]*|[A-Z]", name) for name in names)


def is_clearly_header(row: Row, below: Sequence[Row]) -> bool:
    """No cell could be a value, and most are names: enough to overrule a row higher up."""
    if _has_number(row):
        return False
    votes = _votes(row, below)
    names = sum(vote > 0 for vote in votes)
    return min(votes) >= 0 and max(votes) == _STRONG and names > sum(map(bool, row)) / 2


def is_caption(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row under the header goes on describing the columns, with units or questions."""
    if _has_number(row) or min(_votes(row, below)) < 0:
        return False
    filled = [position for position, cell in enumerate(row) if cell]
    over_numbers = [position for position in filled if _are_numbers(_column(below, position))]
    return len(over_numbers) > 1 or (over_numbers == filled and len(row) > 2)


def _has_number(row: Row) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row if cell)


def _votes(row: Row, below: Sequence[Row]) -> list[int]:
    others = [other for other in below if other != row]
    return [_vote(cell, _column(others, p)) if cell else 0 for p, cell in enumerate(row)]


def _vote(cell: str, column: list[str]) -> int:
    """Above 0 for a name, and below 0 for a value."""
    if cell in column or _STAND_IN.fullmatch(cell) or _PERSONAL.search(cell):
        return -_STRONG
    if _NUMBER.fullmatch(cell):
        # Codes and dates can head columns of much shorter numbers, such as ticks or counts.
        longest = max(map(len, column), default=len(cell))
        return 0 if _are_numbers(column) and len(cell) > longest + 1 else -_STRONG
    if _are_numbers(column):
        return _STRONG if re.search(r"[^\W\d]", cell) else 0
    shapes = set(map(_shape, set(column)))
    if re.search(r"\d", cell) and _shape(cell) in shapes:
        return -_WEAK
    few_values = 0 < len(set(column)) <= len(column) / 2
    odd_shape = 0 < len(shapes) <= max(1, len(column) // 10) and _shape(cell) not in shapes
    heading = cell.count(" ") < 3 and _HEADINGS.search(cell.lower())
    return _WEAK if few_values or odd_shape or heading else 0


def _column(rows: Sequence[Row], position: int) -> list[str]:
    return [cell for row in rows if (cell := row[position])]


def _are_numbers(column: list[str]) -> bool:
    """Dates and times count too."""
    values = list(filterfalse(_STAND_IN.fullmatch, column))
    numbers = len(list(filter(_NUMBER.fullmatch, values)))
    return numbers > 0 and numbers >= 0.7 * len(values)


def _shape(cell: str) -> str:
    classes = "".join(
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in cell[:40]
    )
    return re.sub(r"(.)\1+", r"\1", classes)


def _counts_up(cells: list[str]) -> bool:
    """Such as the years of a wide table, or the 0, 1, 2 that pandas writes for want of names."""
    numbers = [int(cell[:18]) for cell in cells]
    long_enough = len(numbers) > 2 or (len(numbers) == 2 and 1900 < numbers[0] < 2100)
    return long_enough and all(after == before + 1 for before, after in pairwise(numbers))
