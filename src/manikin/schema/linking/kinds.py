"""The kinds that columns have by their part in a relation."""

from collections.abc import Collection, Mapping

import polars as pl
from msgspec import structs

from manikin.runtime.errors import ManikinError
from manikin.schema.course import BIRTH
from manikin.schema.dataset import Table
from manikin.schema.kinds import AnyKind, Category, Code, Identifier, Name
from manikin.schema.kinds.base import Replaced
from manikin.schema.linking.topics import STAFF_LIST, TITLE
from manikin.schema.recognition.header import STAFF, Header
from manikin.schema.structure import Place

# In the OMOP common data model these hold codes of a public vocabulary, with or without its table.
_OMOP_CONCEPT = r"(\w+ )*concept id"
_OMOP_CODE = r"(?!person|provider|care site|location|visit|specimen)(\w+ )+source value"
_ROLE = rf"{STAFF}|manager|lead|head|chief|director|owner|contact|sister|matron|charge|by"
_THING = (
    r"(drug|medication|medicine|vaccine|test|lab|item|condition|disease|procedure|code|type|ward"
    r"|department|unit)s?|diagnos[ie]s|specialt(y|ies)"
)
_FULL_NAME = r"^\p{Lu}[\p{L}.'-]*,?( \p{L}[\p{L}.'-]*){1,3}$"


def is_omop(frames: Mapping[str, pl.DataFrame]) -> bool:
    person = next((frame for name, frame in frames.items() if name.casefold() == "person"), None)
    names = set() if person is None else set(map(str.casefold, person.columns))
    return {"person_id", "gender_concept_id", "year_of_birth"} <= names


def kinds_by_role(
    name: str,
    frame: pl.DataFrame,
    places: Mapping[str, Place],
    parents: Mapping[str, Table],
    omop: bool,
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
        title = rf"{TITLE}|^(({_THING}) )?name" if Header.of(name).has(_THING) else TITLE
        titles = [column for column in frame.columns if Header.of(column).ends(title)]
        kinds |= dict.fromkeys(titles, Category(reason="the title of a code"))
    if place.treatment == "dictionary":
        births = [column for column in frame.columns if Header.of(column).has(BIRTH)]
        kinds |= dict.fromkeys(births, Identifier(reason="a date of birth"))
    for relation in place.relations:
        reason = f"it refers to {relation.parent}"
        for column, key in zip(relation.columns, relation.keys, strict=True):
            is_new = isinstance(parents[relation.parent].schema.columns[key], Replaced)
            kinds[column] = Identifier(reason=reason) if is_new else Category(reason=reason)
    return kinds


def without_staff_names(name: str, table: Table, settled: Collection[str]) -> Table:
    """A dictionary is copied, and may be too short for its names to show by their values."""
    kinds, is_staff = dict(table.schema.columns), _lists_people(name, table.frame)
    for column, kind in kinds.items():
        cells = table.frame[column].drop_nulls()
        if column in settled or not isinstance(kind, Category | Code) or cells.is_empty():
            continue
        is_own = is_staff and cells.is_unique().sum() > len(cells) / 2
        are_names = cells.str.contains(_FULL_NAME).sum() > len(cells) / 2
        if are_names and (is_own or Header.of(column).ends(_ROLE)):
            kinds[column] = Name(reason="it may name members of staff")
        elif is_own:
            kinds[column] = Identifier(reason="it tells members of staff apart")
    return Table(table.frame, structs.replace(table.schema, columns=kinds))


def _lists_people(name: str, frame: pl.DataFrame) -> bool:
    return Header.of(name).has(rf"{STAFF_LIST}|users?") or any(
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
