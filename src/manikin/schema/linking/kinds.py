"""The kinds that columns have by their part in a relation."""

from collections.abc import Mapping

import polars as pl

from manikin.runtime.errors import ManikinError
from manikin.schema.kinds import AnyKind, Category, Identifier
from manikin.schema.kinds.base import Replaced
from manikin.schema.recognition.header import STAFF, Header
from manikin.schema.structure import Place

# In the OMOP common data model these hold codes of a public vocabulary, with or without its table.
_OMOP_CONCEPT = r"(\w+ )*concept id"
_OMOP_CODE = r"(?!person|provider|care site|location|visit|specimen)(\w+ )+source value"
_TITLE = r"title|label|desc|description|abbreviation|term|display|(concept|drug|test|item) name"
_BIRTH = r"dob|born|birth\w*"
_STAFF_LIST = rf"({STAFF}|user|employee)s?|midwives"


def is_omop(frames: Mapping[str, pl.DataFrame]) -> bool:
    person = next((frame for name, frame in frames.items() if name.casefold() == "person"), None)
    names = set() if person is None else set(map(str.casefold, person.columns))
    return {"person_id", "gender_concept_id", "year_of_birth"} <= names


def kinds_by_role(
    name: str, frame: pl.DataFrame, places: Mapping[str, Place], omop: bool
) -> dict[str, AnyKind]:
    place = places[name]
    kinds: dict[str, AnyKind] = {
        column: Category(reason="a code of the OMOP vocabulary")
        for column in frame.columns
        if omop and (Header.of(column).reads(_OMOP_CONCEPT) or Header.of(column).reads(_OMOP_CODE))
    }
    referred = [r.keys for p in places.values() for r in p.relations if r.parent == name]
    keys = [column for key in (*referred, place.key[:1] * (len(place.key) == 1)) for column in key]
    if place.treatment != "dictionary" or _lists_people(name, frame):
        kinds |= dict.fromkeys(keys, Identifier(reason="the table's key"))
    else:
        kinds |= dict.fromkeys(keys, Category(reason="other tables refer to it"))
        titles = [column for column in frame.columns if Header.of(column).ends(_TITLE)]
        kinds |= dict.fromkeys(titles, Category(reason="the title of a code"))
    if place.treatment == "dictionary":
        births = [column for column in frame.columns if Header.of(column).has(_BIRTH)]
        kinds |= dict.fromkeys(births, Identifier(reason="a date of birth"))
    for relation in place.relations:
        reason = f"it refers to {relation.parent}"
        if places[relation.parent].treatment == "dictionary":
            kinds |= dict.fromkeys(relation.columns, Category(reason=reason))
        else:
            kinds |= dict.fromkeys(relation.columns, Identifier(reason=reason))
    return kinds


def _lists_people(name: str, frame: pl.DataFrame) -> bool:
    return Header.of(name).has(_STAFF_LIST) or any(
        Header.of(column).reads(rf"({STAFF}) (id|no|name)|cgid|npi|gmc\w*")
        for column in frame.columns
    )


def settle_kinds(
    name: str, by_role: Mapping[str, AnyKind], given: Mapping[str, AnyKind]
) -> dict[str, AnyKind]:
    """The user's word stands, but a key is never learned."""
    for column, kind in given.items():
        if isinstance(by_role.get(column), Replaced) and not isinstance(kind, Replaced):
            raise ManikinError(
                f'{column!r} is a key in {name!r}, so its kind must be "identifier". Correct it, '
                "or remove the relation."
            )
    return {**by_role, **given}
