"""Labels a column primary, which is kept, or vulnerable, and says what is to be done with it."""

import re
from dataclasses import dataclass
from typing import Literal

from manikin.deid.spans import Sort
from manikin.deid.tables.screening import is_coded
from manikin.deid.text.known import WORD
from manikin.deid.text.lexicon import load_lexicon
from manikin.schema.kinds import AnyKind, Category, Code, Date, FreeText, Name, Number, Time
from manikin.schema.recognition.column import Column
from manikin.schema.recognition.header import MEASURE, STAFF, WHEN, Header
from manikin.schema.recognition.identifiers import PATIENT_KEY
from manikin.schema.recognition.text import KIN

Action = Literal[
    "keep", "screen", "text", "pseudonym", "name", "empty", "date", "count of days", "birth year",
    "age", "postcode",
]  # fmt: skip

BIRTH = r"dob|yob|born|birth ?(date|day|year|datetime)?|date ?of ?birth"
SOMEONE_ELSE = rf"{STAFF}|{KIN}|by|wife|husband|emergency"
_NUMBER = "(id|no|nr|num|number|nbr|code|ref)"


@dataclass(frozen=True)
class Label:
    action: Action
    what: str = ""  # the kind of identifier, as HIPAA or UK guidance lists it
    reason: str = ""
    sort: Sort | None = None  # under which its values are looked for in the patient's notes

    @property
    def is_vulnerable(self) -> bool:
        return self.action not in ("keep", "screen")


# Headers that name an identifier, whatever the cells look like. The first that fits decides.
_BY_HEADER: tuple[tuple[str, Action, str, Sort | None], ...] = (
    (r"(.* )?fax( \w+)?", "empty", "fax number", "phone"),
    (r"(.* )?e ?mail( address)?", "empty", "email address", "email"),
    (r"(.* )?(ip|ipv|mac)( addr(ess)?)?", "empty", "IP address", "url"),
    (r"(.* )?(url|uri|website|web ?page|link|twitter|facebook)", "empty", "web address", "url"),
    (r"(.* )?(finger ?print|voice ?print|retina scan|iris scan|biometric|signature)s?( \w+)?",
     "empty", "biometric identifier", None),
    (r"(.* )?(photo(graph)?|portrait|picture|face image)s?( \w+)?", "empty", "photograph", None),
    (r"(.* )?(lat|latitude|lon|lng|longitude|eastings?|northings?|coordinates|gps|geohash|uprn"
     r"|grid ref\w*|what words)|long", "empty", "exact location", None),
    (r"(.* )?(city|town|village|county|borough|suburb|neighbou?rhood|parish|locality|municipality"
     r"|residence|hometown"
     r"|birth ?place|place of (birth|death)|[lm]soa|output area|census tract|fips)( name| code)?",
     "empty", "place smaller than a state", "place"),
    (r"(.* )?(employer|school|workplace)( name)?", "empty", "employer or school", "facility"),
    (r"(.* )?(day|month|week) of birth|birth (month|week)|birth day of month",
     "empty", "part of a date", None),
    (r"(.* )?initials", "empty", "name", None),
    (r"(.* )?(user ?name|log ?in( name)?)", "pseudonym", "user name", "number"),
    (rf"(.* )?(chi|hcn|h ?c|nino|ni|national insurance)( {_NUMBER})?",
     "pseudonym", "UK national number", "number"),
    (rf"(.* )?((insurance|policy|health plan|medicare|medicaid|beneficiary|subscriber) {_NUMBER}"
     r"|mbi|hicn)", "pseudonym", "health plan number", "number"),
    (rf"(.* )?((account|acct|card) {_NUMBER}|iban|sort code|credit card|bank account)",
     "pseudonym", "account number", "number"),
    (rf"(.* )?((licen[cs]e|certificate|cert) {_NUMBER}|(driv\w+ (s )?licen[cs]e|drivers|passport"
     rf"|npi|gmc|nmc|dea)( {_NUMBER})?)", "pseudonym", "certificate or licence number", "number"),
    (rf"(.* )?(vin|(licen[cs]e|number) plate|plate|(car|vehicle) (reg\w*|id))( {_NUMBER})?",
     "pseudonym", "vehicle identifier", "number"),
    (rf"(.* )?(serial|udi|imei|(device|implant|pacemaker) (id|identifier))( {_NUMBER})?",
     "pseudonym", "device identifier", "number"),
    (rf"((\w+ )?(hospital|facility|practice|institution|care home)|clinic|site|trust|surgery name"
     rf"|gp surgery)( name| {_NUMBER})?", "pseudonym", "place of care", "facility"),
    (rf"(\w+ )?({STAFF}) {_NUMBER}", "pseudonym", "member of staff", "number"),
)  # fmt: skip
_BY_KIND: dict[str, tuple[Action, str, Sort]] = {
    "address": ("empty", "street address", "address"),
    "email": ("empty", "email address", "email"),
    "phone": ("empty", "telephone number", "phone"),
    "postcode": ("postcode", "postcode or ZIP code", "postcode"),
    "ssn": ("pseudonym", "social security number", "number"),
    "nhs number": ("pseudonym", "NHS number", "number"),
    "name": ("name", "name", "name"),
}
_REMARKS = r"notes?|comments?|remarks?|free ?text"
_ANY_DIGIT = re.compile(".*9.*")
_AGE = r"(?!.*\b(gestation\w*|score|percentile)\b)(.* )?(ages?|aged|y(ea)?rs? old|alter|edad)( .*)?"


