"""What a file says about its columns, apart from their cells."""

from dataclasses import dataclass
from typing import Literal

# Whether the file stores the column as a number or a date, or its data dictionary declares it so.
Declared = Literal[
    "number", "date", "timestamp", "time", "category", "grade", "identifier", "free text"
]


@dataclass(frozen=True)
class Hint:
    declared: Declared | None = None
    source: str = ""  # who says so, for the reason: "the data dictionary"
    label: str = ""  # a longer name for the column, such as a survey question
    levels: tuple[str, ...] = ()  # the allowed values, in order
    marks: tuple[str, ...] = ()  # values that the file declares to mean "missing"
    decimal_mark: Literal[".", ","] | None = None  # settles 1,234 where the cells cannot
    date_format: str | None = None  # strftime; settles 01/02/2024 where the cells cannot
