"""Learns a table's codecs: protected alphabets, and a way to keep each rule."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from manikin.encoding.alphabet import Alphabet, build_alphabet
from manikin.encoding.binning import learn_bins, learn_open_bins
from manikin.encoding.codec import ColumnCodec
from manikin.encoding.constraints import Network, cuts_for
from manikin.encoding.given import Cells, Setting
from manikin.encoding.holders import holders
from manikin.encoding.labels import protect_labels
from manikin.encoding.links import Link, LinkSearch
from manikin.encoding.lookups import Lookup, learn_lookup
from manikin.encoding.order import drawing_order
from manikin.encoding.windows import Window, plain_order
from manikin.runtime.arrays import Integers
from manikin.runtime.errors import ManikinError
from manikin.runtime.parallel import parallel_map
from manikin.runtime.randomness import stream
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Labelled, Measured, Replaced
from manikin.schema.rules.forms import Dependence, dependence, orderings
from manikin.schema.rules.syntax import columns_in, parse
from manikin.schema.values import Values


@dataclass(frozen=True)
class Encoding:
    codecs: list[ColumnCodec]  # in the order of drawing
    values: Mapping[str, Values]  # the real cells, without their rare labels
    # Of the given columns whose symbols restrict others:
    given: Mapping[str, Alphabet] = field(default_factory=dict)


def learn_encoding(table: Table, seed: int, *, real_people: bool = True) -> Encoding:
    """Without `real_people` there is nobody to protect, so rare labels and extremes are kept."""
    rules = {rule.holds: dependence(rule.holds) for rule in table.schema.rules}
    patients = holders(table)
    names = list(table.schema.columns)
    values, alphabets = _alphabets(table, names, patients, rules, real_people, seed)
    order = drawing_order(table, rules, alphabets)
    alphabets = {name: alphabets[name] for name in order}
    plan = _Plan(
        LinkSearch(values, table.schema.columns, alphabets, patients, stream(seed, "links"))
    )
    for rule, found in rules.items():
        plan.keep(rule, found)
    plan.network.look_ahead()
    return Encoding([plan.codec(name, order[:place]) for place, name in enumerate(order)], values)


def learn_given_encoding(
    table: Cells, setting: Setting, seed: int, *, real_people: bool
) -> Encoding:
    """For the columns that are not given. Each rule must name one of those."""
    kinds, given = table.schema.columns, list(setting.given)
    rules = {rule.holds: dependence(rule.holds) for rule in table.schema.rules}
    orders = {
        rule: order
        for rule in rules
        if (order := plain_order(rule)) and all(isinstance(kinds[n], Measured) for n in order[:2])
    }
    # Orders and formulas go by the numbers themselves, and other rules by symbols.
    by_symbol = {
        name
        for rule, found in rules.items()
        if rule not in orders and not (found and found.form == "formula")
        for name in columns_in(parse(rule))
    }
    names = [name for name in kinds if name not in given or name in by_symbol]
    values, alphabets = _alphabets(table, names, table.patients, rules, real_people, seed)
    values = {name: values.get(name, table.values[name]) for name in kinds}
    blank = build_alphabet(Values.of_labels(np.zeros(0, int), ()), None, stream(seed, "blank"))
    drawn = drawing_order(table, rules, {name: alphabets.get(name, blank) for name in kinds})
    order = [*given, *(name for name in drawn if name not in given)]
    ordered = {name: alphabets.get(name, blank) for name in order}
    plan = _Plan(LinkSearch(values, kinds, ordered, table.patients, stream(seed, "links"), setting))
    for rule, found in rules.items():
        if rule in orders:
            plan.keep_by_window(rule, *orders[rule])
        else:
            plan.keep(rule, found)
    plan.network.look_ahead()
    codecs = [plan.windowed(name, order[:at]) for at, name in enumerate(order) if name not in given]
    return Encoding(codecs, values, {name: alphabets[name] for name in given if name in alphabets})


def _alphabets(
    table: Cells,
    names: list[str],
    patients: Integers | None,
    rules: Mapping[str, Dependence | None],
    real_people: bool,
    seed: int,
) -> tuple[dict[str, Values], dict[str, Alphabet]]:
    kinds = table.schema.columns
    cuts = cuts_for(rules, kinds)
    # A parent code that no row has would have no label to go with it.
    keys = {found.inputs[0] for found in rules.values() if found and found.form == "lookup"}

    def protect(name: str) -> tuple[Values, Alphabet]:
        kind, bins = kinds[name], None
        cells = protect_labels(table.values[name], kind, patients, new_parents=name not in keys)
        if isinstance(kind, Measured):
            bins = learn_bins(cells.numbers, patients, kind.step, kind.scale, cuts[name])
        return cells, build_alphabet(cells, bins, stream(seed, f"counts {name}"))

    def keep(name: str) -> tuple[Values, Alphabet]:
        kind, cells, bins = kinds[name], table.values[name], None
        if isinstance(kind, Replaced):
            return protect(name)
        if isinstance(kind, Measured):
            bins = learn_open_bins(cells.numbers, kind.step, kind.scale, cuts[name])
        return cells, build_alphabet(cells, bins, stream(seed, f"counts {name}"))

    done = dict(zip(names, parallel_map(protect if real_people else keep, names), strict=True))
    return {name: done[name][0] for name in names}, {name: done[name][1] for name in names}


class _Plan:
    """Chooses, for each rule, the most direct way to keep it."""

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
