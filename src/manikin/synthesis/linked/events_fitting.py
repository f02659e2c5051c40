"""From a real table of events to its model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl
from msgspec.structs import replace

from manikin.encoding.codec import ColumnCodec
from manikin.files.form import Form
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Integers
from manikin.runtime.randomness import stream
from manikin.schema.course import constant_columns
from manikin.schema.kinds import AnyInventor
from manikin.schema.kinds.base import Labelled, Learned
from manikin.schema.rules.evidence import Evidence
from manikin.schema.rules.find_mappings import find_mappings
from manikin.schema.rules.forms import dependence, valued_columns
from manikin.synthesis.linked.dictionaries import common_keys
from manikin.synthesis.linked.events import Arrangement, Events
from manikin.synthesis.linked.facts import NO_ROW
from manikin.synthesis.linked.family import reach
from manikin.synthesis.linked.moments import NEXT_TIME
from manikin.synthesis.linked.orders import (
    limit_rules,
    orders_within,
    timely_columns,
)
from manikin.synthesis.linked.real_events import RealEvents
from manikin.synthesis.linked.strand import RealStrand, fit_strand
from manikin.synthesis.linked.surroundings import (
    Digest,
    fact_name,
    learn_digest,
    surround,
    with_rows_so_far,
)
from manikin.synthesis.linked.teaching import Guide, Lesson, Teacher
from manikin.synthesis.table_fitting import learn_inventors

_STUDIED_ROWS = 30_000
_FEW_LEVELS = 8  # what so few settle, a generator learns


def fit_events(
    teacher: Teacher,
    real: RealEvents,
    form: Form,
    digests: Sequence[Digest],
    keys: set[str],
    of_patients: Sequence[ColumnCodec],
) -> Events:
    """`keys` are the columns that this table, or any other, tells its rows apart by."""
    guide, frame = _guide(real), real.table.frame
    strands = list(_strands(real, digests))
    fitted = [fit_strand(teacher.at(f"strand {at}"), one, guide) for at, one in enumerate(strands)]
    inventors = _inventors(real, keys, teacher.seed)
    learned = [name for name, kind in real.kinds.items() if isinstance(kind, Learned)]
    by_label = [one.columns for one in form.relations if one not in real.relations]
    stages = [stage for strand in fitted for stage in strand.stages()]
    levels = defaultdict[str, set[str]](set)
    for codec in chain(of_patients, *(stage.codecs for stage in stages)):
        levels[codec.name].update(filter(None, codec.alphabet.levels))
    return Events(
        schema=form.schema,
        storage=form.storage.keeping(levels),
        place=form.place,
        kinds=real.kinds,
        parents=real.parents,
        copies=real.copies,
        needed=[name for name in real.lifted if not frame[name].has_nulls()],
        orders=real.orders,
        strands=fitted,
        digest=learn_digest(real.name, real.rows, learned, real.time, real.long),
        single=real.single,
        unique=form.key if not inventors.keys() & {*form.key} else (),
        combinations=[
            (columns, common_keys(real.table, columns, teacher.real_people).to_list())
            for columns in by_label
            if len(columns) > 1 and real.kinds.keys() >= {*columns}
        ],
        arrangement=_arrangement(real),
        inventors=inventors,
        by_moment=[name for name in _shared_by_moment(real) if name in inventors.keys() - keys],
        rising=[name for name in inventors if _rises(frame[name], real.rows.patients)],
        echoes=real.echoes,
    )


def _guide(real: RealEvents) -> Guide:
    keys = {parent.flag for parent in real.parents}
    rules = [
        rule.holds for rule in real.table.schema.rules if not keys & valued_columns(rule.holds)
    ]
    rules = [
        *orders_within(real.rows, real.timely),
        *rules,
        *_lookups(real),
        *limit_rules(real.orders),
    ]
    dates = [
        fact_name(table, column)
        for table in reach(real.world, real.rows)
        for column in timely_columns(real.tables[table], None)
    ]
    near = {
        name: [
            *(other for other, its in real.timely.items() if its.scale == kind.scale),
            *(dates if kind.scale == "instant" else ()),
            *(fact_name(one.table, one.bound) for one in real.orders if one.column == name),
            NEXT_TIME,
        ]
        for name, kind in real.timely.items()
    }
    bases = [name for name in (*real.lifted, *real.constants, real.time) if name]
    return Guide(real.table.schema.columns | real.kinds, rules, near=near, bases=bases)


def _lookups(real: RealEvents) -> Iterator[str]:
    """A table's own rules rest on one row a patient, too few to pair each code with its name."""
    kinds = {name: kind for name, kind in real.kinds.items() if isinstance(kind, Labelled)}
    rows = stream(0, "look-ups").permutation(len(real.rows))[:_STUDIED_ROWS]
    values = {name: real.values[name].take(rows) for name in kinds}
    for proposal in find_mappings(Evidence(values, kinds, len(rows))):
        found = dependence(proposal.rule.holds)
        if found and found.form == "lookup" and len(values[found.inputs[0]].levels) > _FEW_LEVELS:
            yield proposal.rule.holds


