"""Reads a profile's pathway: its states, and the chance and length of each step."""

import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import date

import numpy as np

from manikin.cohort.entries import Entry, Sections, by_name
from manikin.cohort.features import read_condition
from manikin.cohort.figures import as_shares, curve_chances, read_curve
from manikin.cohort.profile import Feature, Fork, Pathway
from manikin.runtime.arrays import Floats
from manikin.runtime.errors import ManikinError

PATIENTS, PATIENT_KEY = "patients", "patient_id"
MAX_DAYS = 40_000
_SETTINGS = ("first_start", "last_start", "follow_up_days")


def read_pathway(
    sections: Sections, about: Mapping[str, Entry], features: Mapping[str, Feature]
) -> Pathway | None:
    if not sections["states"] and not sections["steps"]:
        return None
    tables = {name: _table(entry) for name, entry in by_name(sections["states"]).items()}
    ways = defaultdict(list)
    for entry in sections["steps"]:
        when = entry["when"] and read_condition(entry, "when", features)
        ways[entry.choice("from", "state", tables), when].append(entry)
    forks: dict[str, list[Fork]] = defaultdict(list)
    for (state, when), entries in sorted(ways.items(), key=lambda item: not item[0][1]):
        forks[state].append(_fork(when, entries, tables))
    reached = {state for own in forks.values() for fork in own for state in fork.states}
    for entry in sections["states"][1:]:
        with entry.reading("name") as state:
            if state not in reached:
                raise ManikinError(f"No step leads to {state!r}. Add one, or remove the state.")
    with sections["states"][0].reading("name"):
        if missing := [name for name in _SETTINGS if name not in about]:
            raise ManikinError(f"A pathway needs these settings: {', '.join(missing)}. Add them.")
        if PATIENT_KEY in features:
            raise ManikinError(f"A pathway adds the column {PATIENT_KEY}. Rename that feature.")
    first = _day(about["first_start"], date(1800, 1, 1))
    starts = first, _day(about["last_start"], first)
    return Pathway(tables, dict(forks), starts, about["follow_up_days"].whole("value", 1, MAX_DAYS))


def _table(entry: Entry) -> str:
    with entry.reading("table", needed=False) as name:
        if not re.fullmatch(r"[\w -]{0,60}", name) or name.casefold() == PATIENTS:
            raise ManikinError(f"A table cannot be called {name!r}. Give a word, such as events.")
    return name.casefold() or "events"


def _fork(when: str, entries: list[Entry], tables: Mapping[str, str]) -> Fork:
    percents = np.array([entry.number("percent", 0, 100) for entry in entries])
    with entries[0].reading("percent"):
        shares = as_shares(percents, leeway=1.5)
    states = [entry.choice("to", "state", tables) for entry in entries]
    return Fork(when, states, shares, [_days(entry) for entry in entries], entries[0])


def _days(entry: Entry) -> Floats:
    with entry.reading("days") as text:
        curve = read_curve(text)
        return curve_chances(curve, np.arange(np.clip(curve.reach, 1, MAX_DAYS) + 1), 1)


def _day(entry: Entry, earliest: date) -> date:
    with entry.reading("value") as text:
        try:
            day = date.fromisoformat(text.removesuffix(" 00:00:00"))
        except ValueError:
            raise ManikinError(f"Cannot read the date {text!r}. Write it as 2020-12-31.") from None
        if not earliest <= day <= date(2200, 1, 1):
            raise ManikinError(f"The date is out of range. Give one from {earliest} to 2200.")
        return day