def label_column(column: Column, kind: AnyKind) -> Label:
    header = column.header
    if header.reads("text"):
        return Label("text", "free text", "the header says so")
    if not column.answers:
        return Label("screen", reason="it holds no answers")
    if isinstance(kind, Date):
        what = "date of birth" if header.has(BIRTH) else "date"
        return Label("date", what, "the cells are dates", "date")
    if is_vocabulary(header, kind):
        return Label("screen", reason="codes from a vocabulary")
    if found := _by_header(column, kind):
        return found
    if found_by_kind := _BY_KIND.get(kind.name):
        action, what, sort = found_by_kind
        return Label(action, what, kind.reason, sort)
    if _is_text(column, kind):
        return Label("text", "free text", kind.reason if isinstance(kind, FreeText) else "phrases")
    if kind.name == "identifier" or isinstance(kind, FreeText):
        what = "medical record number" if header.ends(PATIENT_KEY) else "other unique number"
        return Label("pseudonym", what, kind.reason, "number")
    return _by_meaning(column, kind)


def _by_header(column: Column, kind: AnyKind) -> Label | None:
    header = column.header
    # Even one patient's number, which a column of a single value could not show to be one.
    named = header.ends(PATIENT_KEY) and not header.has("per|has|of|total")
    if named and kind.name not in _BY_KIND and column.shape_share(_ANY_DIGIT) > 0.5:
        return Label("pseudonym", "medical record number", "the header says so", "number")
    if not column.varies or isinstance(kind, Time):
        return None
    for pattern, action, what, sort in _BY_HEADER:
        if header.reads(pattern) and not _is_something_else(column, kind, what):
            return Label(action, what, "the header says so", sort)
    return None


def is_vocabulary(header: Header, kind: AnyKind) -> bool:
    coded = header.ends(r"concept id|item ?id|(icd|loinc|snomed|ndc|rxnorm|drg|cpt)( code| id)?")
    return coded or (isinstance(kind, Code) and bool(kind.system))


def _is_something_else(column: Column, kind: AnyKind, what: str) -> bool:
    """A "site" may be the lung, "lat" a side, and "days in hospital" a count."""
    if what == "exact location":
        return column.shape_share(_ANY_DIGIT) < 0.5
    if what == "part of a date":
        return False
    measured = isinstance(kind, Number) and bool(kind.decimals)
    if measured or column.header.has(f"{MEASURE}|in|at|to|from"):
        return not column.header.has("area|code|id")
    if what in ("photograph", "web address"):
        return not any("." in cell or len(cell) > 30 for cell in column.answers)
    worded = what in ("place of care", "employer or school")
    return worded and _share_ordinary(column) > 0.7 and not column.header.has("name")


def _share_ordinary(column: Column) -> float:
    cells = [WORD.findall(cell) for cell in column.answers[:100]]
    plain = (words and all(map(load_lexicon().is_ordinary, words)) for words in cells)
    return sum(map(bool, plain)) / len(cells)


def _is_text(column: Column, kind: AnyKind) -> bool:
    """Single odd words that seldom repeat, such as user names, are codes and not text."""
    if isinstance(kind, Category) and column.varies and column.header.ends(_REMARKS):
        return True
    if not isinstance(kind, FreeText):  # inference needs ten rows to tell short notes from labels
        wordy = any(cell.count(" ") >= 4 for cell in column.answers)
        return wordy and len(column.filled) < 10 and not is_coded(column.cells.name, kind)
    return any(" " in cell for cell in column.answers) or _share_ordinary(column) > 0.5


def _by_meaning(column: Column, kind: AnyKind) -> Label:
    header = column.header
    if header.reads(_AGE) and column.varies:
        return Label("age", "age over 89", "the header names an age")
    numbers = column.cells.cast(float, strict=False).drop_nulls()
    middle = numbers.median() if len(numbers) else None
    if isinstance(middle, float):
        if header.has(BIRTH) and not header.has("weight|wt") and 1850 < middle < 2100:
            return Label("birth year", "age over 89", "the header names a year of birth")
        if header.has(f"{WHEN}|epoch|ts|at$") and days_unit(middle, header):
            return Label("count of days", "date", "the header names a time, held as a number")
    if header.ends(STAFF) and column.varies and _share_ordinary(column) < 0.5:
        return Label("pseudonym", "member of staff", "the header says so", "name")
    return Label("screen", reason=kind.reason)


def days_unit(middle: float, header: Header) -> float | None:
    """How many make a day: a spreadsheet counts days, and Unix seconds or milliseconds."""
    if 1e8 < middle < 5e9:
        return 86_400
    if 1e11 < middle < 5e12:
        return 86_400_000
    return 1 if 5_000 < middle < 60_000 and header.has(r"\w*date|dob|dod") else None


def is_own_name(header: Header, kind: AnyKind) -> bool:
    return isinstance(kind, Name) and not header.has(SOMEONE_ELSE)
