"""What a column's name says about it."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")

MEASURE = (
    r"ages?|years?|yrs?|months?|weeks?|days?|hours?|mins?|minutes|\w*time|timestamp|epoch|duration"
    r"|\w*weights?|weighting|\w*wgt|wt\w*|height|bmi|dose|score|counts?|total|sum|mean|rate|level"
    r"|\w*costs?|charges?|price|amount|paid|payment|income|salary|spend|revenue|budget|pence|cents"
    r"|pop|population|size|volume|area|distance|length|load|copies|cells|platelets?|reads|rank"
    r"|num \w+|number \w+|n \w+|no of|deaths|cases|births|kg|cm|mg|ml|usd|gbp|eur|eastings?"
    r"|northings?"
)
DIAGNOSIS = r"icd\w*|diag|diagnos[ie]s|dx|dgns|cause|opcs|proc|procedure|pc|oper|opertn"


@dataclass(frozen=True)
class Header:
    words: str  # in lower case, apart, without accents or numbers: "PatientID2" is "patient id"

    @classmethod
    def of(cls, name: str) -> "Header":
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        return cls(" ".join(_WORD.findall(plain)).lower().replace("#", "no"))

    def has(self, words: str) -> bool:
        """Whether any of the alternatives, a regular expression, stands in it as whole words."""
        return _compiled(rf"\b(?:{words})\b").search(self.words) is not None

    def ends(self, words: str) -> bool:
        return _compiled(rf"\b(?:{words})$").search(self.words) is not None

    def reads(self, words: str) -> bool:
        return _compiled(words).fullmatch(self.words) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
