"""Real names, record numbers and notes in the output."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import special

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import cells_of
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import Estimate, chance_hits
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags
from manikin.schema.dataset import Table
from manikin.schema.kinds import CodeSet
from manikin.schema.kinds.base import Learned

_TAIL = 1e-4  # how seldom chance alone may trip one column
_LONGEST_NAME = 30


def identifier_columns(table: Table) -> list[str]:
    return [
        name
        for name, kind in table.schema.columns.items()
        if not isinstance(kind, Learned | CodeSet) or name == table.schema.patient
    ]


def real_identifiers(comparison: Comparison) -> Trials:
    real, synthetic, holdout = comparison.real, comparison.synthetic, comparison.holdout
    if holdout is None or cells_of(comparison).control_fault:
        return identifiers_beyond_chance([real], synthetic, [])
    return identifiers_beyond_chance([real, holdout], synthetic, [comparison])


def identifiers_beyond_chance(
    everyone: Sequence[Table], synthetic: Table, controls: Sequence[Comparison]
) -> Trials:
    """`everyone` is the training table, then any other real patients.

    The holdouts of `controls` show how often a value turns up without having been seen.
    """
    real, judged = everyone[0], {}
    for name in identifier_columns(real):
        rare, made = rare_identifiers(everyone, name), plain(synthetic.frame[name])
        hits = int(holders_found(real, name, rare, made).sum())
        excess = max(hits - _most_by_chance(real, name, rare, made, controls), 0) if hits else 0
        judged[name] = Estimate.counted(excess / real.patient_count)
    return Trials(judged or {"any column, since none is an identifier": Estimate.counted(0)})


def plain(cells: pl.Series) -> pl.Series:
    """Without the spaces, signs, capitals and leading zeros that would hide a match."""
    bare = cells.str.to_lowercase().str.replace_all(r"\.0+$|[^\p{L}\p{N}]", "")
    return bare.str.strip_chars_start("0").replace("", None)


def _held(table: Table, name: str) -> pl.DataFrame:
    """Each value once for each patient who has it."""
    patients = np.arange(len(table)) if table.patients is None else table.patients
    held = pl.DataFrame({"value": plain(table.frame[name]), "patient": patients})
    return held.drop_nulls().unique()


def rare_identifiers(everyone: Sequence[Table], name: str) -> pl.Series:
    counts = pl.concat([_held(table, name) for table in everyone]).group_by("value").len()
    return counts.filter(pl.col("len") < MIN_PATIENTS)["value"]


def holders_found(table: Table, name: str, rare: pl.Series, made: pl.Series) -> Flags:
    """Whether each patient has a rare value that the output has too."""
    value = pl.col("value")
    found = _held(table, name).filter(value.is_in(rare.implode()), value.is_in(made.implode()))
    return np.bincount(found["patient"], minlength=table.patient_count) > 0


def _most_by_chance(
    real: Table, name: str, rare: pl.Series, made: pl.Series, controls: Sequence[Comparison]
) -> int:
    """Invented names, and short numbers, often equal real ones; long numbers hardly ever do."""
    wordlike = ~rare.str.contains(r"\d") & (rare.str.len_chars() <= _LONGEST_NAME)
    is_name = wordlike.sum() > len(rare) / 2
    most = _most_by_form(rare, made.drop_nulls().unique())
    found = [
        holders_found(control.holdout, name, rare, plain(control.synthetic.frame[name]))
        for control in controls
        if control.holdout is not None
    ]
    rates = [flags.mean() for flags in found]
    if any(rates) or is_name:
        among = len(found[0]) if found else real.patient_count
        rate = np.mean(rates) if controls else _namesakes(real, name, rare)
        most = max(
            most, chance_hits(int(np.ceil(rate * among)), among, real.patient_count, _TAIL)[1]
        )
    return most


def _namesakes(real: Table, name: str, rare: pl.Series) -> float:
    values = _held(real, name)["value"]
    return min(int((values.is_duplicated() & values.is_in(rare.implode())).sum()) / len(real), 1.0)


def _most_by_form(rare: pl.Series, made: pl.Series) -> int:
    """A match needs both halves to match, and the values that differ show how often each does."""
    invented = made.filter(~made.is_in(rare.implode()))
    if len(invented) < len(made) / 2:
        return 0  # a few new values among many real ones say nothing of chance
    expected = 3.0 * len(rare) * len(made)  # threefold, since halves are not quite independent
    for real_half, invented_half in zip(_halves(rare), _halves(invented), strict=True):
        pairs = real_half.value_counts().join(invented_half.value_counts(), on="half")
        matches = (pairs["count"].cast(pl.Float64) * pairs["count_right"]).sum()
        expected *= float(matches) / max(len(rare) * len(invented), 1)
    return int(np.ceil(special.pdtrik(1 - _TAIL, expected))) if expected > _TAIL else 0


def _halves(values: pl.Series) -> list[pl.Series]:
    middle = values.str.len_chars().cast(pl.Int64) // 2
    return [half.rename("half") for half in (values.str.head(middle), values.str.tail(-middle))]


IDENTIFIERS = Check(
    "identifiers",
    "Real identifiers",
    "The share of patients whose name, number or note is in the output, beyond the most that "
    "coincidence would give.",
    "Beyond coincidence, {members} of training patients have their own value in {label}.",
    real_identifiers,
)
