"""Learns a table's codecs: protected alphabets, and a way to keep each rule."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from manikin.encoding.alphabet import Alphabet, build_alphabet
from manikin.encoding.binning import learn_bins, learn_open_bins
from manikin.encoding.codec import ColumnCodec
from manikin.encoding.constraints import cuts_for
from manikin.encoding.given import Cells, Setting
from manikin.encoding.holders import holders
from manikin.encoding.labels import protect_labels
from manikin.encoding.links import LinkSearch
from manikin.encoding.order import drawing_order
from manikin.encoding.plan import Plan
from manikin.encoding.windows import plain_order
from manikin.runtime.arrays import Integers
from manikin.runtime.parallel import parallel_map
from manikin.runtime.randomness import stream
from manikin.schema.dataset import Table
from manikin.schema.kinds.base import Measured, Replaced
from manikin.schema.rules.forms import Dependence, dependence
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
    plan = Plan(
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
        rule: pair
        for rule in rules
        if (pair := plain_order(rule)) and all(isinstance(kinds[n], Measured) for n in pair[:2])
    }
    # Orders and formulas go by the numbers themselves, and other rules by symbols.
    by_symbol = {
        name
        for rule, found in rules.items()
        if rule not in orders and not (found and found.form == "formula")
        for name in columns_in(parse(rule))
    }
    names = [name for name in kinds if name not in given or name in by_symbol]
    names = [name for name in names if name not in setting.alphabets]
    values, alphabets = _alphabets(table, names, table.patients, rules, real_people, seed)
    alphabets |= setting.alphabets
    values = {name: values.get(name, table.values[name]) for name in kinds}
    blank = build_alphabet(Values.of_labels(np.zeros(0, int), ()), None, stream(seed, "blank"))
    drawn = drawing_order(table, rules, {name: alphabets.get(name, blank) for name in kinds})
    order = [*given, *(name for name in drawn if name not in given)]
    ordered = {name: alphabets.get(name, blank) for name in order}
    plan = Plan(LinkSearch(values, kinds, ordered, table.patients, stream(seed, "links"), setting))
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
