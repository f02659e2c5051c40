"""What a table is about, by its name and those of its columns."""

from manikin.schema.linking.keys import KeyedTable
from manikin.schema.recognition.header import PLACE, STAFF, Header
from manikin.schema.recognition.identifiers import PATIENT_KEY

TITLE = r"title|label|desc|description|abbreviation|term|display|(concept|drug|test|item) name"
_PEOPLE = r"(\w+ )?(patients?|persons?|people|subjects?|participants?|members?|demo\w*)"
STAFF_LIST = rf"({STAFF}|employee|personnel)s?|midwives"
_HOMES = r"locations?|address(es)?|households?|homes?|famil(y|ies)|kin|contacts?"
_OTHER_PEOPLE = r"(mother|father|parent|guardian|relative|carer|donor|partner|client|resident)s?"
_TRAITS = (
    r"sex[eo]?|gender|geschlecht|geslacht|male|female|dob|born|birth\w*|geburt\w*|naissance"
    r"|nacimiento|age|edad|alter"
)
_LOOKUP = (
    rf"({PLACE}|code|type|lookup|dict\w*|drug|test|item|department|unit|organi[sz]ation)s?"
    r"|d|dim|lkp|lu|icd|facilities"
)


def names_patients(column: str) -> bool:
    return Header.of(column).ends(rf"{PATIENT_KEY}|uniquepid")


def is_called_people(table: KeyedTable) -> bool:
    return Header.of(table.name).reads(_PEOPLE) and not lists_staff(table.name)


def describes_people(table: KeyedTable) -> bool:
    return any(Header.of(name).has(_TRAITS) for name in table.frame.columns)


def lists_staff(name: str) -> bool:
    return Header.of(name).ends(rf"({STAFF_LIST})( (list|members?|details|master|directory))?")


def lists_homes(table: KeyedTable) -> bool:
    return Header.of(table.name).has(_HOMES)


def is_personal(table: KeyedTable) -> bool:
    """Staff have a dictionary; a list of patients, their addresses or their relatives is none."""
    if lists_staff(table.name):
        return False
    if lists_homes(table) or is_called_people(table) or Header.of(table.name).ends(_OTHER_PEOPLE):
        return True
    # A list of codes may say which sex or age each is for.
    is_described = describes_people(table) and not is_plainly_lookup(table)
    return is_described or any(map(names_patients, table.frame.columns))


def is_plainly_lookup(table: KeyedTable) -> bool:
    titled = any(Header.of(name).ends(TITLE) for name in table.frame.columns)
    is_named_so = lists_staff(table.name) or Header.of(table.name).has(_LOOKUP)
    # Beside a person's sex or age, a title is Mr or Ms.
    return is_named_so or (titled and not describes_people(table))