def _strands(real: RealEvents, digests: Sequence[Digest]) -> Iterator[RealStrand]:
    """One for each table that rows hang from, and one more for any such rows with no time."""
    times = real.values[real.time].numbers if real.time else np.full(len(real.rows), np.nan)
    for owner, owners in real.owners.items():
        facts = surround(real.world, owner, real.orders, real.copies, digests)
        patients, earlier = real.world[owner].patients, list[Integers]()
        for timed in True, False:
            rows = np.flatnonzero((owners != NO_ROW) & (np.isnan(times) != timed))
            if len(np.unique(real.rows.patients[rows])) >= MIN_PATIENTS:
                rows = rows[np.lexsort((times[rows], owners[rows]))]
                values = {name: cells.take(rows) for name, cells in real.values.items()}
                time, known = real.time if timed else None, with_rows_so_far(facts, earlier)
                parents = Lesson({}, known, patients, np.zeros(len(facts), int))
                earlier.append(owners[rows])
                yield RealStrand(
                    owner, parents, owners[rows], values, time, real.constants, real.long
                )


def _inventors(real: RealEvents, keys: set[str], seed: int) -> dict[str, AnyInventor]:
    flags = {parent.flag for parent in real.parents}
    own = real.kinds.keys() - flags
    inventors = {n: one for n, one in learn_inventors(real.table, seed).items() if n in own}
    # Real keys may repeat, and new ones must not.
    return {name: replace(one, pool=0) if name in keys else one for name, one in inventors.items()}


def _shared_by_moment(real: RealEvents) -> list[str]:
    if not real.time:
        return []
    moments = pl.DataFrame({"parent": real.groups, "time": real.table.frame[real.time]})
    return constant_columns(real.table, moments.to_struct().rank("dense").to_numpy())


def _rises(cells: pl.Series, patients: Integers) -> bool:
    order = np.argsort(patients, kind="stable")
    numbers = cells.cast(pl.Float64, strict=False).to_numpy()[order]
    steps = np.diff(numbers)[np.diff(patients[order]) == 0]
    return bool(len(steps) and not cells.has_nulls() and (steps > 0).mean() > 0.95)


def _arrangement(real: RealEvents) -> Arrangement:
    if not real.time:
        return "by time"
    order = np.argsort(real.groups, kind="stable")
    steps = np.diff(real.values[real.time].numbers[order]) * (np.diff(real.groups[order]) == 0)
    falls, moves = (steps < 0).sum(), (np.abs(steps) > 0).sum()
    if falls > 0.9 * moves:
        return "latest first"
    if real.long and falls > 0.02 * moves:
        changes = np.diff(real.values[real.long.test].labels[order]) != 0
        if changes[steps < 0].mean() > 0.99 and changes.mean() < 0.5:
            return "by test"
    return "unsorted" if falls > 0.4 * moves else "by time"
