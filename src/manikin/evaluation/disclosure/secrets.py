"""Which columns an attacker is taken to know, and which to want."""

import re

from manikin.evaluation.comparison import Roles
from manikin.evaluation.disclosure.cells import Cells, Column
from manikin.evaluation.finding import NotApplicable
from manikin.evaluation.wording import listed
from manikin.runtime.arrays import Integers
from manikin.runtime.randomness import stream
from manikin.schema.codes.shelves import source_of

MOST_SECRETS = 12
_MOST_KEYS = 5
_USUAL_KEY = re.compile(
    r"(?<![a-z])(age|sex|gender|race|ethnic\w*|marital\w*|birth\w*|dob|occupation|education|"
    r"region|county|country)(?![a-z])"
)


def secret_classes(column: Column) -> Integers:
    """A guess is right if it has the label, or falls in the same tenth of the numbers."""
    return column.classes(ranges=10, labels=30)


def secret_columns(cells: Cells, roles: Roles, most: int = MOST_SECRETS) -> tuple[list[int], str]:
    """The positions of the columns to guess, and a sentence that says so if they are a sample."""
    names = [column.name for column in cells.columns]
    if len(names) < 2:
        raise NotApplicable("With one column, there is nothing to guess it from.")
    if named := [names.index(name) for name in roles.sensitive if name in names]:
        return named, ""
    if shelves := [place for place, name in enumerate(names) if source_of(name) in roles.sensitive]:
        return shelves[:most], ""
    drawn = sorted(stream(cells.seed, "secrets").permutation(len(names))[:most].tolist())
    if len(drawn) == len(names):
        return drawn, ""
    shown = listed([names[position] for position in drawn], most)
    return drawn, f"{most} of the {len(names)} columns, drawn at random: {shown}."


def key_columns(cells: Cells, roles: Roles) -> list[Column]:
    """Those that the user named; or else those with a demographic's name; or else the first."""
    if named := [column for column in cells.columns if column.name in roles.keys]:
        return named
    free = [column for column in cells.columns if column.name not in roles.sensitive]
    usual = [column for column in free if _USUAL_KEY.search(column.name.casefold())]
    others = [column for column in free if all(column is not key for key in usual)]
    return (usual + others[: max(3 - len(usual), 0)])[:_MOST_KEYS]
