"""Chooses, for each rule, the most direct way to keep it."""

from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from manikin.encoding.codec import ColumnCodec
from manikin.encoding.constraints import Network
from manikin.encoding.links import Link, LinkSearch
from manikin.encoding.lookups import Lookup, learn_lookup
from manikin.encoding.windows import Window
from manikin.runtime.errors import ManikinError
from manikin.schema.kinds.base import Labelled, Measured
from manikin.schema.rules.forms import Dependence, orderings
from manikin.schema.rules.syntax import columns_in, parse


class Plan:
    def __init__(self, search: LinkSearch) -> None:
        self.search = search
        self.kinds, self.values, self.alphabets = search.kinds, search.values, search.alphabets
        self.network = Network(self.alphabets, self.kinds)
        self.places = {name: place for place, name in enumerate(self.alphabets)}
        self.formulas: dict[str, Link] = {}
        self.lookups: dict[str, Lookup] = {}
        self.calendars: set[str] = set()
        self.orderings: list[tuple[str, str]] = []
        self.checks: dict[str, list[str]] = defaultdict(list)
        self.floors: dict[str, dict[str, bool]] = defaultdict(dict)
        self.ceilings: dict[str, dict[str, bool]] = defaultdict(dict)

    def keep_by_window(self, rule: str, lesser: str, greater: str, strict: bool) -> None:
        self.orderings.append((lesser, greater))
        if self.places[lesser] < self.places[greater]:
            self.floors[greater][lesser] = strict
        else:
            self.ceilings[lesser][greater] = strict
        self.checks[max(lesser, greater, key=self.places.__getitem__)].append(rule)

    def keep(self, rule: str, found: Dependence | None) -> None:
        names = columns_in(parse(rule))
        last = max(names, key=self.places.__getitem__)
        self.orderings += orderings(rule)
        if found and found.form == "lookup":
            self._keep_lookup(found.inputs[0], found.column)
        elif found and found.form == "formula":
            if found.column == last and self.alphabets[last].has_numbers:
                self.formulas.setdefault(last, Link(rule, always=True))
            self.checks[last].append(rule)
        elif found and found.form == "calendar":
            self.calendars.add(last)
            self.checks[last].append(rule)
        elif len(names) > 2 or not self.network.add_rule(rule, names):
            self.checks[last].append(rule)

    def _keep_lookup(self, source: str, name: str) -> None:
        keys, own = self.alphabets[source], self.alphabets[name]
        lookup = learn_lookup(source, keys, self.values[source], own, self.values[name])
        self.network.add(source, name, lookup.permitted(keys, own))
        if self.places[source] < self.places[name]:
            self.lookups.setdefault(name, lookup)

    def windowed(self, name: str, earlier: list[str]) -> ColumnCodec:
        # Among a few rows, such as one test's, a rule may shut out all that is common enough.
        if not self.network.alone[name].any():
            self.network.alone[name] = ~self.network.alone[name]
        codec, kind = self.codec(name, earlier), self.kinds[name]
        limited = codec.links or name in self.floors or name in self.ceilings
        if not (isinstance(kind, Measured) and codec.alphabet.has_numbers and limited):
            return codec
        return replace(codec, window=Window(kind.step, self.floors[name], self.ceilings[name]))

    def codec(self, name: str, earlier: list[str]) -> ColumnCodec:
        kind, links = self.kinds[name], []
        if not self.network.alone[name].any():
            raise ManikinError(f"No value of {name!r} keeps the rules. Remove or correct a rule.")
        if name in self.formulas:
            links = [self.formulas[name]]
        elif name not in self.lookups:
            links = self.search.find(name, earlier, self.orderings)
        return ColumnCodec(
            name=name,
            alphabet=self.alphabets[name],
            ordered_labels=isinstance(kind, Labelled) and kind.ordered,
            permitted=np.array(self.network.alone[name]),
            constraints=self.network.constraints(name),
            lookup=self.lookups.get(name),
            links=links,
            checks=self.checks[name],
            follows_calendar=name in self.calendars,
        )
