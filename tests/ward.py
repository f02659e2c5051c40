"""An invented ward whose columns go together, and ways to damage it."""

import numpy as np
import polars as pl

from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.runner import run_metrics
from manikin.schema.dataset import Table, TableSchema
from manikin.schema.kinds import Category, Number
from manikin.schema.rules.rule import Rule
from manikin.studies.audit import QUALITY_METRICS

ROLES = Roles(target="died", time="days", event="died")
RULES = (Rule("systolic > diastolic"),)
NAMES = [metric.name for metric in QUALITY_METRICS]


def ward(rows, seed):
    random = np.random.default_rng(seed)
    age = random.normal(60, 12, rows).round()
    male = random.random(rows) < 0.5
    diastolic = (50 + age / 2 + random.normal(0, 6, rows)).round()
    smoker = random.random(rows) < np.where(male, 0.75, 0.15)
    life = random.exponential(900 * np.exp(-(age - 60) / 12 - 0.8 * smoker))
    followed = random.uniform(200, 1200, rows)
    weight = (70 + 14 * male + random.normal(0, 6, rows)).round(1)
    return pl.DataFrame(
        {
            "age": age.astype(int),
            "sex": np.where(male, "male", "female"),
            "diastolic": diastolic.astype(int),
            "systolic": (diastolic + random.integers(5, 30, rows)).astype(int),
            "weight": pl.Series(np.where(random.random(rows) < 0.05, np.nan, weight)).fill_nan(
                None
            ),
            "smoker": np.where(smoker, "yes", "no"),
            "unit": random.choice(list("ABCDE"), rows, p=[0.5, 0.3, 0.14, 0.03, 0.03]),
            "days": np.minimum(life, followed).astype(int),
            "died": (life < followed).astype(int),
        }
    )


def table(frame, like=None, rules=(), patient=None):
    kinds = {
        cells.name: Number(decimals=int(cells.dtype.is_float()))
        if cells.dtype.is_numeric() and cells.name not in ("died", patient)
        else Category()
        for cells in frame
    }
    schema = like.schema if like else TableSchema(columns=kinds, rules=rules, patient=patient)
    return Table(frame.cast(pl.String), schema)


def compare(real, synthetic, holdout=None, roles=ROLES, **schema):
    first = table(real, **schema)
    third = None if holdout is None else table(holdout, first)
    return Comparison(first, table(synthetic, first), third, roles, seed=0)


def findings(comparison, *names):
    metrics = [metric for metric in QUALITY_METRICS if not names or metric.name in names]
    return {finding.name: finding for finding in run_metrics(metrics, comparison)}


def finding(name, *frames, **settings):
    return findings(compare(*frames, **settings), name)[name]


def by_column(found):
    """A finding's last table, by its first cell."""
    return {row[0]: row[1:] for row in found.details[-1].rows}


def shuffled(frame):
    return frame.select(cells.shuffle(seed) for seed, cells in enumerate(frame))


def shifted(frame):
    return frame.with_columns(pl.col("age") + 15, pl.col("days") // 2)


def without_a_class(frame):
    return frame.with_columns(pl.col("unit").replace({"B": "A", "D": "A"}))
