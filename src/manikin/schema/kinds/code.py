"""Codes: labels that may look like numbers, and may belong to a hierarchy."""

from typing import Literal

from manikin.schema.kinds.base import Labelled

_ATC_LENGTHS = (5, 4, 3, 1)


class Code(Labelled, frozen=True, kw_only=True, tag="code"):
    system: Literal["", "icd9", "icd9 procedure", "icd10", "atc"] = ""

    def parent(self, level: str) -> str | None:
        """250.01 falls back to 250.0, and that to 250."""
        if not self.system or not any(map(str.isdigit, level)):
            return None
        if self.system == "atc":
            return next(level[:length] for length in _ATC_LENGTHS if length < len(level))
        shortest = 2 if self.system == "icd9 procedure" else 3
        if self.system == "icd9" and level.startswith("E"):
            shortest = 4
        return level[:-1].rstrip(".") if "." in level or len(level) > shortest else None
