"""Fits a stage to real rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from manikin.encoding.alphabet import Alphabet
from manikin.encoding.encoder import encode
from manikin.encoding.given import Setting
from manikin.encoding.learning import learn_given_encoding
from manikin.encoding.variables import EncodedRows
from manikin.generators.registry import AnyFitted, AnyGenerator
from manikin.runtime.arrays import Integers
from manikin.runtime.randomness import derive_seed, stream
from manikin.schema.dataset import TableSchema
from manikin.schema.kinds import AnyKind, Number
from manikin.schema.kinds.base import Measured
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import columns_in, parse
from manikin.schema.values import Values
from manikin.synthesis.linked.facts import Facts, as_values, ranks_within
from manikin.synthesis.linked.formulas import solved_for
from manikin.synthesis.linked.hints import learn_hints
from manikin.synthesis.linked.history import last_name
from manikin.synthesis.linked.stage import PHASES, Fit, Stage, Wish, context_of, wished

MOST_ROWS = 40_000  # that one fit learns from
_MOST_SHARES = 4  # times the mean number of rows a patient
_FEWEST_PATIENTS = 10  # for a phase to have a fit of its own


@dataclass(frozen=True)
class Guide:
    """What holds for a table's columns, whichever stage draws them."""

    kinds: Mapping[str, AnyKind]
    rules: Sequence[str] = ()
    follows: Mapping[str, str] = field(default_factory=dict)  # as in a Setting
    near: Mapping[str, Sequence[str]] = field(default_factory=dict)
    bases: Sequence[str] = ()  # other facts that a column may turn out to be linked to
    alphabets: Mapping[str, Alphabet] = field(default_factory=dict)

    def extended(self, more: "Guide") -> "Guide":
        return Guide(
            {**self.kinds, **more.kinds},
            [*self.rules, *more.rules],
            {**self.follows, **more.follows},
            {**self.near, **more.near},
            [*self.bases, *more.bases],
            {**self.alphabets, **more.alphabets},
        )


@dataclass(frozen=True)
class Lesson:
    """Real rows: the columns to learn, and what was known before them."""

    values: Mapping[str, Values]
    facts: Facts
    patients: Integers
    phases: Integers
    wishes: Mapping[str, Wish] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.patients)

    def take(self, rows: Integers) -> "Lesson":
        return Lesson(
            {name: cells.take(rows) for name, cells in self.values.items()},
            self.facts.take(rows),
            self.patients[rows],
            self.phases[rows],
            {name: wish.take(rows) for name, wish in self.wishes.items()},
        )


@dataclass(frozen=True)
class _Sheet:
    schema: TableSchema
    values: Mapping[str, Values]
    patients: Integers

    def __len__(self) -> int:
        return len(self.patients)


@dataclass(frozen=True)
class Teacher:
    generator: AnyGenerator
    real_people: bool
    seed: int
    most_rows: int = MOST_ROWS

    def at(self, step: str) -> "Teacher":
        return replace(self, seed=derive_seed(self.seed, step))

    def choose_rows(self, lesson: Lesson) -> Integers:
        """No patient gives so many that they could fill a tree's leaf alone."""
        order, chosen = stream(self.seed, "rows").permutation(len(lesson)), []
        for phase in PHASES:
            rows = order[lesson.phases[order] == phase][: self.most_rows]
            rows = rows[np.argsort(lesson.patients[rows], kind="stable")]
            ranks = ranks_within(lesson.patients[rows])
            chosen.append(rows[ranks * (ranks == 0).sum() < _MOST_SHARES * len(rows)])
        return np.sort(np.concatenate(chosen))

    def fit(self, lesson: Lesson, guide: Guide) -> Stage:
        lesson = lesson.take(self.choose_rows(lesson))
        sheet, setting = _set_out(lesson, guide)
        encoding = learn_given_encoding(sheet, setting, self.seed, real_people=self.real_people)
        wishes = wished(encoding.codecs, lesson.wishes)
        rows = encode(sheet, encoding, stream(self.seed, "encode"), wishes)
        return Stage(
            kinds=sheet.schema.columns,
            given={name: encoding.given.get(name) for name in setting.given},
            codecs=encoding.codecs,
            fits=[self._fit_phases(lesson, rows, phases) for phases in _group_phases(lesson)],
        )

    def _fit_phases(self, lesson: Lesson, encoded: EncodedRows, phases: list[int]) -> Fit:
        rows = np.flatnonzero(np.isin(lesson.phases, phases))
        own = lesson.take(rows)
        hints = learn_hints(own.facts, own.values.values(), own.patients)
        with_context = EncodedRows(
            variables=[*(hint.variable() for hint in hints), *encoded.variables],
            symbols=np.vstack([context_of(hints, own.facts), encoded.symbols[:, rows]]),
            allowed=[
                *[None] * len(hints),
                *(None if sets is None else sets[rows] for sets in encoded.allowed),
            ],
            patients=own.patients,
            context=len(hints),
        )
        seed = derive_seed(self.seed, "phase", phases[0])
        return Fit(phases, hints, cast(AnyFitted, self.generator.fit(with_context, seed)))


def _group_phases(lesson: Lesson) -> list[list[int]]:
    """A phase that few patients reach shares the fit of the one before."""
    groups: list[list[int]] = []
    for phase in PHASES:
        if (
            not groups
            or len(np.unique(lesson.patients[lesson.phases == phase])) >= _FEWEST_PATIENTS
        ):
            groups.append([])
        groups[-1].append(phase)
    return groups


def _set_out(lesson: Lesson, guide: Guide) -> tuple[_Sheet, Setting]:
    """The part of the guide that is about these columns, and the facts that it names."""
    facts, drawn, rules = lesson.facts, list(lesson.values), []
    for rule in dict.fromkeys(guide.rules):
        others = [name for name in columns_in(parse(rule)) if name not in drawn]
        if len(others) < len(columns_in(parse(rule))) and all(name in facts for name in others):
            rules.append(solved_for(rule, drawn))
    follows = {
        name: base for name, base in guide.follows.items() if name in drawn and base in facts
    }
    near = {
        name: [base for base in bases if base in facts or base in drawn]
        for name, bases in guide.near.items()
        if name in drawn
    }
    lasts = {
        name: last_name(name)
        for name in drawn
        if last_name(name) in facts
        and name in guide.kinds
        and isinstance(guide.kinds[name], Measured)
    }
    named = [
        *lasts.values(),
        *(name for rule in rules for name in columns_in(parse(rule))),
        *follows.values(),
        *(base for bases in near.values() for base in bases),
        *guide.bases,
    ]
    given = [name for name in dict.fromkeys(named) if name not in drawn and name in facts]
    values = {name: as_values(facts.get(name)) for name in given} | dict(lesson.values)
    kinds = {name: guide.kinds.get(name, Number(decimals=0)) for name in values}
    schema = TableSchema(columns=kinds, rules=tuple(map(Rule, rules)))
    return _Sheet(schema, values, lesson.patients), Setting(
        given, follows, near, lasts, guide.alphabets
    )
