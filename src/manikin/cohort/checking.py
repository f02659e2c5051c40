"""From entries to a profile. Every fault is reported with the cell that holds it."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from manikin.cohort.entries import (
    SETTINGS,
    VERSION,
    Entry,
    Sections,
    by_name,
    choose,
    folded,
    split_list,
)
from manikin.cohort.features import MAX_LEVELS, label_of, read_condition, read_features
from manikin.cohort.figures import read_curve, read_shares
from manikin.cohort.pathways import read_pathway
from manikin.cohort.profile import ASSUMED, Feature, Figure, Profile, Total, is_assumed
from manikin.runtime.errors import ManikinError
from manikin.schema.kinds import Category, Number
from manikin.schema.rules.rule import Rule

MAX_ENTRIES = 10_000
_CITING = ("studies", "figures", "rules", "totals", "steps")
_LIKELY_TOTAL = 50, 150  # of one study's percentages; a patient may have two diagnoses, or none


def check_profile(sections: Sections, file: str) -> Profile:
    if max(map(len, sections.values())) > MAX_ENTRIES:
        raise ManikinError(f"A section of {file} is past the limit of {MAX_ENTRIES:,} entries.")
    about = _about(sections["about"])
    for needed in ("studies", "prevalences", "features"):
        if not sections[needed]:
            raise ManikinError(
                f"{file} has no {needed}. Start from the template: manikin profile -o new.xlsx"
            )
    _check_sources(sections)
    settings = {name: entry["value"] for name, entry in about.items() if entry["value"]}
    column = settings.get("column", "diagnosis")
    percents = _grouped(_pooled(sections), sections["groups"])
    if len(percents) > MAX_LEVELS:
        raise ManikinError(f"{file} has more than {MAX_LEVELS} diagnoses. Group some.")
    features = {column: Feature(label_of(column), Category(), tuple(percents))}
    features |= read_features(sections["features"], column)
    if "rebalance" in settings:
        settings["rebalance"] = read_condition(about["rebalance"], "value", features)
    if "published_accuracy" in settings:
        settings["published_accuracy"] = str(about["published_accuracy"].number("value", 2, 100))
    return Profile(
        title=settings.get("title", "Cohort"),
        column=column,
        features=features,
        shares=np.array([*percents.values()]) / sum(percents.values()),
        pooled_percent=sum(percents.values()),
        figures=_figures(sections, features, column),
        rules=tuple(
            Rule(read_condition(entry, "holds", features), entry["reason"])
            for entry in sections["rules"]
        ),
        totals=[
            Total(name, read_condition(e, "holds", features), e.number("percent", 0, 100) / 100)
            for name, e in by_name(sections["totals"]).items()
        ],
        pathway=read_pathway(sections, about, features),
        settings=settings,
        sections=sections,
    )


def _about(entries: list[Entry]) -> dict[str, Entry]:
    named = by_name(entries, "setting")
    for entry in (entry for name, entry in named.items() if folded(name) == "version"):
        if entry.whole("value", 1, 10**6) > VERSION:
            with entry.reading("value"):
                raise ManikinError("The profile has a newer format. Upgrade Manikin.")
    return {entry.choice("setting", "setting", SETTINGS): entry for entry in named.values()}


def _check_sources(sections: Sections) -> None:
    sources = {name: e.text("citation") for name, e in by_name(sections["sources"]).items()}
    for entry in (entry for section in _CITING for entry in sections[section]):
        with entry.reading("source", needed=False) as source:
            if not source:
                raise ManikinError(f"No source is given. Name one, or write: {ASSUMED}")
            if not is_assumed(source):
                choose(source, "source", [*sources, ASSUMED])


def _pooled(sections: Sections) -> dict[str, float]:
    """The mean percentage, weighted by each study's size. A diagnosis left out of one is 0."""
    studies, listed = by_name(sections["studies"]), defaultdict(list)
    sizes = {name: entry.whole("patients", 1, 10**10) for name, entry in studies.items()}
    for entry in sections["prevalences"]:
        listed[entry.choice("study", "study", studies)].append(entry)
    pooled: dict[str, float] = defaultdict(float)
    spellings: dict[str, str] = {}
    for study, size in sizes.items():
        own = by_name(listed[study], "diagnosis")
        percents = {name: entry.number("percent", 0, 100) for name, entry in own.items()}
        with studies[study].reading("name"):
            if not _LIKELY_TOTAL[0] <= (total := sum(percents.values())) <= _LIKELY_TOTAL[1]:
                raise ManikinError(
                    f"This study's percentages add up to {total:g}. Write 35 for 35%, in a cell "
                    "that is not formatted as a percentage, and list all its diagnoses."
                )
        for name, percent in percents.items():
            pooled[spellings.setdefault(folded(name), name)] += percent * size / sum(sizes.values())
    return pooled


def _grouped(percents: dict[str, float], groups: list[Entry]) -> dict[str, float]:
    spellings = {folded(name): name for name in percents}
    homes: dict[str, str] = {}
    for group, entry in by_name(groups).items():
        with entry.reading("diagnoses") as text:
            for member in (choose(part, "diagnosis", percents) for part in split_list(text)):
                if member in homes:
                    raise ManikinError(f"{member!r} is in {homes[member]!r} too. Keep it in one.")
                homes[member] = spellings.get(folded(group), group)
    merged: dict[str, float] = defaultdict(float)
    for name, percent in percents.items():
        merged[homes.get(name, name)] += percent
    return dict(sorted(merged.items(), key=lambda item: -item[1]))


def _figures(
    sections: Sections, features: Mapping[str, Feature], column: str
) -> dict[str, list[Figure]]:
    figures: dict[str, list[Figure]] = {name: [] for name in features if name != column}
    for entry in sections["figures"]:
        name = entry.choice("feature", "feature", figures)
        diagnoses = features[column].texts
        diagnosis = entry["diagnosis"] and entry.choice(
            "diagnosis", "diagnosis or group", diagnoses
        )
        when = entry["when"] and read_condition(entry, "when", features)
        with entry.reading("figure") as text:
            for other in figures[name]:
                if (other.diagnosis, other.when) == (diagnosis, when):
                    raise ManikinError(f"{other.entry.places['figure']} gives it too. Keep one.")
            measured = isinstance(features[name].kind, Number)
            given = read_curve(text) if measured else read_shares(text, features[name].texts)
        figures[name].append(Figure(diagnosis, when, given, entry))
    for entry in sections["features"]:
        with entry.reading("name") as name:
            if not figures[name]:
                raise ManikinError(f"{name} has no figure. Give one, or remove the feature.")
        figures[name].sort(key=lambda figure: (not figure.diagnosis, not figure.when))
    return figures
