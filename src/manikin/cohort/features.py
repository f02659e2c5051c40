"""Reads a profile's features, and checks the conditions that are written about them."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from manikin.cohort.entries import Entry, by_name, folded, split_list
from manikin.cohort.figures import YES_NO
from manikin.cohort.profile import Feature
from manikin.cohort.toml_form import SHARED_BY_FIGURES
from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.kinds import Category, Grade, Number
from manikin.schema.rules.check import breaks
from manikin.schema.rules.forms import dependence, thresholds

MAX_FEATURES, MAX_LEVELS, MAX_VALUES = 200, 200, 20_000
_KINDS = ("yes/no", "category", "grade", "number")
_STRAIGHT_QUOTES = str.maketrans(dict.fromkeys("“”„", '"'))


def read_features(entries: list[Entry], column: str) -> dict[str, Feature]:
    features: dict[str, Feature] = {}
    for name, entry in by_name(entries).items():
        with entry.reading("name"):
            if folded(name) in map(folded, (column, *SHARED_BY_FIGURES)):
                raise ManikinError(f"The name {name!r} is taken. Choose another.")
            if len(features) == MAX_FEATURES:
                raise ManikinError(f"The limit is {MAX_FEATURES} features. Remove some.")
        features[name] = _feature(entry, entry["label"] or label_of(name))
    return features


def label_of(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def _feature(entry: Entry, label: str) -> Feature:
    implied = "category" if entry["levels"] else "number" if entry["high"] else "yes/no"
    kind = entry.choice("kind", "kind", _KINDS) if entry["kind"] else implied
    if kind == "number":
        return _number(entry, label)
    if kind == "yes/no":
        return Feature(label, Category(), YES_NO)
    with entry.reading("levels") as text:
        levels = tuple(split_list(text))
        if not 2 <= len({*map(folded, levels)}) == len(levels) <= MAX_LEVELS:
            raise ManikinError(f"Give 2 to {MAX_LEVELS} different levels, with ; between them.")
    return Feature(label, Grade(order=levels) if kind == "grade" else Category(), levels)


def _number(entry: Entry, label: str) -> Feature:
    kind = Number(decimals=entry.whole("decimals", 0, 6) if entry["decimals"] else 0)
    low = entry.number("low")
    first, last = np.rint(np.array([low, entry.number("high", low + kind.step)]) / kind.step)
    with entry.reading("high"):
        if last - first > MAX_VALUES:
            raise ManikinError(
                f"The feature could take more than {MAX_VALUES:,} values, which is the limit. "
                "Give fewer decimals, or a larger unit."
            )
    return Feature(
        label, kind, tuple(kind.format(pl.Series(np.arange(first, last + 1) * kind.step)))
    )


def read_condition(entry: Entry, field: str, features: Mapping[str, Feature]) -> str:
    with entry.reading(field) as text:
        return checked_condition(text, features)


def checked_condition(text: str, features: Mapping[str, Feature]) -> str:
    """A misspelt level would make a rule hold for nobody, unnoticed, so it is refused."""
    text = text.translate(_STRAIGHT_QUOTES)
    for name, constant, _ in thresholds(text):
        if name not in features:
            raise unknown("feature", name, features)
        if not isinstance(features[name].kind, Number) and constant not in features[name].texts:
            if not isinstance(constant, str):
                raise ManikinError(f'{name} has levels. Put "{constant:g}" in double quotes.')
            raise unknown(f"{name} level", constant, features[name].texts)
    if (found := dependence(text)) and found.form == "lookup":
        raise ManikinError("A profile has no rows that `determines` could read. Use if and then.")
    firsts = {name: feature.values.take(slice(1)) for name, feature in features.items()}
    breaks(text, firsts, {name: feature.kind for name, feature in features.items()})
    return text
