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
    r"|northings?|ts?|dist|created|updated"
)
DIAGNOSIS = r"icd\w*|diag|diagnos[ie]s|dx|dgns|cause|opcs|proc|procedure|^pc$|oper|opertn"
# A word that ends in "id", other than "acid", "paid" and their like.
ID = r"(?!\w*(?:ac|lip|flu|cov|val|pa|o|sol|qu|rap|orb|av|gr|br)id\b|[am]id\b)\w*id"
CODED = (
    rf"\w*codes?|cd|{ID}|icd\w*|drg|hrg|cpt|hcpcs|snomed|sctid|loinc|ndc|gsn|rxnorm"
    r"|rxcui|bnf|atc|source value|version|zip|fips"
)
PLACE = r"site|clinic|ward|hospital|cent(er|re)|practice|facility|trust|specialty|county|region"
WHEN = r"\w*date\w*|dt|dob|dod|born|birth\w*|\w*time\w*|\w*month|period|yyyy\w*|datum|fecha"
STAFF = (
    r"consultant|doctor|dr|physician|surgeon|gp|nurse|clinician|practitioner|provider|prescriber"
    r"|ana?esthe\w+ist|radiologist|pathologist|therapist|pharmacist|midwife|attending|referrer"
    r"|operator|author|staff|caregiver|interviewer|assessor|examiner|technician|investigator"
)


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
