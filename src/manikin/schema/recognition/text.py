"""Recognise people's names and free text."""

import re
import unicodedata
from functools import cache
from importlib.resources import files

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.schema.inventors.words import TITLES
from manikin.schema.kinds import FreeText, Name
from manikin.schema.recognition.column import Column
from manikin.schema.recognition.header import DIAGNOSIS, PLACE, STAFF
from manikin.schema.scales import ranks

KIN = r"kin|nok|mother|father|parent|guardian|carer|spouse|partner|contact|relative"
_NAME_HEADER = (
    r"(.* )?((sur|fore|first|last|middle|given|family|maiden|nick|full|christian|preferred|f|l"
    rf"|patient|pat|pt|person|participant|subject|client|member|child|baby|{STAFF}|{KIN})"
    r"s?( s)? ?names?|name (first|last|given|family)"
    r"|nom|prenom|nombre|apellidos?|(vor|nach)name|naam|cognome)"
    r"|names?|alias"
)
_PERSON_HEADER = rf"{STAFF}|{KIN}|by|patient|participant|person|who|first|middle|last|maiden"
_NOTES_HEADER = (
    r"notes?|comments?|remarks?|\w*text|narrative|memo|letter|summary|impression|feedback"
    r"|specify|details|annotations?|transcript|bemerkung(en)?|commentaires?"
)
_THING_HEADER = (
    rf"{DIAGNOSIS}|{PLACE}|drugs?|medications?|medicine|conditions?|disease|label|title|desc"
    r"|description|country|state|city|town|district|language|religion|race|ethnic\w*|occupation"
    r"|organism|org|test|month|colou?r|species|department|unit|term|event|reaction|concept"
)
_LETTERS = r"[^\W\d_]+"
_LETTERED = re.compile(rf".*?{_LETTERS}.*", re.DOTALL)
_PART = rf"{_LETTERS}\d{{0,3}}"
_NAME = re.compile(rf"{_PART}(?:(?:[-'\u2019^_]|\.? |, ?|\.){_PART}){{0,5}}\.?")
_CAPITALISED = re.compile(r"[A-Z][^\W\dA-Z_]+(?:,? [A-Z][^\W\dA-Z_]+){0,2}")
_PROPER = re.compile(r"(?=.{4})[^a-z\s]\S*(?: (?:[^a-z\s]\S*|van|von|de|der|da|al))*")
_TITLED = re.compile(rf"(?:{TITLES})\.? +\S.*|.*,? (?:MD|RN|PhD|FRC[SP])", re.IGNORECASE)
_INITIALLED = re.compile(r"(?:[A-Z]\. ?){1,2}[A-Z][a-z'-]+|[A-Z][a-z'-]+, [A-Z]\.?")
_NOT_A_PERSON = re.compile(
    r".*\b(?:hospital|clinic|cent(?:er|re)|ward|unit|surgery|practice|trust|infirmary|university"
    r"|disease|syndrome|self|gp|team|staff|doctor|nurse|consultant|registrar|resident|physician"
    r"|surgeon|midwife|specialist|senior|junior|trainee|locum|patient|family|friend|spouse|wife"
    r"|husband|mother|father|parent|son|daughter|partner|sibling|private|public|medicare|medicaid"
    r"|emergency|inpatient|outpatient|phone|email|letter|post|home|yes|no|male|female|alive|dead"
    r"|medicine|\w+olog(?:y|ist)|school|primary|secondary|ambulance|police|high|low)\b.*",
    re.IGNORECASE,
)


def name(column: Column) -> Name | None:
    header = column.header
    if not _is_text(column):
        return None
    if header.reads(_NAME_HEADER):
        return Name(reason="the header names a person")
    if column.share(_NAME) < 0.7:
        return None
    if column.share(_TITLED) >= 0.4 and column.share(_NOT_A_PERSON) < 0.5:
        return Name(reason="names with titles")
    known, count = _share_known(column), len(column.answers)
    if header.ends(_PERSON_HEADER):
        capitalised = column.share(_PROPER) >= 0.7 and len(ranks(column.answers)) < 2
        unlike_roles = capitalised and column.share(_NOT_A_PERSON) < 0.3
        if known >= 0.3 or (unlike_roles and (count > 4 or header.ends(STAFF))):
            return Name(reason="the header names a person's role, and the cells are not roles")
    if header.has(_THING_HEADER) and not header.ends(_PERSON_HEADER):
        return None
    if (known >= 0.5 and known * count >= 2) or (count > 2 and column.share(_INITIALLED) >= 0.6):
        return Name(reason="people's names")
    if _seldom_repeats(column) and column.share(_CAPITALISED) >= 0.8:
        return Name(reason="capitalised words that seldom repeat")
    return None


def notes(column: Column) -> FreeText | None:
    if not column.header.ends(_NOTES_HEADER) or not _is_text(column):
        return None
    if max(map(_words_in, column.answers)) > 2 or _share_rare(column) > 0.2:
        return FreeText(reason="the header names notes")
    return None


def free_text(column: Column) -> FreeText | None:
    if not _is_text(column):
        return None
    answers = column.answers
    wordy = sum(map(_words_in, answers)) / len(answers)
    if column.header.has(_THING_HEADER) and not (wordy >= 4 and _seldom_repeats(column)):
        return None
    if _seldom_repeats(column):
        return FreeText(reason="text that seldom repeats")
    stopped = sum(cell.endswith(".") for cell in answers) > len(answers) / 2
    if wordy >= 12 or (wordy >= 3 and stopped and len(answers) >= 10):
        return FreeText(reason="sentences")
    if wordy >= 4 and len(answers) >= 10 and _share_rare(column) > 0.25:
        return FreeText(reason="phrases, many of them rare")
    return None


def _is_text(column: Column) -> bool:
    return column.shape_share(_LETTERED) > 0.3 and column.varies


def _words_in(cell: str) -> int:
    return cell.count(" ") + 1 + len(cell) // 40  # not every language has spaces


def _seldom_repeats(column: Column) -> bool:
    return len(column.answers) >= 10 and column.uniqueness > 0.8


def _share_rare(column: Column) -> float:
    """The share of all rows whose cell is too rare to be kept."""
    counts = column.filled.unique_counts()
    return float(counts.filter(counts < MIN_PATIENTS).sum()) / len(column.filled)


def _share_known(column: Column) -> float:
    """The share of cells in which at least half of the words are common names."""
    cells = column.answers[:100]
    plain = unicodedata.normalize("NFKD", "\0".join(cells)).encode("ascii", "ignore").decode()
    names, found = _common_names(), 0
    for cell in plain.lower().split("\0"):
        words = re.findall("[a-z]{2,}", cell)
        hits = sum(word in names for word in words)
        found += hits > 0 and 2 * hits >= len(words) and not _NOT_A_PERSON.match(cell)
    return found / len(cells)


@cache
def _common_names() -> frozenset[str]:
    return frozenset(files(__package__).joinpath("names.txt").read_text("ascii").split())
