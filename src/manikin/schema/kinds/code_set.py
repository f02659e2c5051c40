"""Each patient's codes, which the input spreads over many columns or rows. See docs/codes.md."""

import re
from typing import Annotated, Literal, TypeAlias

import msgspec

from manikin.schema.kinds.base import Kind

System: TypeAlias = Literal["", "icd9", "icd9 procedure", "icd10", "atc"]

_CODE_IN_NAME = re.compile(r"(?:(?<![A-Z\d])|(?<=DX))[A-Z]?\d\d[\dA-Z]*(?:\.[\dA-Z]+)?$")


class CodeSet(Kind, frozen=True, kw_only=True, tag="codes"):
    """Inside Manikin it is one column, whose cells `schema.codes.lists` packs and unpacks."""

    # wide: a column for each code. numbered: dx01, dx02 and so on. long: a row for each code.
    shape: Literal["wide", "numbered", "long"]
    system: System = ""
    prefix: Annotated[int, msgspec.Meta(ge=1)] | None = None  # the characters of a code to keep
    absent: str = ""  # a cell without a code
    present: str = "1"  # of a wide matrix
    sequence: str | None = None  # of a long list: the column that numbers a patient's codes
    first: int = 1  # and the number that it starts at
    count: str | None = None  # of a long list: the column that says how often
    columns: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        if len(set(self.members)) < len(self.members):
            raise ValueError("a column is named twice")
        if self.shape == "long" and len(self.columns) > 1:
            raise ValueError("a long list has one column of codes")
        if self.shape != "long" and (self.sequence or self.count):
            raise ValueError("sequence and count are for a long list")

    @property
    def members(self) -> tuple[str, ...]:
        """The input's columns that it stands for."""
        return (*self.columns, *filter(None, (self.sequence, self.count)))

    @property
    def is_ordered(self) -> bool:
        return self.shape == "numbered" or self.sequence is not None

    def written(self, column: str) -> str:
        """A member's name in the output. In a wide matrix, it holds the code that is cut."""
        if self.shape != "wide" or self.prefix is None:
            return column
        return _CODE_IN_NAME.sub(lambda found: self.cut(found[0]), column, count=1)

    def label(self, name: str, code: str) -> str:
        """What a report calls one code of the set of this name."""
        return code if self.shape == "wide" else f"{name} {code}"

    def cut(self, code: str) -> str:
        """250.01 to 250. ICD-9's E codes keep one character more, as its categories do."""
        if self.prefix is None:
            return code
        head, _, tail = code.partition(".")
        places = max(self.prefix - (2 if self.system == "icd9 procedure" else 3), 0)
        length = self.prefix + (self.system == "icd9" and code.startswith("E"))
        return f"{head[:length]}.{tail[:places]}".rstrip(".")


def code_in(name: str) -> str | None:
    """The ICD code that a column's name ends in: 401.9 of dx_401.9."""
    found = _CODE_IN_NAME.search(name)
    return found and found[0]
